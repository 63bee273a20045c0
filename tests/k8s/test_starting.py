"""What a pod needs in order to start, and when it refuses to."""

import re
import shutil

import pytest

from comity.artifacts import bundled_models, verify_model, write_manifest
from tests.k8s.manifests import render, render_site
from tests.k8s.topology import BENTO_PATH, Topology, can_sandbox
from tests.servers import PATIENCE_S


def test_the_manifests_name_the_images_own_user_and_folder(image):
    dockerfile = (image.bento / "env" / "docker" / "Dockerfile").read_text()
    arguments = dict(re.findall(r"^ARG (\w+)=(.*)$", dockerfile, re.MULTILINE))
    assert arguments["BENTO_PATH"] == BENTO_PATH
    for folder, component in (("overlays/cpu", "gateway"), ("loadtest", "loadtest")):
        context = render(folder).pod(component)["spec"]["securityContext"]
        assert str(context["runAsUser"]) == arguments["BENTO_USER_UID"]
        assert str(context["runAsGroup"]) == arguments["BENTO_USER_GID"]


def test_a_gpu_runner_refuses_to_start_without_cuda(image, tmp_path):
    with Topology(render("overlays/gpu"), image, tmp_path) as topology:
        pod = topology.launch("toxicity")
        assert pod.process.wait(PATIENCE_S) != 0
        assert "device 'cuda' cannot be used" in pod.log()


def test_one_pod_starts_with_no_network_and_loads_a_model_from_the_volume(image, tmp_path):
    if not can_sandbox():
        pytest.skip("bubblewrap is not installed, or may not make namespaces here")
    own = shutil.copytree(bundled_models() / "toxicity", tmp_path / "models" / "toxicity")
    fields = verify_model(own).model_dump(include={"name", "kind", "files", "thresholds", "config"})
    fields["thresholds"]["toxicity"] = 0.123
    own_version = write_manifest(own, **fields).version

    manifests = render_site(tmp_path, "one-pod", ["own-models"])
    with Topology(manifests, image, tmp_path, claims={"comity-models": own.parent}) as topology:
        pod = topology.launch("gateway", offline=True)
        pod.wait_for_log('"message": "ready"')
        assert f"using {own_version} on cpu" in pod.log()
        assert f"using {verify_model(bundled_models() / 'tone').version} on cpu" in pod.log()
