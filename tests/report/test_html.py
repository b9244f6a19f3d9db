"""The page, as a file and in browsers. test_timeline.py has its timeline."""
import html.parser
import json
import re

import pytest

from report.story import MS, Story, steps

pytestmark = pytest.mark.lengthy

MARKUP = "</script><img src=x onerror=alert(1)><!--\"'&amp;{{script}}"


def data_of(page, picture):
    return json.loads(re.search(rf"<figure id={picture}><script[^>]*>(.*?)</script>", page)[1])


def test_reading_the_page(browse, trace):
    page = browse(trace(steps(0.5, function=MARKUP)))
    assert page.text("h2") == "Findings" and "Trust the corrected" in page.text(".verdict.doubtful")
    page.click("[data-key=call_sites] th:nth-child(3)")
    page.click("[data-key=call_sites] th:nth-child(3)")
    assert page.texts("[data-key=call_sites] td:first-child") == [
        f"MPI_{call} {MARKUP}" for call in ("Allreduce app.c:30", "Send app.c:10", "Recv app.c:20")]
    assert page.hover(page.point("#matrix canvas", 110, 60)) == (
        "rank 0 to rank 1\n400 KiB in 100 transfers")
    waiting = page.hover(page.point("#waiting canvas", 210, 60))
    assert waiting.startswith("rank 1\n") and waiting.endswith("waited for 100 ms")
    assert page.value("document.images.length") == 0


def test_many_ranks_are_grouped_in_the_charts(browse, stats, trace):
    story = Story(300)
    story.all_work(lambda rank: MS * (1 + (rank == 299)))
    story.shift()
    story.collective()
    path = trace(story)
    assert sum(data_of(stats.output("-f", "html", path), "matrix")["values"][::2]) == 300 * 4096
    assert " ".join(browse(path).texts("figcaption")).count("sums 3 neighbouring ranks") == 2


def test_long_tables_fold_and_wide_ones_wrap(browse, trace):
    story = Story(2, function="a_long_name_" * 8)
    for line in range(100, 140):
        story.work(1, MS)
        story.receive(story.send(1, 0, line=line), line=line + 100)
    page = browse(trace(story))
    rows, button = "[data-key=call_sites] tbody tr", "[data-key=call_sites] + button"
    assert sum(page.each(rows, "node.offsetHeight > 0")) == 12
    assert page.text(button) == "Show 68 more rows"
    page.click(button)
    assert sum(page.each(rows, "node.offsetHeight > 0")) == 80
    assert not any(page.each(".table", "node.scrollWidth > node.clientWidth"))
    assert page.texts("nav a")[-2:] == ["Flush skew", "Communicators"]
    assert "Critical path by rank" not in page.texts("nav a")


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
