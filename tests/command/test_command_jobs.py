"""The mpitrace command with the real launcher, around it and inside it."""
import json
import os
import re
import shlex
import shutil
import signal

import pytest

from support.archive import validate
from support.build import LOCAL_MPI
from support.job import messages_of
from support.programs import output_of

pytestmark = pytest.mark.mpi


def reports_in(result):
    return re.findall(r"(?m)^(\S+: \d+ ranks?)\b", result.stderr)


def ranks_in(result):
    """What each rank printed. Nothing else may be on standard output."""
    return sorted(line.split("|") for line in result.stdout.splitlines())


def stats_of(build, directory):
    return json.loads(output_of(build.stats, "--format", "json", directory))


def far_host(build, shell):
    """Options for ranks that start as under ssh, without our environment, though on this host."""
    kept = shlex.join(f"{name}={value}" for name, value in LOCAL_MPI.items())
    agent = shell.folder / "agent"
    agent.write_text(f'#!/bin/sh\nwhile [ "${{1#-}}" != "$1" ]; do shift; done; shift\n'
                     f'touch {shell.folder}/agent-ran\n'
                     f'exec env -i PATH="$PATH" HOME="$HOME" ASAN_OPTIONS="$ASAN_OPTIONS" {kept} '
                     'sh -c "$*"\n')
    agent.chmod(0o755)
    return {"openmpi": ["--mca", "plm_rsh_agent", agent, "--host", "127.0.0.2:2"],
            "mpich": ["-launcher", "rsh", "-launcher-exec", agent, "-hosts", "127.0.0.2",
                      "-genvnone"]}[build.flavour]


def test_input_output_and_status_pass_and_the_report_is_of_this_run(build, shell, app):
    (shell.folder / "out").mkdir()
    (shell.folder / "out/trace.otf2").write_text("an earlier run")
    result = shell.trace("--dir", "out", *build.launcher(), "-n", 2, app, "read", typed="typed\n")
    preload = shell.preload(shell.library)
    assert ranks_in(result) == [["0", preload, "", "typed"], ["1", preload, "", ""]]
    assert result.returncode == 7
    assert reports_in(result) == ["ranks: 2 ranks"]
    assert "recover" not in result.stderr
    validate(shell.folder / "out-2/trace.otf2")


def test_run_of_another_job_in_the_same_directory_is_not_reported(shell, app):
    waiting = shell.start(shell.mpitrace, "--dir", "out", "sh", "-c", "echo; read line")
    waiting.stdout.readline()
    other = shell.start(shell.mpitrace, "--dir", "out", "--no-report", app)
    assert not re.search("1 rank", other.communicate()[1])
    assert (shell.folder / "out/trace.otf2").exists()
    result = shell.finish(waiting, "go\n")
    assert result.stderr.startswith("mpitrace: nothing was traced") and not reports_in(result)


def test_script_gets_preloads_and_settings_to_another_host(build, shell, app):
    """The launcher reads an app file, and has an option of the user's that is in the way."""
    own = {"openmpi": "--host 127.0.0.2:2",
           "mpich": f"-env LD_PRELOAD {shell.preload('libz.so.1')}"}[build.flavour]
    (shell.folder / "apps").write_text(f"{own} -np 2 {app}\n")
    options = {"openmpi": ["-x", "HOME", "--app", "apps"], "mpich": ["-configfile", "apps"]}
    launch = [*build.launcher(), *far_host(build, shell), *options[build.flavour]]
    script = f"export MPITRACE_EXCLUDE='MPI_Comm_size, io'; {shlex.join(map(str, launch))}; true"
    result = shell.trace("--profile", "sh", "-c", script, LD_PRELOAD=shell.preload("libz.so.1"))
    arrived = [shell.preload(shell.library, "libz.so.1"), "MPI_Comm_size, io", ""]
    assert ranks_in(result) == [["0", *arrived], ["1", *arrived]], result.stderr
    assert (shell.folder / "agent-ran").exists()
    assert reports_in(result) == ["ranks: 2 ranks"] and len(messages_of(result)) == 1
    assert (shell.folder / "mpitrace-latest/profile.json").exists()


def test_inside_a_launcher_there_is_one_report(build, shell, app):
    shutil.copy(app, shell.folder / "here")
    result = shell.run(*build.launcher(), "-n", 2, shell.mpitrace, "here")
    assert result.returncode == 0 and len(ranks_in(result)) == 2
    assert reports_in(result) == ["here: 2 ranks"] and len(messages_of(result)) == 1


def test_inside_a_launcher_that_does_not_tell_the_rank(build, shell, app):
    result = shell.run(*build.launcher(), "-n", 2, "env", "OMPI_COMM_WORLD_SIZE=1",
                       "OMPI_COMM_WORLD_RANK=0", shell.mpitrace, app)
    assert reports_in(result) == ["ranks: 2 ranks"] and len(messages_of(result)) == 1


def test_each_run_is_reported_and_a_crash_is_recovered_and_passed_on(build, shell, app):
    script = f"{app}; exec {app} crash"
    result = shell.trace("--dir", "out", "sh", "-c", script, MPITRACE_KEEP_JOURNAL="on")
    assert result.returncode == -signal.SIGABRT
    assert reports_in(result) == ["ranks: 1 rank"] * 2 and len(ranks_in(result)) == 2
    assert re.findall("recovering (.*)", result.stderr) == ["out-2"]
    validate(shell.folder / "out-2/trace.otf2")
    assert (shell.folder / "out-2/journal/rank-0.journal").exists()


def test_time_limit_ends_with_the_report(build, shell, app):
    script = shlex.join(map(str, [*build.launcher(), "-n", 2, app, "hang"])) + "; true"
    script = script.replace("timeout", "timeout --foreground", 1)
    process = shell.start(shell.mpitrace, "--dir", "out", "sh", "-c", script,
                          start_new_session=True)
    assert process.stdout.readline() and process.stdout.readline()
    os.killpg(process.pid, signal.SIGTERM)
    result = shell.finish(process)
    assert result.returncode == -signal.SIGTERM
    assert reports_in(result) == ["ranks: 2 ranks"], result.stderr
    assert "still running" not in result.stderr
    routines = stats_of(build, shell.folder / "out")["routines"]
    assert [row["calls"] for row in routines if row["name"] == "MPI_Barrier"]


@pytest.mark.lengthy
def test_crash_inside_a_launcher_says_how_to_get_the_report(build, shell, app):
    result = shell.run(*build.launcher(), "-n", 2, shell.mpitrace, "--dir", "o ut", app, "crash")
    assert result.returncode not in (0, 124) and not reports_in(result)
    assert re.search(r"mpitrace-recover '[^']*o ut'", result.stderr)


@pytest.mark.lengthy
def test_moved_prefix_with_a_space(build, shell, app):
    output_of("make", "-C", build.directory, "install", f"DESTDIR={shell.folder}/root",
              env={**os.environ, "MAKEFLAGS": ""})
    (command,) = shell.folder.glob("root/**/bin/mpitrace")
    command.parents[1].rename(shell.folder / "my tools")
    (shell.folder / "link").symlink_to("my tools/bin/mpitrace")
    result = shell.run("./link", *build.launcher(), *far_host(build, shell), "-n", 2, app)
    assert [rank[1] for rank in ranks_in(result)] == [shell.preload("libmpitrace.so")] * 2
    assert (shell.folder / "agent-ran").exists()
    assert reports_in(result) == ["ranks: 2 ranks"]


def test_reason_for_no_trace(build, shell, app):
    def reason(*command, **options):
        result = shell.trace(*command, **options)
        assert result.returncode == 0 and not reports_in(result)
        return messages_of(result)[-1].removeprefix("mpitrace: nothing was traced: ")

    assert reason(app, "early") == "ranks never called MPI_Init"
    assert reason(*build.launcher(), "-n", 1, app, "early") == "ranks never called MPI_Init"
    assert reason(app, MPITRACE_MODE="off") == "MPITRACE_MODE is off"
    assert reason("env", "-u", "LD_PRELOAD", app, "early").startswith("ranks ran without libmpi")
    assert not re.search("libmpi(?!trace-jansson)", output_of("ldd", shell.mpitrace))
