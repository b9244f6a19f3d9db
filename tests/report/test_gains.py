"""Findings say what they would gain, and are ranked and left out by that."""
import shlex

import pytest

from report.sampled_story import repeated
from report.story import MS, Story


def gains_ms(report):
    return [(each["kind"], each["what_if"], round(each["gain_s"] / MS))
            for each in report["findings"]]


def test_the_costlier_finding_comes_second_if_it_gains_less(stats, trace):
    story = Story(4, init_s=MS)
    story.work(0, 200 * MS)
    story.collective()
    story.collective("MPI_Barrier", 31, seconds=200 * MS)
    report = stats.json(trace(story))
    assert gains_ms(report) == [("load_imbalance", "balance:before:app.c:30", 150),
                                ("slow_call", "faster:call:app.c:31=2", 100)]
    assert [round(each["cost_s"] / MS) for each in report["findings"]] == [600, 800]


def test_waiting_that_would_only_move_gives_no_advice(stats, trace):
    def findings(after_ms):
        story = Story(3, init_s=MS)
        story.work(1, 100 * MS)
        story.work(2, 200 * MS)
        story.receive(story.send(1, 0))
        story.work(0, after_ms * MS)
        story.work(1, after_ms * MS)
        story.work(0, 100 * MS)
        story.work(1, 1 * MS)
        return [each for each in gains_ms(stats.json(trace(story))) if each[0] == "long_wait"]
    assert findings(0) == []
    assert findings(50) == [("long_wait", "overlap:app.c:20", 50)]


def test_work_that_is_uneven_in_two_places_is_shared_out_as_a_whole(stats, trace):
    """Rank 0 waits for rank 2, but rank 1 is as busy in other code: 60, 60 and 0 become 40."""
    story = Story(3, init_s=MS)
    story.work(2, 60 * MS)
    story.receive(story.send(2, 0))
    story.work(1, 60 * MS)
    assert gains_ms(stats.json(trace(story))) == [("load_imbalance", "balance:all", 20)]


def test_the_report_says_if_it_has_no_findings_for_want_of_a_gain(stats, trace):
    story = Story(4, init_s=MS / 10)
    for _ in range(20):
        story.all_work(MS / 4)
        story.collective("MPI_Barrier", 30)
        story.collective("MPI_Barrier", 31)
    assert "None: time is lost, but the fixes" in stats.prose(trace(story))


def test_the_first_of_three_barriers_from_one_place_stays(stats, trace):
    story = Story(2, init_s=MS)
    for step in range(20):
        story.work(step % 2, 10 * MS)
        for _ in range(3):
            story.collective("MPI_Barrier", 31, seconds=MS)
    assert ("repeated_barriers", "faster:call:app.c:31=3", 40) in gains_ms(stats.json(trace(story)))


def test_a_spinning_wait_is_blamed_on_the_late_rank(stats, trace):
    story = Story(2, init_s=MS)
    for _ in range(5):
        story.work(1, 10 * MS)
        story.send(1, 0, 8)
        story.poll(0, 100000, 10 * MS, 9.9 * MS)
        story.call(0, "MPI_Test", 41).item("recv", 0, 1, 0, 8)
    assert [(kind, gain) for kind, _, gain in gains_ms(stats.json(trace(story)))] == [
        ("late_rank", 25)]


def test_a_deadlock_has_no_gain_and_a_profile_cannot_be_replayed(stats, trace, profile):
    story = Story(2)
    story.hang(0, 20, sender=1)
    story.hang(1, 21, sender=0)
    first = stats.json(trace(story, killed=True))["findings"][0]
    assert first["kind"] == "deadlock" and not {"gain_s", "what_if"} & set(first)
    path = profile(("MPI_Send", 10**7, [3, 3]), size=8)
    assert [each["kind"] for each in stats.json(path)["findings"]] == ["tiny_messages"]
    assert "cannot be replayed" in stats.error(2, "--what-if", "balance:all", path)


def test_a_predicted_runs_findings_are_what_limits_it_next(stats, trace):
    story = Story(2, init_s=MS)
    for rank, routine in enumerate(["MPI_Allreduce", "MPI_Barrier"]):
        story.work(rank, (100 - 20 * rank) * MS)
        story.collective(routine, 30 + rank)
    path = trace(story)
    first, second = stats.json(path)["findings"]
    predicted = stats.json(path, "--what-if", first["what_if"])
    assert [gain for _, _, gain in gains_ms(predicted)] == [40]
    assert stats.csv(path, "--report", "findings")[1]["what_if"] == second["what_if"]


@pytest.mark.parametrize("name", ["it's<$(x)>", "all"])
def test_the_change_in_the_text_can_be_pasted_into_a_shell(stats, trace, name):
    def step(story):
        story.all_run("solve:11", 5 * MS)
        story.run(0, name + ":21 lib.fprintf", 20 * MS)
    path = trace(repeated(step, ranks=2))
    (finding,) = stats.json(path)["findings"]
    command = stats.prose(path, "--report", "findings").rpartition("time (")[2].removesuffix(").")
    assert shlex.split(command) == ["--what-if", finding["what_if"]]
    what_if = stats.json(path, *shlex.split(command))["what_if"]
    assert what_if["gain_s"] == pytest.approx(0.4, rel=0.1)
