"""Moving about in the page's timeline, and coming back to a view."""
import random

import pytest

from report.story import MS, SYNC_FLUSH, Story, steps
from report.timeline import LANES, OVERVIEW, Timeline, only_at_length, sampled_steps

pytestmark = pytest.mark.lengthy


def test_the_switch_keeps_a_pause_in_its_place(browse, trace):
    story, rng, pauses = Story(2), random.Random(1), []
    for step in range(70):
        story.all_work(MS)
        if step % 10 == 5:
            pauses.append((step % 20 // 10, story.now[step % 20 // 10]))
            story.pause(pauses[-1][0], rng.choice([0.5, 30, 400]) * MS, SYNC_FLUSH)
        story.all_work(2 * MS)
        story.collective()
    timeline = Timeline(browse(trace(story)))
    for rank, at_s in pauses:
        timeline.show(at_s - 0.5 * MS, at_s + MS, time="measured")
        timeline.press("corrected")
        assert timeline.colours(1 / 3 - 0.002, 28 + 44 * rank, width=5).count("pause") == 2
    timeline.press("measured")
    assert timeline.span_s() == pytest.approx((at_s - 0.5 * MS, at_s + MS), abs=1e-8)
    timeline.press("corrected")
    timeline.page.press("ArrowLeft")
    timeline.press("measured")
    assert timeline.span_s() == pytest.approx((at_s - 0.8 * MS, at_s + 0.7 * MS), abs=1e-6)


@pytest.mark.firefox
def test_the_frame_the_keys_the_tip_and_the_wheel(browse, trace):
    page = browse(trace(steps(0.5)))
    timeline = Timeline(page)
    page.click(".finding button")
    caption = "Framed: rank 0 waits 1 ms for rank 1."
    assert (timeline.text(".instance"), timeline.colour(0.5, -1)) == (caption, "ink")
    timeline.press("measured")
    assert timeline.text(".instance").startswith("Framed: ")
    assert "ink" in timeline.colours(1 / 3 - 0.003, 28, width=5)
    timeline.press("corrected")

    assert timeline.tip(0.55, 28)[1].startswith("MPI_Recv")
    page.press("ArrowRight")
    assert page.tip() == "rank 0\ncomputing"
    page.press("Home")
    timeline.press("in")
    start_s, end_s = timeline.span_s()
    page.press("ArrowLeft")
    assert timeline.span_s()[0] == pytest.approx(start_s - (end_s - start_s) / 5)

    page.wheel(timeline.point(0.5, 28), -100, holding="Control")
    zoomed = timeline.span_s()
    assert zoomed[1] - zoomed[0] < 0.9 * (end_s - start_s)
    page.click(LANES)
    for scroll in (lambda: page.wheel(timeline.point(0.5, 28), 60),
                   lambda: page.press("Escape", "ArrowRight", "ArrowDown")):
        scrolled = page.value("scrollY")
        scroll()
        page.until(f"scrollY > {scrolled}")
    assert timeline.span_s() == zoomed


def test_a_view_survives_a_reload_back_and_being_sent_on(browse, trace):
    page = browse(trace(steps(0.5)))
    timeline, overview = Timeline(page), Timeline(page, OVERVIEW)

    def look():
        return (page.texts("#timeline [aria-pressed=true]")[0], timeline.text("output"),
                timeline.colour(0.5, 28))
    timeline.press("measured")
    page.drag(overview.point(0.1, 20), overview.point(0.35, 20))
    assert timeline.span_s() == pytest.approx((0.13, 0.43), abs=2e-3)
    view, address = look(), page.address()
    assert (view[0], view[2]) == ("Measured", "pause")
    page.reload()
    assert look() == view
    page.go("about:blank")
    page.back()
    assert look() == view
    page.click("nav a:last-of-type")
    page.reload()
    assert look() == view
    page.click(".finding button")
    assert look() != view
    page.back()
    assert look() == view and timeline.text(".instance") == ""

    page.open(address, size=(1300, 400))
    page.until("Math.abs(document.querySelector('#timeline').getBoundingClientRect().top) < 60")
    assert look() == view
    page.go(address.split("#")[0] + "#from=<b>&to=1e999&rows=9-x&time=soon&finding=99&at=%")
    assert look()[:2] == ("Corrected", "200 ms of 200 ms")


@only_at_length
def test_going_to_a_rank_and_a_time_and_zooming_the_rows(browse, trace):
    story = Story(64)
    story.all_work(lambda rank: MS * (1 + rank))
    story.collective()
    page = browse(trace(story))
    timeline = Timeline(page)

    def go(rank, time):
        for name, text in ("rank", rank), ("time", time):
            page.click(f"#timeline input[name={name}]")
            page.press("a", holding="Control")
            page.press("Backspace", *text)
        page.press("Enter")
        return timeline.text(".complaint")
    assert go("64", "") == "Rank 64 has no row here."
    assert go("", "2") == "The timeline runs from 10 ms to 74 ms."
    assert go(" Rank 40", "30 MS ") == ""
    assert sum(timeline.span_s()) / 2 == pytest.approx(0.03)
    assert timeline.tip(0.5, 275)[0] == "rank 40"
    assert timeline.text(".flags").endswith(" --ranks 34-45")
    assert "12 of 64 rows are in view" in timeline.text("figcaption")
    page.press("ArrowDown", "[")
    assert timeline.address()["rows"] == "31-54"
    before = timeline.span_s()
    page.drag(timeline.point(0.75, 300), timeline.point(0.25, 300 - 64))
    assert timeline.address()["rows"] == "34-57"
    assert timeline.span_s()[0] == pytest.approx(sum(before) / 2, abs=5e-6)


@only_at_length
def test_the_keys_work_after_any_click_and_zoom_at_the_pointer(browse, trace):
    page = browse(trace(steps()))
    timeline, overview = Timeline(page), Timeline(page, OVERVIEW)
    page.drag(overview.point(0.25, 20), overview.point(0.75, 20))
    start_s, end_s = timeline.span_s()
    page.hover(timeline.point(0.1, 28))
    page.press("W")
    assert timeline.span_s() == pytest.approx(
        [start_s + share * (end_s - start_s) for share in (0.06, 0.46)], abs=2e-4)
    page.click("#timeline .key")
    page.press("Home")
    assert timeline.text("output") == "200 ms of 200 ms"


@only_at_length
def test_an_address_that_is_pasted_over_the_open_page_scrolls_there(browse, trace):
    page = browse(trace(steps()), size=(1300, 400))
    Timeline(page).show(0.1, 0.11, at="timeline")
    page.until("Math.abs(document.querySelector('#timeline').getBoundingClientRect().top) < 60")


@pytest.mark.parametrize("late, rows", [(3, "0-31"), (70, "0-72")])
@only_at_length
def test_a_finding_among_many_ranks_has_readable_rows_with_both_ranks(browse, trace, late, rows):
    story = Story(100)
    story.work(late, 100 * MS)
    story.collective()
    timeline = Timeline(browse(trace(story)))
    timeline.page.click(".finding button")
    assert timeline.text(".instance") == f"Framed: rank 0 waits 100 ms for rank {late}."
    assert timeline.address()["rows"] == rows


@only_at_length
def test_the_address_is_written_only_when_a_pan_has_ended(browse, trace):
    timeline = Timeline(browse(trace(steps())))
    timeline.show(0.02, 0.03)
    assert timeline.page.value("""(async () => {
        const written = new Set();
        for (let frame = 0; frame < 10; frame++) {
            document.querySelector("#timeline").dispatchEvent(
                new KeyboardEvent("keydown", {key: "d"}));
            await new Promise(requestAnimationFrame);
            written.add(location.hash);
        }
        return written.size;
    })()""") == 1
    timeline.page.settle()
    assert timeline.span_s() == pytest.approx((0.04, 0.05))


@only_at_length
def test_a_panned_picture_is_the_one_that_a_fresh_page_draws(browse, trace):
    """A drag moves by whole pixels, so the two must be equal."""
    page = browse(trace(sampled_steps()))
    timeline = Timeline(page)
    timeline.show(0.1, 0.3)
    left, y = map(round, timeline.point(0.5, 30))
    page.drag((left, y), (left + 300, y))
    page.drag((left, y), (left - 100, y))
    panned = [timeline.colours(0, y, timeline.width) for y in (14, 50, 74, 133)]
    assert timeline.span_s()[0] == pytest.approx(0.1 - 0.2 * 200 / timeline.width)
    page.reload()
    assert [timeline.colours(0, y, timeline.width) for y in (14, 50, 74, 133)] == panned
