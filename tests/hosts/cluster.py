"""Three hosts in namespaces, and jobs on them. Each host has its own name, address, clock, process
ids, /dev/shm and temporary directory. These folders have the same path on all:

    shared    one plain folder
    local     another disk on each host
    nfs       `server`, through a file system that promises no more than NFS
    lustre    the same, but locks end at their host
"""
import os
import pathlib
import shlex
import subprocess
import sys

import pytest

from hosts.network import HOSTS
from support.build import TIMEOUT_S
from support.job import unshare
from support.programs import output_of
from support.sanitizers import SANITIZED_JOBS

HERE = pathlib.Path(__file__).parent
PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"
NETWORKED_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader,tcp",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_mtl": "^ofi,psm,psm2",
    "OMPI_MCA_osc": "^ucx",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "UCX_TLS": "sm,self,tcp",
    "UCX_NET_DEVICES": "eth0",
    "FI_PROVIDER": "tcp",
}


def works(*command):
    return subprocess.run(["env", f"PATH={PATH}", *command], capture_output=True).returncode == 0


def for_sanitizers():
    names = {"LSAN_OPTIONS", "UBSAN_OPTIONS"} & set(os.environ)
    return {**SANITIZED_JOBS, **{name: os.environ[name] for name in names}}


class Cluster:
    def __init__(self, build, programs, folder):
        self.build, self.programs, self.folder = build, programs, folder
        apart = [*unshare("--net", "--uts", "--ipc", "--time", "--pid", "--fork", "--mount-proc"),
                 "--kill-child"]
        if not works("ip", "-V"):
            pytest.skip("iproute2 is not installed")
        if not works(*apart, "sh", "-c", "ip link add type veth && mount -t sysfs sysfs /sys"):
            pytest.skip("this user may not make hosts of namespaces and veth")
        self.lacks_file_systems = (
            "libfuse3 is not installed" if not works("pkg-config", "fuse3") else
            None if works(*apart, "sh", "-c", "test -c /dev/fuse && : <>/dev/fuse") else
            "this user may not mount FUSE")
        file_system = [] if self.lacks_file_systems else [programs.compile(
            "hosts/stingy_fs.c", *output_of("pkg-config", "--cflags", "--libs", "fuse3").split(),
            compiler="cc")]
        self.ssh = folder / "ssh"
        client = shlex.join(map(str, [sys.executable, "-BS", HERE / "shell.py", folder]))
        self.ssh.write_text(f'#!/bin/sh\nunset LD_PRELOAD\nexec {client} "$@"\n')
        self.ssh.chmod(0o755)
        (folder / "shared").mkdir()
        self.network = subprocess.Popen(
            [*apart, sys.executable, "-BS", HERE / "network.py", folder, *file_system],
            env={"PATH": PATH}, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.network.stdout.readline() == b"up\n"

    def close(self):
        self.network.communicate()

    def start(self, host, *command, cwd=None, **variables):
        variables = {**NETWORKED_MPI, **for_sanitizers(), **variables}
        line = ["env", "-C", cwd or self.folder, *(f"{k}={v}" for k, v in variables.items()),
                "timeout", "-k", "5", TIMEOUT_S, *command]
        return subprocess.Popen([self.ssh, host, "exec", shlex.join(map(str, line))], text=True,
                                errors="replace", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                stderr=subprocess.PIPE)

    def run(self, host, *command, status=0, **options):
        """A `status` of None is any failure."""
        process = self.start(host, *command, **options)
        output, errors = process.communicate()
        assert process.returncode != 124, f"it hangs\n{errors}"
        assert "Sanitizer" not in errors and "runtime error" not in errors, errors
        assert process.returncode == status or (status is None and process.returncode), (
            output + errors)
        return subprocess.CompletedProcess(command, process.returncode, output, errors)

    def launcher(self, ranks, hosts=HOSTS, **variables):
        """Deals the ranks out in turn, so that ranks 0 and 3 share a host. `variables` go to each.
        """
        exported = {**for_sanitizers(), **variables}
        if self.build.flavour == "openmpi":
            options = ["--mca", "plm_rsh_agent", self.ssh, "--host", ",".join(hosts), "--map-by",
                       "node:OVERSUBSCRIBE", "--bind-to", "none",
                       *(word for k, v in exported.items() for word in ("-x", f"{k}={v}"))]
        else:
            options = ["-launcher", "ssh", "-launcher-exec", self.ssh, "-hosts", ",".join(hosts),
                       *(word for k, v in exported.items() for word in ("-genv", k, v))]
        return [self.build.settings["mpiexec"], *options, "-n", ranks]

    def commanded(self, ranks, *command):
        """Under `mpitrace`, with no option that would take a setting anywhere."""
        return [self.build.directory / "mpitrace", *self.launcher(ranks, **NETWORKED_MPI), *command]

    def preloads(self, library=True):
        return ":".join(map(str, [*self.programs.sanitizer_runtime, *[self.build.library] * library,
                                  self.programs.shim("hosts/naps.c")]))

    def traced(self, ranks, *command, **settings):
        """The launcher's line. BUFFER="1M" is MPITRACE_BUFFER=1M."""
        variables = {f"MPITRACE_{name}": value for name, value in settings.items()}
        return [*self.launcher(ranks, LD_PRELOAD=self.preloads(), **variables), *command]

    def on_each(self, *command, ranks=len(HOSTS), hosts=HOSTS, **options):
        """One of the tools, under the launcher."""
        launcher = self.launcher(ranks, hosts, LD_PRELOAD=self.preloads(library=False))
        return self.run(hosts[0], *launcher, *command, **options)

    def files(self, host, folder):
        return sorted(self.run(host, "find", folder, "-mindepth", "1", "-printf", "%P\\n")
                      .stdout.split())

    def fetch(self, host, folder, to):
        self.run(host, "cp", "-a", folder, to)
        return to
