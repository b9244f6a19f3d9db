"""Most quick polls go untimed. The clock of these runs is staged, so load cannot fail them."""
import pytest

STAGED = {"shims": ["preload/staged_polls.c"], "CLOCK": "monotonic", "SAMPLE": "off",
          "FLUSH": "sync"}
# The most readings of the clock for each poll.
READINGS = {"spinning": 0.04, "short_runs": 0.09, "steady_work": 0.2, "varied_work": 0.15,
            "varied_polls": 0.15, "cyclic_polls": 0.05, "bursts_of_work": 0.1,
            "slow_success": 0.35, "delayed_success": 0.2}


def between_barriers(archive):
    groups = []
    for call in archive.calls(0):
        if call.name == "MPI_Barrier":
            groups.append([])
        elif call.name == "MPI_Test":
            groups[-1].append(call)
    return groups[:-1]


def inside_ns(call):
    return call.attributes.get("call_ticks", 1e9 * (call.leave_s - call.enter_s))


@pytest.mark.lengthy
def test_counts_are_exact_and_times_right_to_two_percent(job):
    printed = job.run(1, "staged_polls", **STAGED).stdout
    truths = {name: list(map(int, numbers))
              for name, *numbers in map(str.split, printed.splitlines())}
    groups = between_barriers(job.archive())
    assert len(groups) == len(truths) == 15
    for (name, (polls, true_ns, outside_ns, readings)), calls in zip(truths.items(), groups):
        assert sum(call.count for call in calls) == polls, name
        assert sum(map(inside_ns, calls)) == pytest.approx(true_ns, rel=0.02), name
        assert readings <= READINGS.get(name, 2.1) * polls, name
        if name in ("spinning", "short_runs", "steady_work", "varied_work"):
            span_ns = 1e9 * sum(call.leave_s - call.enter_s for call in calls)
            assert span_ns == pytest.approx(true_ns + outside_ns + 10 * readings, rel=0.02), name

    polls, true_ns, outside_ns, readings = map(sum, zip(*truths.values()))
    report = job.stats()
    assert report["flush"]["call_cost_s"] == pytest.approx(10e-9 * readings, rel=0.02)
    corrected = report["corrected"]
    assert report["run"]["wall_s"] - corrected["run"]["wall_s"] == pytest.approx(
        10e-9 * readings, rel=0.02)
    (tests,) = [row for row in corrected["routines"] if row["name"] == "MPI_Test"]
    assert tests["time_s"] == pytest.approx(1e-9 * true_ns, rel=0.02)


def test_callbacks_and_a_death_inside_untimed_polls(job):
    assert job.attempt(1, "dies_in_a_poll", **STAGED).returncode != 0
    archive = job.recover()
    polls, asked = archive.calls(0, "MPI_Test"), archive.calls(0, "MPI_Comm_rank")
    assert sum(call.count for call in polls) == 20500
    assert [(call.parent.name, call.parent.count) for call in asked] == [("MPI_Test", 1)] * 20
    assert polls[-1].attributes["unfinished"] and polls[-1].count == 500
    assert inside_ns(polls[-1]) == pytest.approx(500 * 40, rel=0.02)
    assert [call.attributes["tag"] for call in archive.calls(0, "MPITRACE AWAITING")] == [1]
