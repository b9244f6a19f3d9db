"""The process belongs to the application: programs/scenarios/process.c, and doc/faults.md."""
import shutil

import pytest

from support.job import messages_of
from support.programs import output_of

FLUSHING = {"async": {"CONVERT": "finalize"}, "sync": {"FLUSH": "sync", "CONVERT": "finalize"},
            "live": {"CONVERT": "live"}}


def unsanitized(job, reason):
    if job.programs.sanitizer_runtime:
        pytest.skip(f"the sanitizer {reason}")


def results_of(job):
    return {path.read_bytes() for path in job.folder.glob("result*")}


def test_large_thread_local_data(job):
    unsanitized(job, "needs a large stack itself")
    program = job.programs.compile("threadprivate.f90", "-fopenmp")
    small_default = ["sh", "-c", 'ulimit -s 2048 && exec "$@"', "sh"]
    if job.attempt(1, [*small_default, program], preload=False).returncode != 0:
        pytest.skip("this MPI cannot start its own threads beside that much data")
    archive = job.trace(1, [*small_default, program], CONVERT="live")
    assert job.result.stdout == "400000\n"
    assert archive.properties()["MPITRACE::FLUSH"] == "async"


def test_threads_with_small_stacks(job):
    unsanitized(job, "needs a large stack itself")
    job.run(1, "small_stacks", FLUSH="sync", CONVERT="live", BUFFER="6200K")
    assert job.totals()["MPI_Send"] == 100000
    assert "process.c" in output_of(job.build.stats, "--report", "call-sites", job.directory)


@pytest.mark.parametrize("way, flushing", [("close", "async"), ("replace", "async"),
                                           ("replace", "sync"), ("replace", "live")])
def test_descriptors_that_the_application_takes(job, way, flushing):
    result = job.run(1, f"take_descriptors {way},{flushing}", **FLUSHING[flushing])
    assert results_of(job) == {b"42\n"}
    assert job.totals()["MPI_Send"] == int(result.stdout)
    assert job.stats()["run"]["complete"]


@pytest.mark.parametrize("when, lines", [("before", 0), ("after", 1)])
def test_a_file_in_the_place_of_stderr(job, when, lines):
    assert len(messages_of(job.run(1, f"take_stderr {when}"))) == lines
    assert results_of(job) == {b"42\n"}


def test_stderr_without_a_reader(job):
    job.run(1, "stderr_without_reader")
    assert job.archive().endings() == ["finalize"]


def test_pipe_in_the_place_of_stderr_is_not_held_open(job):
    assert job.trace(1, "stderr_through_a_pipe").endings() == ["finalize"]


def test_open_gives_the_numbers_that_it_gives_untraced(job):
    untraced = job.run(1, "next_descriptors", preload=False).stdout
    assert job.run(1, "next_descriptors", CONVERT="live").stdout == untraced


@pytest.mark.threads
@pytest.mark.parametrize("flush", ["async", "sync"])
def test_threads_are_cancelled_only_at_their_own_points(job, flush):
    job.run(1, "cancelled_threads", BUFFER="8K", FLUSH=flush)
    assert job.totals()["MPI_Send"] == 60000


@pytest.fixture
def decimal_comma(job):
    source = job.folder / "comma.txt"
    source.write_text('LC_NUMERIC\ndecimal_point "<U002C>"\nthousands_sep ""\ngrouping -1\n'
                      "END LC_NUMERIC\n")
    # It complains of the other categories, and writes this one.
    if not shutil.which("localedef"):
        pytest.skip("localedef is not installed")
    output_of("sh", "-c", 'localedef -c -f /dev/null -i "$0" ./comma; test -s comma/LC_NUMERIC',
              source, cwd=job.folder)
    # MPI_Init loads that plug-in, and some releases of libxml2 then trip floating-point traps.
    return ["env", "-u", "LC_ALL", f"LOCPATH={job.folder}", "LC_NUMERIC=comma",
            "HWLOC_PLUGINS_BLACKLIST=hwloc_xml_libxml"]


@pytest.mark.parametrize("settings", [{}, {"FLUSH": "sync"}, {"MODE": "profile"}], ids=str)
def test_state_of_the_thread_is_as_untraced(job, decimal_comma, settings):
    """errno, floating point, the locale, the signal mask, cancellation, CPUs, umask, the
    environment and the working directory."""
    untraced, traced = (job.run(1, "thread_state", preload=preload, prefixes={0: decimal_comma},
                                BUFFER="8K", WINDOW=":100", **settings)
                        for preload in (False, True))
    assert "running: errno 33, flags 0," in untraced.stdout and "point ','" in untraced.stdout
    assert traced.stdout == untraced.stdout
    assert "." in messages_of(traced)[-1].split(" of ")[1].split(";")[0]


def test_handled_faults_cost_no_word_and_no_sleep(job):
    unsanitized(job, "owns free")
    archive = job.trace(2, "handled_faults", shims=["preload/watchful.c"])
    assert "sleeps" not in job.result.stdout
    assert archive.endings() == ["finalize"] * 2
    assert archive.records(0, "BufferFlush")


@pytest.mark.lengthy
def test_handler_that_gives_up_after_others_recovered(job):
    result = job.attempt(1, "handled_faults fatal")
    assert result.returncode == job.attempt(1, "handled_faults fatal", preload=False).returncode
    (line,) = messages_of(result)
    assert "got signal 11" in line
    archive = job.recover()
    assert (archive.counts(0)["MPI_Barrier"], archive.endings()) == (1, ["signal 11"])


def test_signal_that_sigsuspend_lets_in(job):
    assert job.trace(1, "signal_in_sigsuspend").endings() == ["finalize"]


def test_handler_that_has_seen_ours_and_calls_it(job):
    unsanitized(job, "has signal handlers of its own")
    assert job.trace(1, "chained_handler").endings() == ["finalize"]


def test_signal_handler_does_not_use_the_heap(job):
    unsanitized(job, "owns free")
    result = job.attempt(1, "signal_among_many_threads", shims=["preload/watchful.c"], BUFFER="4K",
                         FLUSH="sync")
    assert "frees" not in result.stdout
    output_of(job.build.recover, job.directory)
    assert job.totals()["MPI_Send"] == 505
