import pytest

from hosts.cluster import Cluster
from support.programs import Programs


@pytest.fixture(scope="session")
def cluster(build, tmp_path_factory):
    cluster = Cluster(build, Programs(build), tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.close()


@pytest.fixture
def folders(cluster, tmp_path):
    """Gives the test a folder of its own on the cluster's disk of that name."""
    def on(disk):
        if disk in ("nfs", "lustre", "server"):
            if cluster.lacks_file_systems:
                pytest.skip(cluster.lacks_file_systems)
            (cluster.folder / "server" / tmp_path.name).mkdir(exist_ok=True)
        return cluster.folder / disk / tmp_path.name
    return on
