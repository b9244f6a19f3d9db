"""The size and speed of the HTML page for large traces, and the time of the Perfetto export."""
from __future__ import annotations

import contextlib
import shutil
from functools import partial
from pathlib import Path

from analyzer_speed import generate, quotients, timed
from harness import Bench, Figures, median, print_table, spread, verdict
from support.tab import Tab
from support.webdriver import Unavailable, start_browser

# The last has as many rows as a timeline can have, and single calls on each.
RANKS_AND_EVENTS = [(16, 100_000_000), (10_000, 2_200_000), (256, 5_000_000)]
FRAMES = 30

# The page pans by a step in every frame, to and fro.
PAN = """(async frames => {
    const plot = document.querySelector("#timeline .lanes"), started = performance.now();
    for (let frame = 0; frame < frames; frame++) {
        const key = frame & 2 ? "ArrowLeft" : "ArrowRight";
        plot.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
        await new Promise(requestAnimationFrame);
    }
    return (performance.now() - started) / frames;
})"""


def visit(tab: Tab, page: Path) -> Figures:
    """The frame's time is the worst of four scales, from nearly the whole run to single calls."""
    figures = {"open_s": tab.open(page).value("performance.now()") / 1000, "frame_ms": 0}
    tab.click("#timeline .lanes")
    for zooms in 1, 2, 3, 4:
        tab.press(*"+" * zooms)
        figures["frame_ms"] = max(figures["frame_ms"], tab.value(f"{PAN}({FRAMES})"))
    if tab.browser.errors:
        raise SystemExit(f"{page} failed in {tab.browser.name}: {tab.browser.errors}")
    return figures


def run(bench: Bench) -> None:
    rows = [["generated halo", "written in, s", "MB", "browser", "opens in, s", "ms a frame"]]
    page = bench.scratch / "page.html"
    with contextlib.ExitStack() as browsers:
        try:
            tabs = [Tab(browsers.enter_context(start_browser(name, bench.scratch / name)))
                    for name in ("chromium", "firefox")]
        except Unavailable as reason:
            print(f"\nThe HTML page: skipped: {reason}")
            return
        for ranks, events in RANKS_AND_EVENTS:
            folder = generate(bench, "halo", ranks, events)
            written = timed(bench.build / "mpitrace-stats", "-o", page, folder)
            shutil.rmtree(folder)
            results = bench.interleave(
                {tab.browser.name: partial(visit, tab, page) for tab in tabs},
                min(bench.repeats, 3))
            rows += [[f"{ranks:,} ranks, {events:,} events", f"{written['wall_s']:.1f}",
                      verdict(page.stat().st_size / 1e6, 15), name,
                      verdict(median(series["open_s"]), 2), verdict(median(series["frame_ms"]), 33)]
                     for name, series in results.items()]
    print_table("The HTML page, without a GPU", rows)


def run_perfetto(bench: Bench) -> None:
    bench.run([bench.compile("callcost.c"), "pingpong", "1000000"], [bench.library])
    stats, export = bench.build / "mpitrace-stats", bench.scratch / "trace.json.gz"
    results = bench.interleave({
        "default report": partial(timed, stats, bench.directory),
        "Perfetto export": partial(timed, stats, "-o", export, bench.directory)})
    reporting, exporting = (series["wall_s"] for series in results.values())
    ratios = quotients(exporting, reporting)
    print_table(f"A real ping-pong of {bench.stats()['run']['events']:,} events, exported as "
                f"{export.stat().st_size / 1e6:.0f} MB", [
                    ["", "seconds", "CPU seconds"],
                    *([name, spread(series["wall_s"], 2), spread(series["cpu_s"], 2)]
                      for name, series in results.items()),
                    ["ratio, round by round", spread(ratios, 2), verdict(median(ratios), 4)]])
