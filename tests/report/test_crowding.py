"""Ranks that waited for a CPU come first, at the real loss, and what they distort is held back."""
import pytest

from otf2out.journals import ticks
from report.story import FLUSHER_CPU, MS, Story


def lockstep(*work_ms):
    story = Story(len(work_ms), init_s=MS)
    for _ in range(20):
        story.all_work(lambda rank: work_ms[rank] * MS)
        story.collective()
    return story


def add_thread(story, rank, cpus, queued, running=None, traced=True):
    """The two figures are shares of the run."""
    run_s = max(story.now) - MS
    running = 1 - queued if running is None else running
    story.journals[rank].define("thread_usage", int(traced), ticks(run_s), ticks(running * run_s),
                                ticks(queued * run_s), 7, cpus, "app")


def found(stats, path, *options):
    """Each finding's kind, rank and share of the ranks' time."""
    report = stats.json(path, *options)
    total_s = report["run"]["selected_ranks"] * report["corrected"]["run"]["wall_s"]
    return [(finding["kind"], finding["rank"], round(finding["cost_s"] / total_s, 2))
            for finding in report["findings"]]


def test_a_rank_beside_other_work_is_not_overloaded(stats, trace):
    story = lockstep(1, 2)
    add_thread(story, 0, "0", 0)
    add_thread(story, 1, "1", 0.5)
    path = trace(story)
    assert found(stats, path) == [("busy_node", 1, 0.5)]
    text = stats.prose(path)
    assert "about 20.0 ms instead of 40.0 ms" in text and "Whose fault: rank 1" not in text
    assert "has enough CPUs" in text and "Whose fault: waiting for CPUs may explain" in text


def test_a_real_overload_is_still_found_but_comes_second(stats, trace):
    story = lockstep(1, 10)
    add_thread(story, 0, "0", 0.2)
    add_thread(story, 1, "1", 0.2)
    path = trace(story)
    assert found(stats, path) == [("busy_node", 0, 0.2), ("late_rank", 1, 0.45)]
    assert "Whose fault: rank 1" in stats.prose(path)


def test_an_overload_that_no_queueing_can_explain_outlasts_heavy_crowding(stats, trace):
    story = lockstep(1, 10)
    for rank in story.ranks:
        add_thread(story, rank, "0", 0.5)
    assert found(stats, trace(story)) == [("shared_cpus", 0, 0.5), ("late_rank", 1, 0.45)]


@pytest.mark.parametrize("options, words", [
    ([], "fewer on the same CPUs would save little"),
    (["--ranks", "0"], "2 busy threads on 1 CPU"),
    (["--from", "5ms"], "known for the whole run only"),
    (["--to", "21ms"], "known for the whole run only")])
def test_turns_on_one_cpu_are_no_slow_transfer(stats, trace, options, words):
    story = Story(2, init_s=MS)
    for _ in range(20):
        story.all_work(MS)
        story.collective(seconds=MS)
    for rank in story.ranks:
        add_thread(story, rank, "0", 0.5)
    path = trace(story)
    assert found(stats, path, *options) == [("shared_cpus", 0, 0.5)]
    assert words in stats.prose(path, *options)


@pytest.mark.parametrize("nodes, left_ms", [(1, 20), (2, 44)])
def test_more_cpus_make_the_network_no_faster(stats, trace, nodes, left_ms):
    """Between nodes, none of the 20 sums takes under 2 ms."""
    story = Story(2, init_s=MS, nodes=nodes)
    for step in range(20):
        story.all_work(2 * MS)
        story.collective(seconds=(2, 14)[step % 2] * MS)
    path = trace(story.queue(0.9))
    finding = stats.json(path)["findings"][0]
    assert [finding["gain_s"], finding["cost_s"] / 2] == pytest.approx(
        [(200 - left_ms) * MS] * 2, rel=1e-3)
    assert f"about {left_ms}.0 ms instead of 200 ms" in stats.prose(path)
    assert stats.json(path, "--what-if", finding["what_if"])["what_if"]["gain_s"] == pytest.approx(
        finding["gain_s"])


def test_a_rank_that_yields_while_it_waits_loses_nothing(stats, trace):
    story = lockstep(0.1, 10)
    add_thread(story, 0, "0", 0.98)
    add_thread(story, 1, "0", 0.02)
    assert [kind for kind, *_ in found(stats, trace(story))] == ["late_rank"]


def test_idle_threads_that_queue_do_not_raise_the_price(stats, trace):
    story = lockstep(10)
    add_thread(story, 0, "0", 0.2, running=0.8)
    for _ in range(7):
        add_thread(story, 0, "0", 0.95, running=0.001, traced=False)
    assert found(stats, trace(story)) == [("oversubscribed", 0, 0.21)]


@pytest.mark.parametrize("options", [[], ["--from", "5ms"]])
def test_a_little_other_work_gives_no_finding(stats, trace, options):
    story = lockstep(1, 1)
    for rank in story.ranks:
        add_thread(story, rank, str(rank), 0.08)
    assert found(stats, trace(story), *options) == []


def test_the_flusher_is_not_other_work(stats, trace):
    story = Story(1, init_s=MS)
    story.work(0, 70 * MS)
    story.pause(0, 30 * MS, FLUSHER_CPU)
    add_thread(story, 0, "0", 0.3)
    assert found(stats, trace(story)) == []
