"""A comparison keeps both verdicts, and calls a change real only beyond its uncertainty."""
import pytest

from report.story import FLUSHER_CPU, MS, SYNC_FLUSH, Story


def work(seconds, pause_s=0, cause=SYNC_FLUSH, **options):
    story = Story(2, **options)
    story.all_work(seconds)
    for rank in story.ranks if pause_s else ():
        story.pause(rank, pause_s, cause)
    story.collective()
    return story


def totals(stats, *arguments):
    return {row["name"]: row for row in stats.json("--diff", *arguments)["run"]}


def test_both_verdicts_and_corrected_figures(stats, trace):
    paths = trace(work(1)), trace(work(1.15, pause_s=1.3))
    text = stats.prose("--diff", *paths)
    assert "Before: The timings can be trusted" in text and "After: Trust the corrected" in text
    assert "Computing 2.00 s 2.30 s 300 ms +15.0%" in text and "145" not in text
    assert 'doubtful">After: Trust the corrected' in stats.output("--diff", "-f", "html", *paths)
    assert [(row["run"], row["level"]) for row in stats.json("--diff", *paths)["verdicts"]] == [
        ("before", "trusted"), ("after", "corrected_only")]
    useful = totals(stats, *paths)["useful"]
    assert [useful[key] for key in ("change_s", "uncertainty_s", "corrected_change_s")] == (
        pytest.approx([2.9, 2.6, 0.3]))
    assert "\nafter,corrected_only," in stats.output("--diff", "-f", "csv", *paths)


def test_a_pause_alone_is_no_change_even_as_measured(stats, trace):
    paths = trace(work(1)), trace(work(0.999, pause_s=1))
    assert "do not show which is the faster" in stats.prose("--diff", "--measured", *paths)
    assert not totals(stats, *paths)["wall"]["beyond_uncertainty"]


@pytest.mark.parametrize("after_s, real", [(1.01, False), (1.03, True)])
def test_a_change_within_the_uncertainty(stats, trace, after_s, real):
    paths = trace(work(1)), trace(work(after_s, 40 * MS, FLUSHER_CPU))
    wall, text = totals(stats, "--corrected", *paths)["wall"], stats.prose("--diff", *paths)
    assert (wall["uncertainty_s"], wall["beyond_uncertainty"]) == (pytest.approx(0.02), real)
    assert (f"+{after_s - 1:.1%}" in text, "which is the faster" in text) == (real, not real)


def test_a_run_that_waited_for_cpus(stats, trace):
    paths = trace(work(1).queue(0)), trace(work(1.47).queue(0.5))
    text = stats.prose("--diff", *paths)
    assert "Warning: after: about 50% of the run was lost waiting for CPUs" in text
    assert "before: about" not in text and "+47" not in text
    assert "which is the faster when each thread has a CPU" in text


def test_time_without_a_cpu_may_all_be_in_one_routine(stats, trace):
    paths = []
    for transfer_s, queued in (0.1, 0), (0.6, 0.35):
        story = Story(2)
        story.all_work(1)
        story.collective(seconds=transfer_s)
        paths.append(trace(story.queue(queued)))
    row = stats.json("--diff", *paths)["routines"][0]
    assert (row["name"], row["change_s"], row["beyond_uncertainty"]) == (
        "MPI_Allreduce", pytest.approx(1), 0)


def test_a_profile_beside_a_trace(stats, trace, profile):
    paths = profile(("MPI_Send", 10**6, [0, 0])), trace(work(11.5, pause_s=13, call_cost_s=1e-6))
    text = stats.prose("--diff", *paths)
    assert "Computing 20.0 s 23.0 s 3.00 s 1.00 s +15.0%" in text
    assert "Findings before This is a profile, so most kinds cannot be looked for." in text
    assert "Before: A profile has no verdict." in text and "before: none" not in text


def test_runs_that_were_not_traced_alike(stats, trace):
    text = stats.prose("--diff", trace(work(1)),
                       trace(work(1, call_cost_s=1e-7, OPENMP_STAND_IN="libomp.so.5")))
    assert "only one run had a preloaded OpenMP runtime" in text
    assert "cost per call is taken out only of the run after" in text


def test_the_opening_sentence(stats, trace):
    base = trace(work(1))
    for after, sentence in [
            (trace(work(0.5)), "The run after is faster: the run time went from 1.00 s to 500 ms, "
                               "50% less. Figures"),
            (trace(work(1.002)), "Hardly any change"),
            (trace(work(1.01, 40 * MS, FLUSHER_CPU)), "No clear change"),
            (trace(work(0.1), killed=True), "The run after is incomplete")]:
        assert " ".join(stats.text("--diff", base, after).split("\n")[2:]).startswith(sentence)


def test_fail_above(stats, trace):
    before, after = trace(work(1)), trace(work(1.06, pause_s=1))
    for typed, status in {"5%": 3, " 5 % ": 3, "5": 3, "+5.5 Percent": 3, "0": 3, "0.5%": 3,
                          "6.1%": 0, "7": 0}.items():
        result = stats.run("--diff", before, after, "--fail-above", typed)
        assert (result.returncode, bool(result.stderr)) == (status, bool(status)), typed
        assert f"Check: {'failed' if status else 'passed'}" in result.stdout
    assert "(+6.00%), which is above the limit of +5%." in stats.run(
        "--diff", before, after, "--fail-above=5%").stderr
    # The tracer's pause does not count in any format, unless it is asked for.
    (row,) = stats.json("--diff", before, after, "--fail-above", "7%")["fail_above"]
    assert (row["outcome"], row["change"]) == ("passed", pytest.approx(0.06, abs=1e-4))
    assert stats.run("--diff", before, after, "--fail-above", "7%", "--measured").returncode == 3
    assert stats.run("--diff", after, before, "--fail-above", "0%").returncode == 0
    assert stats.run("--diff", before, before, "--fail-above", "0%").returncode == 0


def test_a_crash_does_not_pass_for_a_fast_run(stats, trace, tmp_path):
    whole, killed = trace(work(1)), trace(work(0.1), killed=True)
    for inputs, status, words in [((whole, killed), 3, "run after is incomplete"),
                                  ((killed, killed), 3, "run after is incomplete"),
                                  ((killed, whole), 1, "run before is incomplete"),
                                  ((whole, tmp_path / "none"), 1, "none")]:
        result = stats.run("--diff", *inputs, "--fail-above", "5%")
        assert result.returncode == status and words in result.stderr


def test_a_limit_that_is_not_clear_is_refused(stats):
    for typed in "0.05", "-5%", "5,5%", "nan", "5%%", "1.05x", "5s", "":
        assert "such as 5% or 0.5%" in stats.error(2, "--diff", "a", "b", "--fail-above", typed)
    assert "needs --diff" in stats.error(2, "a", "--fail-above", "5%")
