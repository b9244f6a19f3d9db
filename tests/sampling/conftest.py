import pathlib
import platform
import re

import pytest

from support.job import Job
from support.programs import Programs
from support.sampled import OPTIMISED


def pytest_itemcollected(item):
    if pathlib.Path(__file__).parent in item.path.parents:
        item.add_marker("mpi")


class SampledJob(Job):
    def work(self, *arguments):
        # A program that is linked with libgomp may get a line about that.
        openmp = "-fopenmp" if arguments[0] == "threads" else "-Wno-unknown-pragmas"
        return [self.programs.compile("sampling/work.c", *OPTIMISED, openmp), *arguments]

    def manners(self, *checks):
        return [self.programs.compile("sampling/manners.c", *OPTIMISED, "-Wl,-z,now"), *checks]

    def coroutines(self, *checks):
        return [self.programs.compile("sampling/coroutines.c", *OPTIMISED, "-Wl,-z,now"), *checks]

    def mock_perf(self, behaviour):
        """The option that makes perf events behave so."""
        # UCX would put its own mmap in place of the mock.
        self.environment.update(MOCK_PERF=behaviour, UCX_MEM_EVENTS="no")
        return {"shims": ["preload/mock_perf.c"]}

    def printed(self, name):
        return [float(value) for value in re.findall(rf"{name}=(\S+)", self.result.stdout)]

    def needs_perf(self):
        paranoid = pathlib.Path("/proc/sys/kernel/perf_event_paranoid")
        status = pathlib.Path("/proc/self/status").read_text()
        if not paranoid.exists() or int(paranoid.read_text()) > 2 or "Seccomp:\t2" in status:
            pytest.skip("this machine forbids perf events")
        self.needs_real_kernel()

    def needs_real_kernel(self):
        if self.build.is_emulated:
            pytest.skip("this machine emulates the processor, and its kernel sees only qemu")

    def needs_timer(self):
        if tuple(map(int, re.findall(r"\d+", platform.release())[:2])) < (5, 10):
            pytest.skip("this kernel is too old for the timer")
        if self.build.settings["sanitizer"] == "thread":
            pytest.skip("the thread sanitizer rules the timer out")


@pytest.fixture(scope="session")
def sampled_programs(build):
    return Programs(build)


@pytest.fixture
def job(build, sampled_programs, tmp_path):
    return SampledJob(build, sampled_programs, tmp_path)


@pytest.fixture(params=["perf", "timer"])
def way(request, job):
    getattr(job, f"needs_{request.param}")()
    return request.param
