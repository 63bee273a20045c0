"""What a real API server makes of the manifests."""

import copy
import re

import pytest
import yaml

from tests.k8s.cluster import pod_from
from tests.k8s.manifests import COMPONENTS, K8S, MANUAL, OVERLAYS, render, render_site

DRY_RUN = ("--server-side", "--force-conflicts", "--dry-run=server", "--validate=strict")


def pods_of(manifests):
    return [
        pod_from(
            workload["metadata"]["name"],
            workload["spec"]["template"],
            [
                claim["metadata"]["name"]
                for claim in workload["spec"].get("volumeClaimTemplates", [])
            ],
        )
        for workload in manifests.of_kind("Deployment", "Job", "StatefulSet")
    ]


def assert_admitted(cluster, manifests):
    built_in = [item for item in manifests if item["apiVersion"] != "monitoring.coreos.com/v1"]
    # Pod Security only warns about a Deployment; it is the Pods that it refuses.
    objects = built_in + pods_of(manifests)
    admitted = cluster.must("apply", *DRY_RUN, "--filename=-", objects=objects)
    assert len(admitted.splitlines()) == len(objects)


@pytest.mark.parametrize("folder", [*(f"overlays/{name}" for name in OVERLAYS), "loadtest"])
def test_an_overlay_is_valid_and_its_pods_are_restricted(cluster, folder):
    assert pods_of(render(folder))
    assert_admitted(cluster, render(folder))


@pytest.mark.parametrize("overlay", ["gpu-shared", "one-pod"])
def test_all_components_go_together_on_an_overlay(cluster, overlay, tmp_path):
    assert_admitted(cluster, render_site(tmp_path, overlay, COMPONENTS))


def test_kubectl_alone_deploys_the_manuals_example_and_moves_it_to_gpus(cluster, tmp_path):
    example = re.search(r"```yaml\n(# k8s/site/.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    for name in ("overlays", "components"):
        (tmp_path / name).symlink_to(K8S / name)
    site = tmp_path / "site"
    site.mkdir()
    for overlay, image in (("cpu", "comity"), ("gpu", "comity-cuda")):
        kustomization = example.replace("overlays/cpu", f"overlays/{overlay}")
        (site / "kustomization.yaml").write_text(kustomization)
        cluster.must("apply", "-k", site)
        tone = cluster.must("get", "-n", "comity", "deployment/comity-tone", "-o", "yaml")
        (container,) = yaml.safe_load(tone)["spec"]["template"]["spec"]["containers"]
        assert container["image"].startswith(f"registry.example.com/{image}:")


def test_the_namespace_refuses_a_pod_that_only_meets_the_baseline(cluster):
    pod = copy.deepcopy(pods_of(render("overlays/cpu"))[0])
    del pod["spec"]["containers"][0]["securityContext"]["capabilities"]
    refusal = cluster.kubectl("apply", *DRY_RUN, "--filename=-", objects=[pod])
    assert refusal.returncode != 0
    assert 'violates PodSecurity "restricted' in refusal.stderr


def test_the_server_refuses_a_misspelled_field(cluster):
    deployment = copy.deepcopy(render("overlays/cpu").named("Deployment", "comity-tone"))
    deployment["spec"]["replica"] = 2
    refusal = cluster.kubectl("apply", *DRY_RUN, "--filename=-", objects=[deployment])
    assert refusal.returncode != 0
    assert ".spec.replica: field not declared in schema" in refusal.stderr
