"""Samples against programs that know where their time goes."""
import glob
import json
import os
import re
import signal
import time

import pytest

from support.programs import SOURCES, marked_line
from support.sampled import OPTIMISED, about, is_under, method_of, seconds


@pytest.mark.threads
def test_functions_get_their_time_and_whole_stacks(job, way):
    archive = job.trace(1, job.work("shapes"), SAMPLE=way)
    assert method_of(archive) == (way, False)
    expected = {("plain",): 0.2, ("in_libm",): 0.1, ("realigned",): 0.1,
                ("in_handler", "raiser"): 0.1, ("MPI_Reduce_local", "in_mpi"): 0.1}
    assert {stack: seconds(archive, *stack, "shapes", "main") for stack in expected} == {
        stack: about(length_s) for stack, length_s in expected.items()}
    assert any(re.search(r"libm[.-]", sample.site.module) for sample in archive.samples
               if is_under(sample, ["in_libm"]))
    assert {sample.site.function for sample in archive.samples
            if is_under(sample, ["MPI_Reduce_local"])} == {"MPI_Reduce_local"}
    if not job.build.is_emulated:  # the kernel tells where qemu is blocked
        assert seconds(archive, "dozes", "shapes", "main", state="blocked") == about(0.3)
    assert seconds(archive, "dozes") < 0.02
    assert 0 < archive.rank_properties[0]["sample_cost_s"] < 0.001

    first_call = archive.calls(0, "MPI_Reduce_local")[0]
    assert all((sample.time_s > first_call.enter_s - 0.001) == is_under(sample, ["in_mpi"])
               for sample in archive.samples if sample.state == "cpu time"
               and (is_under(sample, ["plain"]) or is_under(sample, ["in_mpi"])))


def test_every_thread_is_sampled(job, way):
    job.run(1, job.work("threads"), SAMPLE=way)
    archive = job.archive()
    assert [seconds(archive, function) for function in ("older", "younger", "in_team")] == [
        about(0.15), about(0.15), about(0.3)]
    assert not [sample for sample in archive.samples if is_under(sample, ["younger"])
                and "tracer" in [frame.owner for frame in sample.site.stack()]]


def test_more_threads_than_rings(job):
    job.needs_timer()
    archive = job.trace(1, job.work("many"), SAMPLE_RATE=1000)
    assert len({sample.attributes["other_thread"] for sample in archive.samples
                if is_under(sample, ["one_of_many"])}) >= 16


def test_waiting_for_a_cpu_is_preempted(job, way):
    archive = job.trace(1, job.work("crowded"), SAMPLE=way)
    waited_s = sum(job.printed("waited"))
    assert waited_s > 0.5
    assert seconds(archive, "rival", state="preempted") == pytest.approx(waited_s, rel=0.3)
    assert seconds(archive, "rival", state="blocked") < 0.1 * waited_s
    assert seconds(archive, "rival") == about(1)


def test_time_given_away_is_timed_and_not_guessed(job):
    archive = job.trace(1, job.work("yielding"))
    assert seconds(archive, "gives_way", "[unknown callers]", state="preempted") == about(
        *job.printed("given"))


def test_time_in_the_kernel_goes_to_its_caller(job):
    job.needs_timer()
    archive = job.trace(1, job.work("kernel"), SAMPLE="timer")
    assert seconds(archive, "in_kernel", "kernel") == about(0.4)


def test_kernel_time_that_perf_may_not_see_has_no_stack(job):
    job.needs_perf()
    archive = job.trace(1, job.work("kernel"), SAMPLE="perf", **job.mock_perf("user"))
    assert seconds(archive, "plain") == about(0.2)
    # The loop around the system call, and a sanitizer's checks of it, do run in user mode.
    unseen_s, seen_s = seconds(archive, "[no stack]"), seconds(archive, "in_kernel")
    assert unseen_s > seen_s
    # Sampling starts inside MPI_Init, whose time in the kernel has no stack either.
    before_s = min(max(unseen_s + seen_s - 0.4, 0), *job.printed("init_cpu"))
    assert unseen_s + seen_s - before_s == about(0.4)


def test_kernel_time_is_not_counted_again_by_the_next_sample(job):
    job.needs_perf()
    archive = job.trace(1, job.work("in_and_out"), SAMPLE="perf", **job.mock_perf("user"))
    running = [sample for sample in archive.samples if sample.state == "cpu time"]
    # Records without a stack may share a moment, so all between two samples count together.
    seen = [i for i, sample in enumerate(running) if sample.site.function != "[no stack]"]
    beyond_s = [sum(sample.attributes["sample_ns"] for sample in running[i + 1:k + 1]) / 1e9
                - (running[k].time_s - running[i].time_s) for i, k in zip(seen, seen[1:])]
    # Up to four intervals may be left over from earlier.
    assert max(beyond_s) < 0.025 and seconds(archive) == about(6 * 0.17)


def test_auto_moves_to_the_timer_when_stacks_are_too_deep_for_perf(job):
    job.needs_perf()
    job.needs_timer()
    archive = job.trace(1, job.work("deep"))
    assert method_of(archive) == ("timer", False)
    assert seconds(archive, "deep") == about(0.5)
    assert seconds(archive, *["deep"] * 21, "main") > 0.2
    assert seconds(archive, "deep", "[unknown callers]") > 0


def test_auto_takes_the_timer_where_perf_events_are_forbidden(job):
    job.needs_timer()
    archive = job.trace(1, job.work("plain"), **job.mock_perf("forbidden"))
    assert method_of(archive) == ("timer", False)
    assert seconds(archive, "plain", "main") == about(0.2)


def test_a_library_loaded_where_another_was(job, way):
    plugins = [job.programs.compile("sampling/plugin.c", *OPTIMISED, "-shared", "-fPIC",
                                    f"-DNAME={name}", compiler="cc") for name in ("one", "two")]
    archive = job.trace(1, job.work("plugins", *plugins), SAMPLE=way)
    assert [seconds(archive, name) for name in ("one", "two")] == [about(0.1)] * 2


def test_python_functions_and_lines(job):
    job.needs_timer()
    job.needs_same_mpi(next(iter(glob.glob("/usr/lib/python3/dist-packages/mpi4py/MPI*.so")), None))
    source = "sampling/work.py"
    archive = job.trace(1, ["/usr/bin/python3", SOURCES / source])
    assert seconds(archive, "größe", "step", "<module>") == about(0.2)
    assert seconds(archive, "dozes", "step", state="blocked") == about(0.2)
    places = {(frame.function, frame.file, frame.line)
              for sample in archive.samples for frame in sample.site.stack()}
    assert {(function, str(SOURCES / source), marked_line(source, mark)) for function, mark in
            [("größe", "sum"), ("step", "call"), ("dozes", "sleep")]} <= places


def test_a_profile_has_totals_for_each_stack(job, way):
    job.run(1, job.work("plain"), SAMPLE=way, MODE="profile")
    profile = json.loads((job.directory / "profile.json").read_text())
    assert profile["sampling"]["method"] == way
    assert sum(stack["time_s"] for stack in profile["stacks"]
               if profile["frames"][stack["frame"]]["function"] == "plain" and stack["main_thread"]
               and stack["state"] == "running" and not stack["in_mpi"]) == about(0.2)


def test_totals_stay_right_when_frames_are_forgotten(job):
    job.needs_perf()
    job.run(1, job.work("wander"), SAMPLE="perf", SAMPLE_RATE=1000, MODE="profile")
    profile = json.loads((job.directory / "profile.json").read_text())
    assert sum(state["time_s"] for state in profile["states"]
               if state["state"] == "running") == about(0.5)


def test_samples_survive_a_crash(job, way):
    assert job.attempt(1, job.work("crash"), SAMPLE=way).returncode != 0
    assert seconds(job.recover(), "plain", "main") == about(0.2)


def test_samples_show_where_a_killed_rank_was_spinning(job):
    process = job.start(1, job.work("stuck"))
    rank = int(process.stdout.readline().split()[0])
    time.sleep(1)
    os.kill(rank, signal.SIGKILL)
    process.communicate()
    assert seconds(job.recover(), "stuck", "main") > 0.1


def test_the_rate_as_people_type_it(job):
    job.needs_perf()
    archive = job.trace(1, job.work("plain"), SAMPLE=" Perf", SAMPLE_RATE="0.5 kHz")
    assert 60 < len([sample for sample in archive.samples
                     if sample.state == "cpu time" and is_under(sample, ["plain"])]) < 140


@pytest.mark.parametrize("setting", [{"SAMPLE": "off"}, {"FLUSH": "sync"}, {"WINDOW": "1h:"}])
def test_no_samples_where_none_are_wanted(job, setting):
    assert job.trace(1, job.work("plain"), **setting).samples == []
