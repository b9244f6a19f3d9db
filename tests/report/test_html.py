"""The page, as a file and in browsers. Tables, timeline and flame graph have their own files."""
import html.parser
import re

import pytest

from report.sampled_story import repeated
from report.story import MS, steps

pytestmark = pytest.mark.lengthy

MARKUP = "</script><img src=x onerror=alert(1)><!--\"'&amp;{{script}}"
SHOWN = "node.firstChild.data + node.firstElementChild.textContent"


def test_reading_the_page(browse, trace):
    page = browse(trace(steps(0.5, function=MARKUP)))
    assert page.text("h2") == "Findings" and "Trust the corrected" in page.text(".verdict.doubtful")
    page.click("[data-key=call_sites] th:nth-child(3)")
    page.click("[data-key=call_sites] th:nth-child(3)")
    assert page.each("[data-key=call_sites] td:first-child", SHOWN) == [
        f"MPI_{call} {MARKUP}" for call in ("Allreduce app.c:30", "Send app.c:10", "Recv app.c:20")]
    assert page.hover(page.point("#matrix canvas", 110, 60)) == (
        "rank 0 to rank 1\n400 KiB in 100 transfers")
    waiting = page.hover(page.point("#waiting canvas", 140, 60))
    assert waiting.startswith("rank 1\n") and waiting.endswith("waited for 100 ms")
    assert page.texts("nav a")[-2:] == ["Flush skew", "Communicators"]
    assert "Critical path by rank" not in page.texts("nav a")
    assert page.value("document.images.length") == 0


def test_a_finding_shows_its_gain(browse, stats, trace):
    path = trace(repeated(lambda story: story.all_run("solve:12", lambda rank: MS * (10 + 40 * (
        rank == 1)))))
    report, page = stats.json(path), browse("-r", "findings", path)
    share = report["findings"][0]["gain_s"] / report["corrected"]["run"]["wall_s"]
    assert share == pytest.approx(0.6, abs=0.02)
    assert re.fullmatch(rf"Saves 1\.\d\d s {share:.0%} of the run time", page.text(".gain"))
    assert page.each(".meter", "node.style.getPropertyValue('--share')")[0] == f"{share:.1%}"


def test_the_dark_theme(browse, trace):
    page = browse("-r", "matrix", trace(steps()), dark=True)

    def lightness():
        """Of the page and of an empty cell of the matrix."""
        paper = page.value("getComputedStyle(document.body).backgroundColor")
        return [int(re.findall(r"\d+", paper)[0]) > 128, page.each(
            "#matrix canvas", "node.getContext('2d').getImageData(60, 60, 1, 1).data[0] > 128")[0]]
    assert lightness() == [False, False]
    page.click("[name=theme]")
    assert lightness() == [True, True]
    page.reload()
    assert lightness() == [True, True]
    page.click("[name=theme]")
    assert lightness() == [False, False] and "theme" not in page.address()


def test_without_scripts_each_picture_has_a_note(browse, trace):
    page = browse(trace(steps()), scripts=False)
    assert page.each("figure", "[node.id, node.innerText.includes('needs JavaScript')]") == [
        ["timeline", True], ["waiting", True], ["matrix", True]]


def test_a_comparison_shows_its_trends(browse, trace):
    def run(solve_s, pack_s):
        def step(story):
            story.all_run("solve:12", solve_s)
            story.all_run("pack:20", pack_s)
            story.all_run("same:30", 20 * MS)
        return trace(repeated(step))
    page = browse("--diff", run(20 * MS, 20 * MS), run(50 * MS, 5 * MS))
    assert re.match(
        "The run after is slower: the run time went from 2.40 s to 3.00 s, 25% more. "
        r"Outside MPI, the largest clear rise is 4\.\d\d s in solve,", page.text("h1 + p"))
    assert page.each("[data-key=functions] tbody tr", """[node.cells[0].textContent,
        node.lastChild.textContent.trim(), getComputedStyle(node.lastChild, "::before").content
        ]""") == [["solve", "slower", '"\u25b2\xa0"'], ["pack", "faster", '"\u25bc\xa0"'],
                  ["same", "", "none"]]
    bars = ".pairs:has(+ div [data-key=functions]) .slower i"
    before, after = page.each(bars, "node.offsetWidth")
    assert after / before == pytest.approx(2.5, rel=0.1)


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
