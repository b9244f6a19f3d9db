"""Legal programs, and ways to get stuck, that a tracer is apt to get wrong."""
import pytest

from support.programs import output_of


def bytes_by_routine(job):
    return {row["name"]: row["bytes"] for row in job.stats()["routines"]}


@pytest.mark.threads
def test_datatype_freed_by_another_thread_during_a_send(job):
    job.trace(1, "type_freed_during_send")
    assert bytes_by_routine(job)["MPI_Ssend"] == 24


@pytest.mark.threads
def test_hidden_call_from_a_thread_below_thread_multiple(job):
    job.run(1, "hidden_channels_beside_a_thread")
    assert "MPI_Sendrecv" not in job.totals()
    job.check_messages()


def test_start_may_change_the_handle(job):
    job.trace(2, "restarted_buffered_send")
    job.check_messages(5)


def test_our_signal_handler_is_not_seen(job):
    assert job.trace(1, "previous_handlers").endings() == ["finalize"]


def test_small_signal_stack(job, programs):
    if programs.sanitizer_runtime:
        pytest.skip("the sanitizer needs a larger signal stack itself")
    job.run(1, "small_signal_stack")
    assert job.archive().endings() == ["finalize"]


def test_longjmp_out_of_a_call(job):
    archive = job.trace(1, "jump_from_error_handler")
    assert (archive.counts(0)["MPI_Send"], archive.counts(0)["MPI_Barrier"]) == (40, 40)
    assert not any(call.parent for call in archive.calls(0, "MPI_Barrier"))


@pytest.mark.parametrize("scenario", ["stuck_in_waitall", "stuck_in_dup"])
def test_deadlock_ended_by_a_watchdog(job, scenario):
    assert job.attempt(2, scenario).returncode != 0
    job.recover()
    assert sorted(job.stats()["deadlock"]) == [0, 1]


def test_profile_survives_sigkill(job):
    assert job.attempt(1, "killed_after_barriers", MODE="profile").returncode != 0
    output_of(job.build.recover, job.directory)
    routines = job.stats(job.directory / "profile.json")["routines"]
    calls = {row["name"]: row["calls"] for row in routines}
    assert calls["MPI_Barrier"] == 100
