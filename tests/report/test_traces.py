"""What the reports say of a trace: the first screen, the verdict on flushes, and a hang."""
import os
import pathlib
import re

import pytest

from otf2out.journals import WITHOUT_EVENTS, ticks
from report.sampled_story import SampledStory, repeated
from report.story import BUFFER_WAIT, CALL_S, FLUSHER_CPU, MS, Story, steps
from support.programs import Programs


def test_the_first_screen(stats, trace):
    lines = stats.text(trace(steps(0.5, init_s=3))).splitlines()
    screen = " ".join(" ".join(lines[:24]).split())
    for words in ("demo: 2 ranks on 1 node, 200 ms", "Figures are corrected", "(measured: 1.20 s)",
                  "Computing 300 ms 74.", "(MPI_Init) 3.00 s", "Parallel efficiency 75%",
                  "Whose fault: rank 1 causes 100% of the waiting",
                  "most between MPI_Recv at app.c:20 and MPI_Send at app.c:10",
                  "1. Rank 1 is persistently late"):
        assert words in screen


def test_a_wait_names_both_lines(stats, trace):
    path = trace(steps())
    assert re.search(r"late sender +MPI_Recv +app.c:20 step +100 .*\n"
                     r" +for rank 1 +MPI_Send +app.c:10", stats.text(path))
    row = stats.csv("-r", "wait-sites", path)[0]
    assert [row[key] for key in ("kind", "file", "line", "late_line", "late_rank")] == [
        "late_sender", "/src/app.c", "20", "10", "1"]


def test_which_figures_each_format_leads_with(stats, trace):
    path = trace(steps(0.5))
    report = stats.json(path)
    measured, corrected = report["routines"][0], report["corrected"]["routines"][0]
    assert (measured["time_s"], corrected["time_s"]) == pytest.approx((1.096, 0.1), abs=0.002)
    assert float(stats.csv(path)[0]["time_s"]) == pytest.approx(measured["time_s"])
    assert float(stats.csv("--corrected", path)[0]["time_s"]) == pytest.approx(corrected["time_s"])
    assert "Figures are as measured" in stats.text("--measured", path)


def test_flush_skew(stats, trace):
    text = stats.prose("--report", "flush-skew", trace(steps(0.5)))
    for words in ("Trust the corrected timings only", "MPI_Init to MPI_Finalize 1.20 s 200 ms",
                  "most for rank 1, not rank 0", "synchronous flush 2 500 ms 1.00 s",
                  "Passed on to other ranks 998 ms"):
        assert words in text


@pytest.mark.parametrize("options, level, advice", [
    ({}, "trusted", ""),
    ({"pause_s": 2 * MS}, "trusted", ""),
    ({"pause_s": 0.5}, "corrected_only", "MPITRACE_FLUSH=async"),
    ({"pause_s": 0.5, "cause": BUFFER_WAIT, "BUFFER": "1048576"}, "corrected_only",
     "MPITRACE_BUFFER from 1 MiB, or set MPITRACE_JOURNAL_DIR"),
    ({"pause_s": 0.5, "cause": FLUSHER_CPU, "CONVERT": "live"}, "untrusted",
     "MPITRACE_CONVERT=finalize")])
def test_verdict(stats, trace, options, level, advice):
    path = trace(steps(**options))
    verdict = stats.json(path)["flush"]["verdict"]
    assert verdict["level"] == level
    assert advice in verdict["advice"] and bool(advice) == bool(verdict["advice"])
    for report in ("flush-skew", "routines"):
        text = stats.prose("-r", report, path)
        assert verdict["text"] in text and verdict["advice"] in text


def test_clocks_that_disagree_are_not_blamed_on_buffers(stats, trace):
    story = Story(2)
    story.work(1, 50 * MS)
    story.receive((*story.send(1, 0)[:3], 0))
    story.work(0, 100 * MS)
    verdict = stats.json(trace(story))["flush"]["verdict"]
    assert "clocks disagree by up to 50.0 ms" in verdict["advice"]


def test_a_warning_gives_a_short_time_with_its_unit(stats, trace):
    story = Story(2)
    story.work(1, CALL_S + 416e-9)
    story.receive((*story.send(1, 0)[:3], 0))
    assert "end up to 416 ns before" in stats.prose(trace(story))


def test_deadlock(stats, trace):
    story = Story(40)
    for rank in range(38):
        story.hang(rank, 70)
    story.hang(38, 61, sender=39)
    story.hang(39, 62, sender=38)
    path = trace(story, killed=True)
    text = stats.prose(path)
    assert ("1. Deadlock: rank 38 waits in MPI_Recv at app.c:61 for rank 39; "
            "rank 39 waits in MPI_Recv at app.c:62 for rank 38.") in text
    assert "Stuck in MPI 200 s 100.0%" in text
    assert "no efficiency report: most of the time" in stats.prose("-r", "efficiency", path)
    assert re.search(r"38 inside MPI_Recv app.c:61 .* for rank 39 to send, tag 7 39 inside .* "
                     r"0 inside MPI_Barrier app.c:70 .* for rank 38 and 1 more to join", text)


def test_waiting_for_a_busy_rank_is_no_deadlock(stats, trace):
    story = Story(2)
    story.hang(0, 61, sender=1)
    text = stats.prose(trace(story, killed=True))
    assert "eadlock" not in text and re.search("1 after MPI_Init .* 0 inside MPI_Recv", text)


@pytest.mark.parametrize("works_until_s, cycle", [(5, []), (2, [0, 1])])
def test_a_thread_that_is_yet_to_call_mpi_may_end_the_wait(stats, trace, works_until_s, cycle):
    story = SampledStory(2)
    for rank in story.ranks:
        story.hang(rank, 61, sender=1 - rank)
    frame = story.frame(1, "solve:12")
    story.journals[1].thread().flush()
    samples = [(ticks(works_until_s - 5 * MS * i), frame) for i in range(9, 0, -1)]
    story.journals[1].samples(*samples, thread=WITHOUT_EVENTS, kernel_id=555)
    assert stats.json(trace(story, killed=True))["deadlock"] == cycle


def test_a_function_that_only_the_late_rank_runs(stats, trace):
    text = stats.prose(trace(repeated(lambda story: story.run(1, "solve:12", 10 * MS), ranks=2)))
    assert "in that function, while the others spend no time there: even out" in text


def test_a_rank_without_a_journal_is_on_no_node(stats, trace):
    story = Story(3)
    story.collective()
    story.journals.pop()
    path = trace(story)
    assert "3 ranks on 1 node," in stats.text("-r", "all", path)
    report = stats.json(path)
    assert [rank["node"] for rank in report["ranks"]] == ["node", "node", None]
    assert [node["name"] for node in report["nodes"]] == ["node"]


def test_selections_are_stated_and_applied(stats, trace):
    path = trace(steps())
    assert "Only 1 of them is counted" in stats.text("--ranks", " 1 ", path)
    assert [row["rank"] for row in stats.csv("-r", "ranks", "--ranks", "1-1,", path)] == ["1"]
    window = stats.output("--from", "0.06", "--to", "0.12", path)
    assert "from 60.0 ms to 120 ms" in window
    for start, end in (("60 MS", "120000us"), ("0:00.06", ".002min"), ("6e-2s", "0.12 seconds")):
        assert stats.output("--from", start, "--to", end, path) == window
    stats.error(2, "--ranks", "2", path)
    stats.error(2, "--from", "1h", path)


def test_unix_time(stats, trace):
    path = trace(steps())
    plain, unix = (float(stats.csv("-r", "waits", *options, path)[0]["longest_at_s"])
                   for options in ((), ["--unix-time"]))
    assert unix - plain == pytest.approx(1_700_000_000, abs=1e-5)
    assert f"{unix:.6f}" in stats.text("--unix-time", "--measured", path)


def test_diff_of_traces(stats, trace):
    balanced = Story(2)
    for _ in range(100):
        balanced.all_work(1.5 * MS)
        balanced.shift()
    text = stats.prose("--diff", trace(steps(0.5)), trace(balanced))
    for words in ("Run time 200 ms 150 ms", "from 75% to 100%", "Findings before 1. Rank 1",
                  "Findings after: none"):
        assert words in text


def test_every_report_in_every_format(stats, trace, build):
    path = trace(steps(0.5, function=b"\x1b[2J\xff" + "計".encode() * 200))
    assert "\\x1b[2J" in stats.text("-r", "all", "--top", "all", "--unix-time", path)
    for table in stats.output("-f", "csv", "-r", "all", path).split("\n\n"):
        assert re.fullmatch(r"\w+(,\w+)+", table.split("\n")[0])

    def keys(value):
        members = value.items() if isinstance(value, dict) else (
            [(None, item) for item in value] if isinstance(value, list) else [])
        for key, member in members:
            yield key
            if key in ("waits", "by_cause"):
                member = list(member.values())
            if key != "by_routine":
                yield from keys(member)
    manual = "".join(pathlib.Path(build.settings["source_dir"], "doc", page).read_text()
                     for page in ("reports.md", "metrics.md"))
    assert {key for key in keys(stats.json(path))
            if key and not re.search(rf"`{key}(\[\])?`", manual)} == set()


def test_other_tools_traces_fit_the_page(stats, foreign_traces):
    for anchor in sorted(foreign_traces.glob("*/*.otf2")):
        assert re.search("Where the time goes|no MPI", stats.text("-r", "all", anchor))
    assert "SCOREP_TOTAL_MEMORY" in stats.text(foreign_traces / "scorep-steps-flush")


def test_progress_shows_only_on_a_terminal_and_is_wiped(stats, trace, build, terminal):
    path, shim = trace(steps()), Programs(build).shim("../report/hurry.c")
    hurried = {**os.environ, "LD_PRELOAD": str(shim), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    screen, device = terminal
    assert stats.run(path, stderr=device, env=hurried).stdout == stats.output(path)
    device.write(b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += screen.read(4096)
    assert re.fullmatch(rb"(\[#* *\] +\d+% [^\r]+\r)+ +\rend", shown)
    assert stats.run(path, env=hurried).stderr == ""
