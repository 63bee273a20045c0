"""The gateways and the database that the component `review` adds must fit together."""

import re

import pytest
import yaml
from sqlalchemy import make_url

from tests.k8s.manifests import MANUAL, RUNNERS, SERVERS, render_site, selects

SECRETS = {
    "comity-secrets": {"COMITY_API_KEYS": "key", "COMITY_RUNNER_KEY": "other"},
    "comity-postgresql": {"password": "p@ss"},
}


@pytest.mark.parametrize("overlay", ["cpu", "one-pod"])
def test_the_gateways_settings_lead_to_the_database(overlay, tmp_path):
    manifests = render_site(tmp_path, overlay, ["review"])
    settings = manifests.environment("gateway", SECRETS)
    url = make_url(settings["COMITY_DATABASE"])

    service = manifests.named("Service", url.host)["spec"]
    (pod,) = (item["spec"]["template"] for item in manifests.of_kind("StatefulSet"))
    variables = {one["name"]: one.get("value") for one in pod["spec"]["containers"][0]["env"]}

    assert selects({"matchLabels": service["selector"]}, pod["metadata"]["labels"])
    assert [port["port"] for port in service["ports"]] == [url.port]
    assert (url.username, url.database) == (variables["POSTGRES_USER"], variables["POSTGRES_DB"])
    assert settings["PGPASSWORD"] == "p@ss"


def test_only_the_gateway_knows_the_database_or_may_reach_it(tmp_path):
    manifests = render_site(tmp_path, "cpu", ["review"])
    (rule,) = manifests.named("NetworkPolicy", "comity-postgresql")["spec"]["ingress"]
    (peer,) = rule["from"]

    labels = {server: manifests.pod(server)["metadata"]["labels"] for server in SERVERS}

    assert [name for name in SERVERS if selects(peer["podSelector"], labels[name])] == ["gateway"]
    assert not any("PGPASSWORD" in manifests.environment(runner, SECRETS) for runner in RUNNERS)


def test_the_manuals_policy_is_what_the_gateway_mounts(tmp_path):
    example = re.search(r"```yaml\n(patches:.*?)```", MANUAL.read_text(), re.DOTALL)[1]

    manifests = render_site(tmp_path, "cpu", ["review"], **yaml.safe_load(example))

    volumes = {volume["name"]: volume for volume in manifests.pod("gateway")["spec"]["volumes"]}
    mounted = manifests.named("ConfigMap", volumes["policy"]["configMap"]["name"])
    assert '"acme/*"' in mounted["data"]["policy.toml"]
