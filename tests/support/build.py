"""The build under test, and how to start MPI jobs that stay on this machine."""
import configparser
import copy
import os
import platform
import shlex
import subprocess

from support.sanitizers import SANITIZED_JOBS

TIMEOUT_S = int(os.environ.get("TEST_TIMEOUT_S", 120))

LOCAL_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_osc": "^ucx",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "UCX_TLS": "sm,self",
    "FI_PROVIDER": "shm",
}


def by_rank(prefixes):
    """A command that starts its arguments under the prefix of its rank, if that has one. The
    launcher's own way, `-n 1 a : -n 1 b`, crashes the mpirun of Open MPI 5.0.7."""
    cases = "".join(f'{rank}) exec {shlex.join(map(str, prefix))} "$@";; '
                    for rank, prefix in prefixes.items())
    script = f'case ${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}} in {cases}esac; exec "$@"'
    return ["sh", "-c", script, "sh"]


class Build:
    def __init__(self, directory, scratch):
        parser = configparser.ConfigParser()
        parser.read_string((directory / "tests/build.ini").read_text())
        self.settings = parser["build"]
        self.flavour = self.settings["flavour"]
        self.is_emulated = self.settings["processor"] != platform.machine()
        self.directory = directory
        self.scratch = scratch
        self.library = directory / ".libs/libmpitrace.so"
        self.back_end = directory / ".libs/libmpitrace-mpi.so"
        self.stats = directory / "mpitrace-stats"
        self.recover = directory / "mpitrace-recover"

    def with_mpi(self, flavour, mpiexec):
        """The same build, started by another MPI's launcher."""
        other = copy.copy(self)
        other.flavour, other.settings = flavour, {**self.settings, "mpiexec": mpiexec}
        return other

    def launcher(self):
        local = {"openmpi": ["--oversubscribe", "--bind-to", "none"], "mpich": ["-iface", "lo"]}
        return ["timeout", "-k", "5", str(TIMEOUT_S), self.settings["mpiexec"],
                *local[self.flavour]]

    def mpirun(self, ranks, *command, **options):
        environment = {**os.environ, **LOCAL_MPI, **SANITIZED_JOBS}
        return subprocess.run([*self.launcher(), "-n", str(ranks), *map(str, command)],
                              env=environment, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, **options)
