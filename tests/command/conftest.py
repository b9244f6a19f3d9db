import os
import subprocess

import pytest

from support.build import LOCAL_MPI, TIMEOUT_S
from support.programs import Programs
from support.sanitizers import SANITIZED_JOBS


class Shell:
    """Starts commands in the test's folder. Keyword arguments in capitals are variables."""

    def __init__(self, build, programs, folder):
        self.programs, self.folder = programs, folder
        self.mpitrace = build.directory / "mpitrace"
        self.library = str(build.library)
        self.runtime = programs.sanitizer_runtime

    def preload(self, *libraries):
        return ":".join(map(str, [*self.runtime, *libraries]))

    def start(self, *command, **options):
        environment = {name: value for name, value in os.environ.items()
                       if not name.startswith(("MPITRACE_", "SLURM_"))}
        environment.update({**LOCAL_MPI, **SANITIZED_JOBS, "LD_PRELOAD": self.preload(),
                            "TMPDIR": os.environ.get("TMPDIR", "/tmp")})
        environment.update((name, str(options.pop(name))) for name in list(options)
                           if name[0].isupper())
        streams = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        return subprocess.Popen(list(map(str, command)), cwd=self.folder, env=environment,
                                text=True, errors="replace", **{**streams, **options})

    def finish(self, process, typed=None):
        try:
            output, errors = process.communicate(typed, timeout=TIMEOUT_S + 10)
        finally:
            process.kill()
        assert not list(self.folder.glob(".mpitrace-*"))
        return subprocess.CompletedProcess(process.args, process.returncode, output, errors)

    def run(self, *command, typed=None, **options):
        return self.finish(self.start(*command, **options), typed)

    def trace(self, *arguments, **options):
        return self.run(self.mpitrace, *arguments, **options)


@pytest.fixture(scope="session")
def programs(build):
    return Programs(build)


@pytest.fixture
def shell(build, programs, tmp_path):
    if build.settings["sanitizer"] == "thread":
        pytest.skip("launchers do not run under the thread sanitizer")
    return Shell(build, programs, tmp_path)


@pytest.fixture
def app(programs):
    return programs.compile("command/ranks.c")


@pytest.fixture
def stand_in(programs):
    return programs.compile("command/launcher.c", compiler="cc")
