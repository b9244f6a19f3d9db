"""Runs programs under the tracer, as a user would, in a directory of the test's own."""
import json
import os
import subprocess
import tempfile
import time

import pytest

from support.archive import Archive, validate
from support.build import LOCAL_MPI, TIMEOUT_S, by_rank
from support.consistency import check_consistent
from support.programs import output_of
from support.sanitizers import SANITIZED_JOBS


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def unshare(*options):
    for command in (["unshare", *options], ["unshare", "--map-root-user", *options]):
        if subprocess.run([*command, "true"], capture_output=True).returncode == 0:
            return command
    pytest.skip("this user may not make namespaces")


def messages_of(result):
    """Open MPI 5 ends its own messages with a zero byte."""
    lines = result.stderr.replace("\0", "").splitlines()
    return [line for line in lines if line.startswith("mpitrace:")]


class Job:
    """Keyword arguments in capitals are settings: BUFFER="1M" is MPITRACE_BUFFER=1M."""

    def __init__(self, build, programs, folder):
        self.build = build
        self.programs = programs
        self.folder = folder
        self.directory = folder / "out"
        self.environment = {}

    def needs(self, routine):
        if routine not in self.programs.routines:
            pytest.skip(f"this MPI lacks {routine}")

    def needs_same_mpi(self, binary):
        if not binary or not os.path.exists(binary):
            pytest.skip(f"{binary or 'the application'} is not installed")
        if self.programs.libmpi_of(binary) != self.programs.libmpi:
            pytest.skip(f"{os.path.basename(binary)} is built for another MPI")

    def needs_shell(self):
        if self.build.is_emulated:
            pytest.skip("the shell is for another processor than the library")

    def scenario(self, name):
        return [self.programs.scenarios, *name.split()] if isinstance(name, str) else name

    def preloads(self, library=True, shims=()):
        shims = [*shims, *["preload/yield.c"] * (self.build.flavour == "mpich")]
        files = [*self.programs.sanitizer_runtime, *[self.build.library] * library,
                 *map(self.programs.shim, shims)]
        return ":".join(map(str, files))

    def start(self, ranks, command, preload=True, shims=(), prefixes=None, around=(), **settings):
        """`command` is a scenario's name and argument, or a list. `prefixes` gives some ranks a
        command to start under, and `around` gives the launcher one."""
        preloads = self.preloads(preload, shims)
        if prefixes:
            each = {rank: ["env", f"LD_PRELOAD={preloads}", *prefixes.get(rank, ())]
                    for rank in range(ranks)}
            arguments = ["-n", ranks, *by_rank(each), *self.scenario(command)]
        else:
            export = {"openmpi": ["-x", f"LD_PRELOAD={preloads}"],
                      "mpich": ["-genv", "LD_PRELOAD", preloads]}[self.build.flavour]
            arguments = [*export, "-n", ranks, *self.scenario(command)]
        environment = {name: value for name, value in os.environ.items()
                       if not name.startswith("MPITRACE_")}
        environment.update({**LOCAL_MPI, **SANITIZED_JOBS, **self.environment})
        environment.update((f"MPITRACE_{name}", str(value))
                           for name, value in {"DIR": self.directory, **settings}.items()
                           if value is not None)
        return subprocess.Popen(list(map(str, [*around, *self.build.launcher(), *arguments])),
                                cwd=self.folder, env=environment, text=True, errors="replace",
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                stderr=subprocess.PIPE)

    def finish(self, *arguments, **options):
        process = self.start(*arguments, **options)
        output, errors = process.communicate()
        assert process.returncode != 124, f"the job hangs\n{errors}"
        assert "Sanitizer" not in errors and "runtime error" not in errors, errors
        return subprocess.CompletedProcess(process.args, process.returncode, output, errors)

    def attempt(self, ranks, command, **options):
        """A run that may fail. MPICH 4.2's launcher can take the rank that failed for one of those
        that it then kills, and return 0, so there a shell notes each rank's status."""
        if self.build.flavour != "mpich" or ranks == 1:
            return self.finish(ranks, command, **options)
        with tempfile.NamedTemporaryFile("r") as failures:
            witness = ["sh", "-c", '"$@" || { s=$?; echo $s >>"$0"; exit $s; }', failures.name]
            result = self.finish(ranks, [*witness, *self.scenario(command)], **options)
            result.returncode = int(failures.readline() or result.returncode)
        return result

    def run(self, *arguments, **options):
        result = self.finish(*arguments, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result

    def trace(self, *arguments, **options):
        """A run that must leave a whole trace, and print just the line that says where it is."""
        self.result = self.run(*arguments, **options)
        assert len(messages_of(self.result)) == 1, self.result.stderr
        archive = self.archive()
        self.check_messages(check_consistent(archive))
        return archive

    def archive(self):
        return Archive(self.directory)

    def recover(self):
        output_of(self.build.recover, self.directory)
        return self.archive()

    def stats(self, path=None):
        return json.loads(output_of(self.build.stats, "--format", "json", path or self.directory))

    def check_messages(self, matched=None):
        """The analyzer finds nothing unmatched. Returns its report."""
        report = self.stats()
        messages = report["messages"]
        assert [messages[key] for key in
                ("unmatched_sends", "unmatched_receives", "clock_violations")] == [0, 0, 0]
        assert matched in (None, messages["matched"])
        return report

    def totals(self):
        """Calls per routine, for a trace that python3-otf2 would take long to read."""
        validate(self.directory / "trace.otf2")
        return {row["name"]: row["calls"] for row in self.stats()["routines"]}

    def size_of(self, pattern):
        return sum(path.stat().st_size for path in self.directory.glob(pattern))
