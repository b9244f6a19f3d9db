import pathlib

import pytest

pytest.register_assert_rewrite("support.archive", "support.consistency", "support.job")

from support.job import Job  # noqa: E402
from support.programs import Programs  # noqa: E402


def pytest_itemcollected(item):
    if pathlib.Path(__file__).parent in item.path.parents:
        item.add_marker("mpi")


@pytest.fixture(scope="session")
def programs(build):
    return Programs(build)


@pytest.fixture
def job(build, programs, tmp_path):
    return Job(build, programs, tmp_path)
