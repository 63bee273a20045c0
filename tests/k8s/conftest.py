import pytest

from tests.k8s.cluster import running_cluster
from tests.k8s.manifests import SERVERS, Manifests, render, render_site, with_settings
from tests.k8s.outside import Outside
from tests.k8s.topology import Image, Topology
from tests.service.bento import bento  # noqa: F401


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """An API server that has our namespace, with its Pod Security level, and nothing else."""
    namespace = render("overlays/cpu").of_kind("Namespace")
    with running_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.must("apply", "--filename=-", objects=namespace)
        yield cluster


@pytest.fixture(scope="package")
def image(bento, tmp_path_factory):  # noqa: F811
    return Image.of(bento, tmp_path_factory.mktemp("image"))


@pytest.fixture(scope="package")
def outside():
    with Outside() as outside:
        yield outside


@pytest.fixture(scope="package")
def topology(image, outside, tmp_path_factory):
    """The CPU overlay with one pod of each server. A test may add pods, and must leave those."""
    folder = tmp_path_factory.mktemp("topology")
    addresses = with_settings(
        f"COMITY_GITHUB_API_URL={outside.url}",
        f"OTEL_EXPORTER_OTLP_ENDPOINT={outside.url}",
        "OTEL_BSP_SCHEDULE_DELAY=500",
    )
    manifests = Manifests([*render_site(folder, "cpu", [], **addresses), *render("loadtest")])
    with Topology(manifests, image, folder) as topology:
        topology.start(*SERVERS)
        topology.wait_for_runners()
        yield topology
