"""The page, as a file and in headless Chromium."""
import html.parser
import json
import os
import pathlib
import re
import shutil
import subprocess
import urllib.parse

import pytest

from report.story import MS, SYNC_FLUSH, Story, steps

pytestmark = pytest.mark.lengthy

MARKUP = "</script><img src=x onerror=alert(1)><!--\"'&amp;{{script}}"


def data_of(page, picture):
    return json.loads(re.search(rf"<figure id={picture}><script[^>]*>(.*?)</script>", page)[1])


@pytest.fixture
def browse(stats, tmp_path):
    """Opens a trace's page, and returns what a script in it returns."""
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if not browser:
        pytest.skip("Chromium is not installed")

    def visit(trace, script):
        reader = pathlib.Path(__file__).with_name("reader.js").read_text()
        path = tmp_path / "page.html"
        path.write_text(stats.output("-f", "html", trace).replace(
            "<body>", f"<body><script>{reader} async function visit() {{{script}}}</script>"))
        dump = subprocess.run(
            [browser, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
             "--disable-background-networking", "--disable-component-update", "--disable-sync",
             *["--no-sandbox"] * (os.geteuid() == 0), f"--user-data-dir={tmp_path}/browser",
             "--window-size=1300,900", "--virtual-time-budget=5000", "--dump-dom", path.as_uri()],
            capture_output=True, text=True, timeout=120, check=True).stdout
        outcome = json.loads(urllib.parse.unquote(re.search(r">(%7B[^<]*)<", dump)[1]))
        assert outcome["failures"] == []
        return outcome["seen"]
    return visit


def test_reading_the_page(browse, trace):
    seen = browse(trace(steps(0.5, function=MARKUP)), """
        const seen = {headings: texts("h2"), verdict: texts(".verdict.doubtful")};
        await click("[name=axis][value='0']");
        seen.measured = [texts("output")[0], colourAt(place(0.2, 0)), colourAt(place(0.2, 1)),
                         hover(plot, place(0.2, 0))];
        await click(".finding button");
        seen.instance = [texts("output")[0], texts(".instance")[0], colourAt(place(0.5, 0)),
                         colourAt(place(0.5, 1)), hover(plot, place(0.5, 0))];
        seen.arrow = hover(plot, [place(2 / 3, 0)[0], RULER + 50]);
        plot.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight"}));
        await painted();
        seen.panned = colourAt(place(0.55, 0));
        await click("[name=all]");
        await click("[name=in]");
        seen.zoomed = texts("output")[0];
        await click("[data-key=call_sites] th:nth-child(3)");
        await click("[data-key=call_sites] th:nth-child(3)");
        seen.sorted = texts("[data-key=call_sites] td:first-child");
        seen.matrix = hover(one("#matrix canvas"), [110, 60]);
        seen.waiting = hover(one("#waiting canvas"), [210, 60]);
        seen.images = document.images.length;
        return seen;""")
    assert seen["headings"][0] == "Findings" and "Trust the corrected" in seen["verdict"][0]
    assert seen["measured"] == ["1.2 s of 1.2 s", "pause", "wait",
                                "rank 0\ntracer's pause of 500 ms: synchronous flush"]
    assert seen["instance"] == [
        "3 ms of 200 ms", "Framed: rank 0 waits 1 ms for rank 1.", "wait", "computing",
        f"rank 0\nMPI_Recv  app.c:20 {MARKUP}\n1 ms\nlate sender: 1 ms for rank 1"]
    assert "message of 4 KiB from rank 1 to 0, tag 0" in seen["arrow"]
    assert (seen["panned"], seen["zoomed"]) == ("computing", "80.2 ms of 200 ms")
    assert seen["sorted"] == [f"MPI_{call} {MARKUP}" for call in
                              ("Allreduce app.c:30", "Send app.c:10", "Recv app.c:20")]
    assert seen["matrix"] == "rank 0 to rank 1\n400 KiB in 100 transfers"
    assert seen["waiting"].startswith("rank 1\n") and seen["waiting"].endswith("waited for 100 ms")
    assert seen["images"] == 0


def test_a_long_run_is_binned_but_its_worst_wait_is_exact(browse, stats, trace):
    story = Story(2)
    for step in range(12_000):
        story.all_work(lambda rank: 20e-6 * (1 + rank) + 5 * MS * rank * (step == 1000))
        story.shift()
    path = trace(story)
    timeline = data_of(stats.output("-f", "html", path), "timeline")
    assert len(timeline["calls"]) <= 16 * 40_000 and len(timeline["messages"]) <= 10 * 16_000
    shades = timeline["rows"][0]["bins"][1]["layers"][1]
    waiting = sum(ord(shade) - ord("0") for shade in shades) / timeline["shades"] / len(shades)
    report = stats.json(path)["corrected"]
    assert waiting * report["run"]["wall_s"] == pytest.approx(report["ranks"][0]["wait_s"], 0.01)

    note, late, worst = browse(path, """
        const late = hover(plot, place(0.97, 0));
        await click(".finding");
        return [texts("#timeline figcaption")[0], late, hover(plot, place(0.5, 0))];""")
    assert "Aggregated: time is in bins of" in note
    assert re.fullmatch(r"rank 0\n5\d% in MPI, 4\d% waiting\nmostly MPI_Recv  app.c:20 step", late)
    assert worst.endswith("late sender: 5.02 ms for rank 1")


def test_many_ranks_share_rows(browse, stats, trace):
    story = Story(300)
    story.all_work(lambda rank: MS * (1 + (rank == 299)))
    story.shift()
    story.collective()
    path = trace(story)
    page = stats.output("-f", "html", path)
    assert [(row["first"], row["last"]) for row in data_of(page, "timeline")["rows"]] == [
        (first, first + 1) for first in range(0, 300, 2)]
    assert sum(data_of(page, "matrix")["values"][::2]) == 300 * 4096
    notes = " ".join(browse(path, 'return texts("figcaption")'))
    assert "all threads of 2 ranks" in notes and notes.count("sums 3 neighbouring ranks") == 2
    chosen = data_of(stats.output("-f", "html", "--ranks", "7,299", path), "timeline")
    assert chosen["allCalls"] and [row["first"] for row in chosen["rows"]] == [7, 299]


def test_long_tables_fold_and_wide_ones_wrap(browse, trace):
    story = Story(2, function="a_long_name_" * 8)
    for line in range(100, 140):
        story.work(1, MS)
        story.receive(story.send(1, 0, line=line), line=line + 100)
    seen = browse(trace(story), """
        const rows = [...document.querySelectorAll("[data-key=call_sites] tbody tr")];
        const shown = () => rows.filter(row => row.offsetHeight).length;
        const seen = {folded: shown(), button: texts("[data-key=call_sites] + button")[0]};
        await click("[data-key=call_sites] + button");
        seen.unfolded = shown();
        seen.cut = [...document.querySelectorAll(".table")].filter(
            box => box.scrollWidth > box.clientWidth).map(box => box.firstChild.dataset.key);
        seen.sections = texts("nav a");
        return seen;""")
    assert (seen["folded"], seen["button"], seen["unfolded"]) == (12, "Show 68 more rows", 80)
    assert seen["cut"] == []
    assert seen["sections"][-2:] == ["Flush skew", "Communicators"]
    assert "Critical path by rank" not in seen["sections"]


def test_among_many_messages_the_framed_waits_own_are_drawn(browse, trace):
    story = Story(2)
    story.all_work(100 * MS)
    for _ in range(200):
        story.receive(story.send(1, 1))
    story.work(1, 100 * MS)
    story.receive(story.send(1, 0))
    story.all_work(100 * MS)
    assert browse(trace(story), """
        await click(".finding button");
        return hover(plot, [place(2 / 3, 0)[0], RULER + 50]);
        """).endswith("from rank 1 to 0, tag 0")


def test_a_rank_that_died_is_not_shown_computing(browse, trace):
    story = Story(2)
    story.pause(1, 1, SYNC_FLUSH)
    story.work(1, 1)
    story.send(1, 0)
    story.hang(0, 61, sender=1)
    assert browse(trace(story, killed=True), """
        const look = share => [colourAt(place(share, 1)), hover(plot, place(share, 1))];
        const seen = [look(0.15), look(0.3)];
        await click("[name=axis][value='0']");
        return [...seen, look(0.3), look(0.5)];
        """) == [["computing", "rank 1\ncomputing"], [None, "rank 1\nnot recorded"]] * 2


@pytest.mark.parametrize("ranks, steps_each", [(256, 200), (10_000, 2)])
def test_the_page_stays_under_10_mb(stats, build, tmp_path, ranks, steps_each):
    """It is largest with as many threads as have rows of their own."""
    subprocess.run([build.directory / "bench/analyzer/generate", tmp_path / "trace", "halo",
                    str(ranks), str(steps_each)], check=True)
    page = stats.output("-f", "html", tmp_path / "trace")
    assert len(page.encode()) < 10e6 and not data_of(page, "timeline")["allCalls"]


class Tags(html.parser.HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def test_the_page_loads_nothing_and_names_stay_text(stats, profile):
    path = profile((MARKUP, 5, [1, 1]), site={"function": MARKUP})
    for arguments in ([path], ["--diff", path, path]):
        page = Tags(stats.output("-f", "html", *arguments))
        assert MARKUP in page.text and "table" in page.tags
        assert not page.tags & {"img", "link"} and not page.attributes & {"src", "href", "onerror"}


@pytest.mark.mpi
def test_the_same_timeline_from_several_processes(stats, build, trace, tmp_path):
    path, page = trace(steps(0.5)), tmp_path / "page.html"
    assert build.mpirun(3, build.stats, "-o", page, path).returncode == 0
    assert data_of(page.read_text(), "timeline") == data_of(stats.output("-f", "html", path),
                                                            "timeline")
