"""The timeline of a run that is too large to keep whole."""
import bisect
import collections
import json
import random
import re
import subprocess

import pytest

from report.story import MS, SYNC_FLUSH, Story
from report.timeline import Timeline, only_at_length, sampled_steps

pytestmark = pytest.mark.lengthy

RANKS = 64


@pytest.fixture(scope="module")
def long_run(build, tmp_path_factory):
    """Rank 0 makes calls of random lengths from five lines, and is paused now and then. The others
    compute in long stretches, each of which ends in a call. Returns rank 0's calls too."""
    story, rng, calls = Story(RANKS), random.Random(2), []
    for step in range(70_000):
        line, start_s = rng.randrange(50, 55), story.now[0]
        story.call(0, "MPI_Pack", line, rng.expovariate(1e5))
        calls.append((start_s, story.now[0], line))
        story.work(0, 5e-6)
        if step % 10_000 == 3000:
            story.pause(0, 0.1, SYNC_FLUSH)
        if step % 5000 == 4999:
            story.collective()
    return story.save(build, tmp_path_factory.mktemp("long")), calls


def test_averages_say_so_and_name_the_largest_call(browse, long_run):
    path, calls = long_run
    page = browse("--measured", path)
    timeline = Timeline(page)
    assert "Aggregated: time is in bins of" in timeline.text("figcaption")
    # The tips of 400 pixels along the row, and the times that they speak of.
    tips = page.value("""(async () => {
        const data = JSON.parse(document.querySelector("#timeline script").textContent);
        const sheet = await unpackSheet(data.run, data);
        return listOf(400, pixel => {
            const span = {axis: 0, from: 11e6 + pixel * 4.1e6, to: 11e6 + pixel * 4.1e6 + 3e6};
            const isExact = isKnown(sheet.lanes[0], TRACK.calls, span);
            return [isExact ? span : wholeBins(sheet, span), isExact,
                    describeLane(sheet, sheet.lanes[0], span).join()];
        });
    })()""")
    sure = collections.Counter()
    for span, is_exact, tip in tips:
        if named := re.search(r"mostly MPI_Pack  app.c:(\d+)", tip):
            from_s, to_s, times = span["from"] / 1e9, span["to"] / 1e9, collections.Counter()
            for start_s, end_s, line in calls[bisect.bisect(calls, (from_s,)) - 1:
                                              bisect.bisect(calls, (to_s,))]:
                times[line] += max(0, min(end_s, to_s) - max(start_s, from_s))
            assert int(named[1]) == times.most_common(1)[0][0]
            sure[is_exact] += 1
    assert sure[True] > 50 and sure[False] > 5

    kept = page.value("document.querySelector('#timeline .on-view').textContent")
    assert "Hatched" not in kept
    start_s = next(span["from"] for span, is_exact, tip in tips
                   if not is_exact and "mostly MPI_Pack" in tip) / 1e9
    timeline.show(start_s, start_s + 2 * MS)
    assert "Hatched time is an average" in timeline.text("figcaption")
    assert timeline.colours(0.1, 5, width=70).count("paper") == 10
    assert re.match(r"average over 5\d\d µs: \d+% in MPI", timeline.tip(0.1, 3)[1])
    timeline.press("nearest")
    assert "Hatched" not in timeline.text("figcaption")


@pytest.mark.parametrize("at_s", [0.0305, 0.5])
@only_at_length
def test_the_flags_give_a_page_that_holds_the_view(browse, stats, long_run, at_s):
    timeline = Timeline(browse(long_run[0]))
    timeline.show(at_s, at_s + MS, rows="0-11")
    flags = timeline.text(".flags").split()
    assert flags[-2:] == ["--ranks", "0-11"]
    run = stats.json(*flags[:-1], "0", long_run[0])["corrected"]["run"]
    shown = Timeline(browse(*flags, long_run[0]))
    shown.show(at_s, at_s + MS)
    assert shown.span_s() == pytest.approx((at_s, at_s + MS), abs=1e-8) and run["wall_s"] < 0.2
    assert "Aggregated" not in shown.text("figcaption")
    # Only the lines between calls are blank.
    assert "paper paper paper" not in " ".join(map(str, shown.colours(0, 25, width=shown.width)))


@only_at_length
def test_thin_rows_have_the_legends_colours_in_their_true_shares(browse, trace):
    story = Story(500)
    story.all_work(lambda rank: 100 * MS * (rank % 2))
    story.collective()
    timeline = Timeline(browse(trace(story)))
    assert "A row is the mean of 2 ranks" in timeline.text("figcaption")
    assert "For single calls, zoom the rows" in timeline.text("figcaption")
    assert timeline.tip(0.5, 21)[0] == "ranks 20–21"
    colours = collections.Counter(timeline.colours(0.1, 10, width=200, height=50))
    assert set(colours) == {"wait", "computing"} and colours["wait"] == 5000
    timeline.press("taller")
    assert "For single calls" not in timeline.text("figcaption")

    story = Story(250)
    for _ in range(8):
        for rank in story.ranks:
            story.poll(rank, 100, 10 * MS, 2 * MS)
    timeline = Timeline(browse(trace(story)))
    colours = collections.Counter(timeline.colours(0.1, 10, width=200, height=50))
    assert set(colours) == {"mpi", "computing"}
    assert colours["mpi"] == pytest.approx(2000, rel=0.05)


@pytest.mark.parametrize("ranks, steps_each", [(256, 200), (10_000, 2)])
def test_the_page_stays_small(stats, build, tmp_path, ranks, steps_each):
    """It is largest with as many threads as have rows of their own."""
    subprocess.run([build.directory / "bench/analyzer/generate", tmp_path / "trace", "halo",
                    str(ranks), str(steps_each)], check=True)
    page = stats.output("-f", "html", tmp_path / "trace")
    assert len(page.encode()) < 10e6 and timeline_data(page)["run"]["binCount"]


def timeline_data(page):
    return json.loads(re.search(r"<figure id=timeline><script[^>]*>(.*?)</script>", page)[1])


@pytest.mark.mpi
def test_the_same_timeline_from_several_processes(stats, build, trace, tmp_path):
    path, page = trace(sampled_steps()), tmp_path / "page.html"
    assert build.mpirun(2, build.stats, "-o", page, path).returncode == 0
    assert timeline_data(page.read_text()) == timeline_data(stats.output("-f", "html", path))
