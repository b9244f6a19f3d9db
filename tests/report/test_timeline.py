"""What the page's timeline shows of a run that it holds whole."""
import subprocess

import pytest

from report.sampled_story import SampledStory
from report.story import MS, SYNC_FLUSH, Story, steps
from report.timeline import (
    GUTTER, LANES, OVERVIEW, PREDICTED, RULER, Timeline, only_at_length, sampled_steps, uneven_team)

pytestmark = pytest.mark.lengthy

MARKUP = "</script><img/src=x/onerror=alert(1)>"
# Low in the bars of two ranks that have no bands, and above the critical path.
RANK_0, RANK_1 = 28, 72


@only_at_length
def test_calls_pauses_and_messages(browse, trace):
    page = browse(trace(steps(0.5, function=MARKUP)))
    timeline = Timeline(page)
    timeline.press("measured")
    assert timeline.text("output") == "1.2 s of 1.2 s"
    assert [timeline.colour(0.2, y) for y in (RANK_0, RANK_1)] == ["pause", "wait"]
    assert timeline.tip(0.2, RANK_0)[1] == "tracer's pause of 500 ms: synchronous flush"
    timeline.press("corrected")
    page.click(".finding button")
    assert timeline.text("output") == "3 ms of 200 ms"
    assert [timeline.colour(0.5, y) for y in (RANK_0, RANK_1)] == ["wait", "computing"]
    assert timeline.tip(0.5, RANK_0) == ["rank 0", f"MPI_Recv  app.c:20 {MARKUP}", "1 ms",
                                         "late sender: 1 ms for rank 1"]
    assert timeline.tip(2 / 3, 50)[-1].startswith("message of 4 KiB from rank")


def test_phases_functions_time_off_the_cpu_and_the_critical_path(browse, trace):
    page = browse(trace(sampled_steps(MARKUP)))
    timeline = Timeline(page)
    # A lane has two phases of 13 pixels each, a bar of 36 that ends in the path, and the function.
    parts = 1, 14, 50, 60, 74
    column = {ms: [timeline.colour(ms / 400, y) for y in parts] for ms in (45, 95, 135, 195)}
    assert column == {45: ["phase-0", "phase-1", "computing", "computing", "hue-0"],
                      95: ["phase-0", "phase-1", "wait", "wait", "paper"],
                      135: ["phase-0", "paper", "computing", "path", "hue-1"],
                      195: ["phase-0", "paper", "off-cpu", "path", "off-cpu"]}
    assert timeline.tip(45 / 400, 83 + 50) == [
        "rank 1", "computing", f"sampled in {MARKUP}", "phase step: 200 ms",
        f"phase {MARKUP} phase: 100 ms", "on the critical path"]
    assert timeline.tip(170 / 400, 50)[:2] == ["rank 0", "off the CPU, blocked in dump: 60 ms"]
    assert {MARKUP, "pack", "step", "off the CPU"} <= set(page.texts("#timeline .key"))
    assert page.value("document.images.length") == 0
    timeline.press("path")
    assert timeline.colour(135 / 400, 60) == "computing"

    overview = Timeline(page, OVERVIEW)
    assert [overview.tip(ms / 400, 20)[1] for ms in (25, 75, 170)] == [
        "100% computing", "50% waiting, 50% computing", "50% waiting, 50% off the CPU"]
    assert overview.colours(170 / 400, 0, height=54) == ["off-cpu"] * 27 + ["wait"] * 27


@only_at_length
def test_a_name_that_does_not_fit_is_cut(browse, trace):
    name = "calculate_the_forces_between_all_pairs"
    written = browse(trace(sampled_steps(name))).value("""(() => {
        const texts = [];
        CanvasRenderingContext2D.prototype.fillText = text => texts.push(text);
        repaintPictures();
        return texts;
    })()""")
    cut = {text[:-1] for text in written if text.startswith("calculate") and text.endswith("…")}
    assert cut and all(f"{name} phase".startswith(start) for start in cut)


@only_at_length
def test_a_name_is_dark_on_the_wait_and_light_on_the_rest_of_its_call(browse, trace):
    story = Story(2)
    story.work(1, 6 * MS)
    story.collective(seconds=94 * MS)
    timeline = Timeline(browse(trace(story)))

    def reds(share):
        return timeline.page.each(LANES, f"""[...node.getContext("2d").getImageData(
            {GUTTER + share * timeline.width}, {RULER + 4}, 45, 11).data]""")[0][::4]
    assert min(reds(0.005)) < 100 and max(reds(0.07)) > 200


@only_at_length
def test_threads_stand_under_their_rank(browse, build, tmp_path):
    timeline = Timeline(browse(uneven_team(build, tmp_path)))
    assert [[timeline.colour(ms / 50, y) for ms in (5, 30, 45)] for y in (RANK_0, RANK_1)] == [
        ["region", "idle", "computing"], ["region", "region", "idle"]]
    assert timeline.tip(0.6, RANK_0) == ["rank 0", "OpenMP barrier", "30 ms for thread 1"]
    assert timeline.tip(0.6, RANK_1) == ["rank 0, thread 1", "OpenMP parallel  a.c:11 solve",
                                         "40 ms", "on the critical path"]


def test_a_deadlock_looks_stuck_and_a_dead_rank_does_not_compute(browse, trace):
    story = Story(3)
    story.all_work(lambda rank: 1 if rank == 2 else 4)
    story.send(2, 2)
    story.hang(0, 61, sender=1)
    story.hang(1, 62, sender=0)
    page = browse(trace(story, killed=True))
    timeline = Timeline(page)
    assert [timeline.colour(0.95, y) for y in (RANK_0, RANK_1, 116)] == ["stuck", "stuck", "paper"]
    assert timeline.tip(0.9, RANK_1) == ["rank 1", "MPI_Recv  app.c:62 step", "990 ms",
                                         "stuck, waiting for rank 0 to send, tag 7"]
    assert [timeline.tip(share, 116)[1] for share in (0.1, 0.5)] == ["computing", "not recorded"]
    bars = dict(page.each("[data-key=summary] tbody tr", """[node.cells[0].textContent,
        getComputedStyle(node.querySelector(".bar div")).backgroundColor]"""))
    assert bars["Stuck in MPI"] == page.each(
        ".key[data-colour=stuck]", "getComputedStyle(node, '::before').backgroundColor")[0]
    page.click(".finding button")
    assert timeline.text(".instance") == (
        "Framed: for 990 ms, rank 0 is stuck, waiting for rank 1 to send, tag 7.")
    assert timeline.span_s() == pytest.approx((2.03, 5), abs=1e-3)


@only_at_length
def test_among_many_messages_the_framed_waits_own_are_drawn(browse, trace):
    story = Story(2)
    story.all_work(100 * MS)
    for _ in range(200):
        story.receive(story.send(1, 1))
    story.work(1, 100 * MS)
    story.receive(story.send(1, 0))
    story.all_work(100 * MS)
    timeline = Timeline(browse(trace(story)))
    timeline.page.click(".finding button")
    assert timeline.tip(2 / 3, 50)[-1].endswith("from rank 1 to 0, tag 0")
    assert "Zoom in to see more messages" in timeline.text("figcaption")


@only_at_length
def test_a_pause_is_cut_out_where_it_began(browse, trace):
    story = Story(1)
    story.work(0, 30 * MS)
    story.pause(0, 1, SYNC_FLUSH)
    story.work(0, 10 * MS)
    story.collective()
    timeline = Timeline(browse(trace(story)))
    assert "pause" in timeline.colours(0.745, RANK_0, width=10)


@only_at_length
def test_colours_come_from_the_style_sheet_and_reach_paper(browse, trace, tmp_path):
    page = browse(trace(steps()))
    timeline = Timeline(page)
    page.click(".finding button")
    page.value("document.documentElement.style = '--wait: rgb(1 2 3); --paper: black'")
    page.settle()
    assert page.value("[colour('wait'), colour('paper')]") == ["#010203", "#000000"]
    assert [timeline.colour(0.5, y) for y in (RANK_0, 41)] == ["wait", "paper"]
    assert "late sender: 1 ms for rank 1" in timeline.tip(0.5, RANK_0)
    page.print(tmp_path / "page.pdf")
    text = subprocess.check_output(["pdftotext", tmp_path / "page.pdf", "-"], text=True)
    assert "Framed: rank 0 waits" in text and "late sender: 1 ms for" not in text
    assert b"image" in subprocess.check_output(["pdfimages", "-list", tmp_path / "page.pdf"])


@pytest.mark.parametrize("setup_s", [pytest.param(0, marks=only_at_length), 0.8])
def test_a_findings_predicted_run_stands_under_the_real_one(browse, stats, trace, setup_s):
    """After a long set-up, the finding comes from a second analysis."""
    story = SampledStory(2)
    story.all_run("read_input:7", setup_s)
    story.collective("MPI_Barrier", 8)
    for _ in range(20):
        story.all_run(f"{MARKUP}:12", lambda rank: 10 * MS * (1 + 3 * rank))
        story.collective()
    path = trace(story)
    finding = stats.json(path)["findings"][0]
    assert finding["gain_s"] == pytest.approx(0.3, rel=0.02)
    page = browse(path)
    page.click(".finding button[name=prediction]")
    page.reload()
    real, predicted = Timeline(page), Timeline(page, PREDICTED)
    assert predicted.text(".on-prediction").startswith(f"Predicted with {finding['what_if']}: ")
    start, end = setup_s / (setup_s + 0.8), 1 - finding["gain_s"] / (setup_s + 0.8)
    width = round((end - start) * real.width) - 4
    # Three quarters of each step, less the lines between calls.
    assert real.colours(start, RANK_0, width).count("wait") > 2 / 3 * width
    assert predicted.colours(start, RANK_0, width).count("wait") < 0.03 * width
    assert [predicted.colour(end + apart, RANK_0) for apart in (-0.005, 0.005)] == [
        "computing", "paper"]
    real.press("unpredict")
    assert page.box(PREDICTED)["height"] == 0


@only_at_length
def test_a_page_with_a_change_has_predicted_and_measured_time(browse, trace):
    timeline = Timeline(browse("--what-if", "faster:rank:1=2", trace(steps())))
    assert (timeline.text("[aria-pressed=true]"), timeline.text("output")[:6]) == (
        "Predicted", "100 ms")
    timeline.press("measured")
    assert timeline.text("output") == "200 ms of 200 ms"
