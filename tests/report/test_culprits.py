"""What the summary, the findings and a comparison say with the samples of made-up runs."""
import pytest

from otf2out.journals import TIMER
from report.sampled_story import repeated
from report.story import MS, Story


def found(stats, path):
    findings = stats.json(path)["findings"]
    for each in findings:
        if "what_if" in each:
            predicted = stats.json(path, "--what-if", each["what_if"])
            assert predicted["what_if"]["gain_s"] == each["gain_s"]
    return [(each["kind"], each["rank"], each.get("function")) for each in findings]


def third_is_uneven(extra_ms):
    def step(story):
        story.all_run("hottest:11", 40 * MS)
        story.all_run("second:21", 25 * MS)
        story.all_run("third:31", lambda rank: (5 + extra_ms(rank, story.step)) * MS)
    return step


ONE_RANK = third_is_uneven(lambda rank, step: 30 * (rank == 2))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("step, kind, rank", [
    (ONE_RANK, "late_rank", 2),
    (third_is_uneven(lambda rank, step: 10 * rank), "load_imbalance", 3),
    (third_is_uneven(lambda rank, step: 30 * (rank == step % 4)), "load_imbalance", None)])
def test_the_uneven_function_is_named_and_not_the_hottest(stats, trace, seed, step, kind, rank):
    report = stats.json(trace(repeated(step, seed=seed)))
    assert report["functions"][2]["function"] == "third"
    (finding,) = report["findings"]
    assert [finding[key] for key in ("kind", "rank", "function", "file", "line")] == [
        kind, rank, "third", "/src/app.c", 31]
    assert "third (app.c:31)" in finding["text"] and "hottest" not in finding["text"]


def test_the_first_screen_splits_computing(stats, trace):
    def step(story):
        ONE_RANK(story)
        for rank in story.ranks:
            story.block(rank, "nap:41 lib.nanosleep", 10 * MS)
    path = trace(repeated(step, method=TIMER))
    lines = stats.text(path, "--report", "summary").splitlines()
    parts = [line.split() for line in lines if line.startswith("    ")]
    assert [part[0] for part in parts] == ["hottest", "second", "third", "blocked"]
    assert [float(part[1]) for part in parts] == pytest.approx([6.4, 4, 2, 1.6], abs=0.2)
    text = stats.prose(path, "--report", "summary")
    assert "of the waiting" in " ".join(parts[2]) and "mostly in nap" in text
    assert "samples by a timer" in text
    assert "Whose fault: rank 2 causes 100% of the waiting, most in third (app.c:31)." in text
    assert sum(float(row["share"]) for row in stats.csv(path, "--report", "summary")) == (
        pytest.approx(1))


def test_too_few_samples_name_nothing(stats, trace):
    def step(story):
        story.all_run("solve:11", lambda rank: (1 + rank) * MS)
        story.run(1, "save:21 lib.fprintf", MS)
    path = trace(repeated(step, ranks=2, steps=5, init_s=MS))
    assert found(stats, path) == [("late_rank", 1, None)]
    assert "too short to be split" in stats.prose(path, "--report", "summary")


def test_a_sleeping_rank_is_not_told_to_compute_less(stats, trace):
    def step(story):
        story.all_run("solve:11", 20 * MS)
        story.block(1, "nap:41 lib.nanosleep", 20 * MS)
    path = trace(repeated(step))
    assert found(stats, path) == [("late_rank", 1, "nap")]
    assert "blocked there" in stats.prose(path)


@pytest.mark.parametrize("stack, kind, words", [
    ("lib.fprintf", "output", "writing text files"),
    ("lib.__fprintf_chk lib.__vfprintf_internal", "output", "writing text files"),
    ("lib._gfortran_transfer_real_write lib.snprintf", "output", "writing text files"),
    ("lib._gfortran_transfer_array_write lib.__GI___libc_write", "output", "writing files"),
    ("lib.H5Dwrite lib.pread64", "output", "writing files"),
    ("lib.__isoc99_fscanf", "input", "reading text files"),
    ("lib._gfortran_st_read lib.read", "input", "reading files")])
def test_file_access_is_told_by_its_library_calls(stats, trace, stack, kind, words):
    def on(ranks):
        def step(story):
            story.all_run("solve:11", lambda rank: (10 + 2 * (rank == 3)) * MS)
            for rank in ranks:
                story.run(rank, "save:21 " + stack, 30 * MS)
        return stats.json(trace(repeated(step, steps=20)))["findings"]
    first = on(range(4))[0]
    assert (first["kind"], first["function"], first["line"]) == ("file_" + kind, "save", 21)
    assert words in first["text"] and first["cost_s"] == pytest.approx(2.4, rel=0.1)
    (only,) = on([0])
    assert (only["kind"], only["rank"], only["function"]) == ("serial_" + kind, 0, "save")
    assert words in only["text"] and only["cost_s"] == pytest.approx(2.4, rel=0.1)


@pytest.mark.parametrize("stack", ["lib.snprintf", "lib.pthread_create", "lib.memcpy", "write",
                                   "lib.fprintf callback"])
def test_other_library_calls_are_no_file_access(stats, trace, stack):
    assert found(stats, trace(repeated(lambda story: story.all_run("f " + stack, 20 * MS)))) == []


@pytest.mark.parametrize("uneven_ms, kinds", [
    (0, []), (8, ["hot_function", "late_rank"]), (30, ["late_rank"])])
def test_a_small_imbalance_does_not_lead_a_run_that_one_function_fills(stats, trace, uneven_ms,
                                                                       kinds):
    def step(story):
        story.all_run("kernel:11", 100 * MS)
        story.run(1, "edge:21", uneven_ms * MS)
    path = trace(repeated(step, steps=20))
    assert [kind for kind, _, _ in found(stats, path)] == kinds
    assert ("speed up kernel (app.c:11)" in stats.prose(path)) == (not kinds)


def slower(story):
    for stack, ms in ("first:11", 40), ("second:21", 30), ("third:31", 20):
        story.all_run(stack, lambda rank: ms * MS * (1.5 if rank == 1 else 1))


@pytest.mark.parametrize("counter, by_rank, words", [
    ("cycles", [15e9, 10e9, 15e9, 15e9], "Its core"),
    ("cache-misses", [1e8] * 4, "as many cache misses"),
    ("page-faults", [1e3, 2e6, 1e3, 1e3], "2,000,000 page faults"),
    ("major-faults", [0, 5000, 0, 0], "5,000 pages from disk"),
    ("cycles", [15e9] * 4, None),
    ("cache-misses", [1e8, 1.5e8, 1e8, 1e8], None),
    ("cache-misses", [1e4] * 4, None),
    ("page-faults", [1e5, 1.5e5, 1e5, 1e5], None)])
def test_a_rank_is_called_slower_only_with_a_reason(stats, trace, counter, by_rank, words):
    (finding,) = stats.json(trace(repeated(slower).count(counter, *by_rank).queue(0)))["findings"]
    assert (finding["kind"], finding["rank"]) == ("slow_rank" if words else "late_rank", 1)
    assert (words or "Each of its 3 main functions takes about 1.5 times") in finding["text"]


def test_interruptions_that_all_wait_for_are_no_load_imbalance(stats, trace):
    def step(story):
        story.all_run("solve:11", 20 * MS)
        story.preempt(story.step % 8, 6 * MS)
    path = trace(repeated(step, ranks=8, steps=80))
    assert found(stats, path) == [("os_noise", None, None)]
    assert stats.json(path)["findings"][0]["cost_s"] == pytest.approx(80 * 8 * 6 * MS, rel=0.1)


def test_a_crowded_node_gets_one_finding_and_keeps_a_real_imbalance(stats, trace):
    def crowded(extra_ms):
        def step(story):
            story.all_run("solve:11", 20 * MS)
            story.run(1, "edge:21", extra_ms * MS)
            for rank in story.ranks:
                story.preempt(rank, story.random.uniform(5, 60) * MS)
        return found(stats, trace(repeated(step, ranks=2).queue(0.5)))
    assert crowded(0) == [("shared_cpus", 0, None)]
    assert crowded(12) == [("shared_cpus", 0, None), ("load_imbalance", 1, "edge")]


def test_a_crowded_node_does_not_hide_the_output(stats, trace):
    def step(story):
        story.all_run("solve:11", 20 * MS)
        story.all_run("save:21 lib.fprintf", 10 * MS)
        for rank in story.ranks:
            story.preempt(rank, 120 * MS)
    assert found(stats, trace(repeated(step, ranks=2).queue(0.8))) == [
        ("shared_cpus", 0, None), ("file_output", None, "save")]


def test_a_writer_that_is_also_preempted_is_not_reported_twice(stats, trace):
    def step(story):
        story.run(0, "save:21 lib.fprintf", 20 * MS)
        story.preempt(0, 30 * MS)
    assert found(stats, trace(repeated(step, ranks=2).queue(0.6))) == [
        ("shared_cpus", 0, None), ("serial_output", 0, "save")]


@pytest.mark.parametrize("faults, kinds", [(2e5, [("page_faults", None, None)]), (2e3, [])])
def test_many_page_faults(stats, trace, faults, kinds):
    story = repeated(lambda story: story.all_run("solve:11", 20 * MS))
    assert found(stats, trace(story.count("page-faults", *[faults] * 4))) == kinds


def test_a_comparison_tells_a_changed_function_from_chance(stats, trace):
    before = trace(repeated(ONE_RANK, seed=1))
    after = trace(repeated(third_is_uneven(lambda rank, step: 0), seed=2))
    rows = {row["function"]: row for row in stats.json("--diff", before, after)["functions"]}
    assert rows["third"]["change_s"] == pytest.approx(-1.2, abs=rows["third"]["uncertainty_s"])
    assert {name: row["beyond_uncertainty"] for name, row in rows.items()} == {
        "third": 1, "hottest": 0, "second": 0}
    unsampled = trace(Story(4))
    assert "only the run before was sampled" in stats.prose("--diff", before, unsampled)


@pytest.mark.parametrize("name, is_doubted", [("app+0x1a0", True), ("solve", False)])
def test_a_comparison_doubts_addresses(stats, trace, name, is_doubted):
    path = trace(repeated(lambda story: story.all_run(name, 20 * MS), steps=4))
    assert ("matched by address" in stats.prose("--diff", path, path)) == is_doubted
