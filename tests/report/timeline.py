"""The page's timeline as a reader sees it, and runs that several tests draw or export."""
import os
import urllib.parse

import pytest

from openmp.teams import BARRIER, begin
from otf2out.journals import convert, ticks
from report.sampled_story import SampledStory
from report.story import MS

LANES, OVERVIEW, PREDICTED = (f"#timeline .{name}" for name in ("lanes", "overview", "predicted"))
GUTTER, MARGIN, RULER = 78, 8, 24

only_at_length = pytest.mark.skipif(not os.environ.get("LONG_TESTS"),
                                    reason="only with LONG_TESTS=1: browsers are slow")

# The names of the CSS variables that have the colours of a rectangle's pixels, row by row.
COLOURS = """((selector, ...rectangle) => {
    const names = new Map([[colour("paper"), "paper"], [colour("ink"), "ink"]]);
    for (const {dataset} of document.querySelectorAll(".key"))
        names.set(colour(dataset.colour), dataset.colour);
    const {data} = document.querySelector(selector).getContext("2d").getImageData(...rectangle);
    const hex = byte => byte.toString(16).padStart(2, 0);
    return Array.from({length: data.length / 4}, (_, at) =>
        names.get("#" + [...data.slice(4 * at, 4 * at + 3)].map(hex).join("")));
})"""


class Timeline:
    """A spot is a share of the plot's width, and pixels below the ruler."""

    def __init__(self, page, canvas=LANES):
        self.page, self.canvas = page, canvas
        self.width = page.box(canvas)["width"] - GUTTER - MARGIN
        self.top = 0 if canvas == OVERVIEW else RULER

    def point(self, share, y):
        return self.page.point(self.canvas, GUTTER + share * self.width, self.top + y)

    def tip(self, share, y):
        return self.page.hover(self.point(share, y)).split("\n")

    def colours(self, share, y, width=1, height=1):
        rectangle = round(GUTTER + share * self.width), self.top + y, width, height
        return self.page.value(f"{COLOURS}({self.canvas!r}, ...{list(rectangle)})")

    def colour(self, share, y):
        return self.colours(share, y)[0]

    def address(self):
        return dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(self.page.address()).fragment))

    def span_s(self):
        address = self.address()
        return float(address["from"]), float(address["to"])

    def show(self, from_s, to_s, **more):
        fragment = urllib.parse.urlencode({"from": from_s, "to": to_s, **more})
        self.page.go(self.page.address().split("#")[0] + "#" + fragment)

    def press(self, name):
        self.page.click(f"#timeline button[name={name}]")

    def text(self, selector):
        return self.page.text(f"#timeline {selector}")


def sampled_steps(name="solve"):
    """From 10 ms on, each 200 ms: rank 1 solves for 100 ms, while rank 0 solves for 50 and waits.
    Then rank 0 packs for 40 ms and is blocked for 60, while rank 1 waits."""
    story = SampledStory(2)
    for _ in range(2):
        with story.phase("step"):
            with story.phase(f"{name} phase"):
                story.all_run(f"{name}:12", lambda rank: 50 * MS * (1 + rank))
                story.collective()
            story.run(0, "pack:40", 40 * MS)
            story.block(0, "dump:50 lib.write", 60 * MS)
            story.collective("MPI_Barrier", 31)
    return story


def uneven_team(build, directory):
    """A region in which thread 0 works for 10 ms and thread 1 for 40, and then 10 ms alone."""
    journal = begin()
    master = journal.thread().timed("omp_fork", 2, at=1000)
    end = ticks(40 * MS)
    for number in range(2):
        thread = journal.thread(number).timed("omp_team_begin", 2, 2, number, 0, 12, at=1000)
        thread.timed("omp_enter", BARRIER, 0, at=ticks((10 + 30 * number) * MS))
        thread.timed("omp_team_end", at=end)
    master.timed("omp_leave", at=end).call("MPI_Finalize", ticks(50 * MS), ticks(50 * MS))
    convert(build, directory, journal.end())
    return directory
