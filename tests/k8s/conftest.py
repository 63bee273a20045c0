import pytest

from tests.k8s.cluster import running_cluster
from tests.k8s.manifests import render


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    """An API server that has our namespace, with its Pod Security level, and nothing else."""
    namespace = render("overlays/cpu").of_kind("Namespace")
    with running_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.must("apply", "--filename=-", objects=namespace)
        yield cluster
