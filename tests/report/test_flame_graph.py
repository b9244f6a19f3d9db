"""The page's flame graph."""
import pytest

from report.sampled_story import repeated
from report.story import MS

pytestmark = pytest.mark.lengthy

MARKUP = "</script><b>&amp;"


def step(story):
    story.all_run("advance:7 solve:12", lambda rank: MS * (10 + 40 * (rank == 1)))
    story.all_run(f"{MARKUP}:20", 20 * MS)


def widths(page):
    return dict(page.each("#flame .bars button",
                          "[node.textContent, parseFloat(node.style.width)]"))


def test_weights_zoom_and_address(browse, trace):
    page = browse("-r", "flame-graph,call-tree", trace(repeated(step)))
    by_time = widths(page)
    assert [by_time[name] for name in ("step", "solve", MARKUP, "[waiting]")] == pytest.approx(
        [100, 800 / 28, 800 / 28, 1200 / 28], abs=2)
    solve = f"#flame .bars button:nth-child({list(by_time).index('solve') + 1})"
    assert page.hover(solve).startswith("solve\ntakes 3.")
    assert "causes waiting of 4.8 s, 100.0% of all" in page.tip()
    page.click(solve)
    assert widths(page) == dict.fromkeys(["all", "step", "advance", "solve"], 100)
    page.back()
    assert widths(page) == by_time

    page.click("#flame [name=caused]")
    page.click("#filter")
    page.press(*"solve")
    page.reload()
    assert widths(page) == pytest.approx(dict.fromkeys(["all", "step", "advance", "solve"], 100))
    assert page.texts("#flame .matched") == ["solve"]
    assert page.each("[data-key=call_tree] tbody tr:not(.filtered-out) .name",
                     "node.firstChild.data.trim()") == ["step", "advance", "solve"]
    page.go(page.address().split("#")[0] + "#flame=length&weight=x")
    assert widths(page) == by_time


def test_waiting_is_not_split_between_callers_by_a_guess(browse, trace):
    def two_ways(story):
        story.all_run("even:7 solve:12", 20 * MS)
        story.all_run("uneven:8 solve:12", lambda rank: MS * (5 + 40 * (rank == 1)))
    page = browse("-r", "flame-graph", trace(repeated(two_ways)))
    page.click("#flame [name=caused]")
    assert list(widths(page)) == ["all", "step", "[several callers]", "solve"]
