"""What the manifests must mean, where an API server checks only that they are well formed."""

import re
import tomllib
from collections import defaultdict

import pytest
import yaml

from comity.serving.settings import Settings
from tests.k8s.manifests import (
    K8S,
    MANUAL,
    OVERLAYS,
    ROOT,
    RUNNERS,
    SERVERS,
    TEXT_RUNNERS,
    render,
    render_site,
    selects,
    with_settings,
)

SECRETS = {"comity-secrets": {"COMITY_API_KEYS": "key", "COMITY_RUNNER_KEY": "other"}}
COMPONENT = "app.kubernetes.io/component"


@pytest.fixture(params=OVERLAYS)
def manifests(request):
    return render(f"overlays/{request.param}")


def servers_of(manifests):
    return [item["metadata"]["labels"][COMPONENT] for item in manifests.of_kind("Deployment")]


def selected(manifests, selector):
    return [
        server
        for server in servers_of(manifests)
        if selects(selector, manifests.pod(server)["metadata"]["labels"])
    ]


def admits(manifests, server, port, namespace, labels):
    """Whether the network policies let a pod with `labels`, in `namespace`, reach a server."""

    def is_peer(peer):
        own = {"matchLabels": {"kubernetes.io/metadata.name": "comity"}}
        return selects(
            peer.get("namespaceSelector", own), {"kubernetes.io/metadata.name": namespace}
        ) and selects(peer.get("podSelector", {}), labels)

    specs = [policy["spec"] for policy in manifests.of_kind("NetworkPolicy")]
    applying = [spec for spec in specs if server in selected(manifests, spec["podSelector"])]
    return not applying or any(
        {"port": port} in rule["ports"] and ("from" not in rule or any(map(is_peer, rule["from"])))
        for spec in applying
        for rule in spec["ingress"]
    )


def test_each_server_has_its_own_service_autoscaler_and_budget(manifests):
    assert sorted(servers_of(manifests)) in (sorted(SERVERS), ["gateway"])
    for server in servers_of(manifests):
        name = f"comity-{server}"
        deployment, service, autoscaler, budget = (
            manifests.named(kind, name)["spec"]
            for kind in ("Deployment", "Service", "HorizontalPodAutoscaler", "PodDisruptionBudget")
        )
        assert selected(manifests, {"matchLabels": service["selector"]}) == [server]
        assert selected(manifests, budget["selector"]) == [server]
        (spread,) = deployment["template"]["spec"]["topologySpreadConstraints"]
        assert selected(manifests, spread["labelSelector"]) == [server]
        assert autoscaler["scaleTargetRef"]["name"] == name
        assert "replicas" not in deployment
        port_names = {port["name"] for port in manifests.container(server)["ports"]}
        assert {port["targetPort"] for port in service["ports"]} == port_names


def test_every_image_is_of_this_release(manifests):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    containers = [*map(manifests.container, servers_of(manifests))]
    containers.append(render("loadtest").container("loadtest"))
    assert {container["image"].partition(":")[2] for container in containers} == {version}


def test_grpc_clients_can_find_every_gateway_pod(manifests):
    service = manifests.named("Service", "comity-grpc")["spec"]
    assert service["clusterIP"] == "None"
    assert selected(manifests, {"matchLabels": service["selector"]}) == ["gateway"]


def test_containers_are_bounded_and_probed_and_cannot_write_to_their_image(manifests):
    for server in servers_of(manifests):
        container = manifests.container(server)
        assert container["securityContext"]["readOnlyRootFilesystem"]
        assert {"startupProbe", "readinessProbe", "livenessProbe"} <= container.keys()
        for bound in ("requests", "limits"):
            assert {"cpu", "memory"} <= container["resources"][bound].keys()


def test_every_variable_is_a_setting_and_draining_fits_in_the_grace_period(manifests):
    for server in servers_of(manifests):
        values = {
            name.removeprefix("COMITY_").lower(): value
            for name, value in manifests.environment(server, SECRETS).items()
            if name.startswith("COMITY_")
        }
        # The service ignores unknown variables, so a misspelling would otherwise go unseen.
        assert values.keys() <= Settings.model_fields.keys()
        settings = Settings(**values)
        grace_s = manifests.pod(server)["spec"]["terminationGracePeriodSeconds"]
        assert settings.drain_timeout_s >= settings.timeout_s
        assert 0 < settings.drain_delay_s < grace_s - settings.drain_timeout_s


def test_the_gateway_needs_its_keys_and_no_runner_is_given_them(manifests):
    with pytest.raises(KeyError):
        manifests.environment("gateway", {"comity-secrets": {}})
    for runner in set(servers_of(manifests)) - {"gateway"}:
        assert "COMITY_API_KEYS" not in manifests.environment(runner, SECRETS)
        assert manifests.environment(runner, SECRETS)["COMITY_RUNNER_KEY"] == "other"
        with pytest.raises(KeyError):
            manifests.environment(runner, {"comity-secrets": {}})
    assert not manifests.of_kind("Secret")


@pytest.mark.parametrize("runner", RUNNERS)
def test_only_the_gateway_and_prometheus_reach_a_runner(runner):
    manifests = render("overlays/cpu")
    labels = {server: manifests.pod(server)["metadata"]["labels"] for server in SERVERS}
    prometheus = {"app.kubernetes.io/name": "prometheus"}
    callers = {
        **{server: ("comity", labels[server]) for server in SERVERS},
        "prometheus": ("monitoring", prometheus),
        "load test": ("comity", render("loadtest").pod("loadtest")["metadata"]["labels"]),
        "gateway's labels elsewhere": ("default", labels["gateway"]),
        "prometheus's labels elsewhere": ("default", prometheus),
        "another monitoring pod": ("monitoring", {}),
    }
    admitted = {name for name, who in callers.items() if admits(manifests, runner, 3000, *who)}
    assert admitted == {"gateway", "prometheus"}


def test_anyone_reaches_the_gateway_on_its_own_ports_only(manifests):
    for port in manifests.container("gateway")["ports"]:
        assert admits(manifests, "gateway", port["containerPort"], "default", {})
    assert not admits(manifests, "gateway", 8080, "default", {})


@pytest.mark.parametrize(
    ("overlay", "on_gpu"),
    [
        ("cpu", {}),
        ("gpu", dict.fromkeys(TEXT_RUNNERS, "nvidia.com/gpu")),
        ("gpu-shared", dict.fromkeys(TEXT_RUNNERS, "nvidia.com/gpu.shared")),
        ("one-pod-gpu", {"gateway": "nvidia.com/gpu"}),
    ],
)
def test_a_gpu_the_cuda_image_and_the_cuda_device_go_together(overlay, on_gpu):
    manifests = render(f"overlays/{overlay}")
    for server in servers_of(manifests):
        container = manifests.container(server)
        limits = container["resources"]["limits"]
        found = (
            {name: count for name, count in limits.items() if "gpu" in name},
            container["image"].partition(":")[0],
            manifests.environment(server, SECRETS)["COMITY_DEVICE"],
        )
        if server in on_gpu:
            assert found == ({on_gpu[server]: 1}, "comity-cuda", "cuda")
            libraries = manifests.environment(server, SECRETS)["LD_LIBRARY_PATH"]
            assert "/usr/local/nvidia/lib64" in libraries.split(":")
        else:
            assert found == ({}, "comity", "cpu")


def test_one_sliced_gpu_holds_every_text_runner_and_a_rollout():
    plugin = yaml.safe_load((K8S / "overlays/gpu-shared/time-slicing.yaml").read_text())
    (gpu,) = plugin["sharing"]["timeSlicing"]["resources"]
    manifests = render("overlays/gpu-shared")
    most_pods = sum(
        manifests.named("HorizontalPodAutoscaler", f"comity-{runner}")["spec"]["maxReplicas"]
        for runner in TEXT_RUNNERS
    )
    assert most_pods < gpu["replicas"]


def test_queue_autoscaling_adds_the_adapters_metric_to_the_runners_only(tmp_path):
    adapter = yaml.safe_load((K8S / "components/queue-autoscaling/adapter-values.yaml").read_text())
    (rule,) = adapter["rules"]["custom"]
    scaled_on = defaultdict(set)
    for item in render_site(tmp_path, "cpu", ["queue-autoscaling"]).of_kind(
        "HorizontalPodAutoscaler"
    ):
        for metric in item["spec"]["metrics"]:
            source = metric["pods"]["metric"] if metric["type"] == "Pods" else metric["resource"]
            scaled_on[source["name"]].add(item["metadata"]["labels"][COMPONENT])
    assert scaled_on == {"cpu": set(SERVERS), rule["seriesQuery"].partition("{")[0]: set(RUNNERS)}


def test_the_manual_gives_the_pod_sizes_of_the_manifests():
    pods = {server: render("overlays/cpu").container(server) for server in SERVERS}
    pods["`one-pod`"] = render("overlays/one-pod").container("gateway")
    for name, container in pods.items():
        bounds = (container["resources"][bound] for bound in ("requests", "limits"))
        sizes = " | ".join(f"{own['cpu']} CPU, {own['memory']}" for own in bounds)
        assert re.search(rf"^\| [\w, ]*{name}[\w, ]* \| {sizes} \|$", MANUAL.read_text(), re.M)


def test_changing_a_setting_replaces_every_pod(tmp_path):
    changed = render_site(tmp_path, "cpu", [], **with_settings("COMITY_THREADS=2"))
    for server in SERVERS:
        assert changed.environment(server, SECRETS)["COMITY_THREADS"] == "2"
        assert changed.pod(server) != render("overlays/cpu").pod(server)
