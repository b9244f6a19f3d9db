"""The analyzer's speed beside libotf2's decoding, how it grows, and what limits it works under."""
from __future__ import annotations

import os
import shutil
import subprocess
import time
from functools import partial
from pathlib import Path

from harness import Bench, Figures, median, print_table, spread, verdict

EVENTS_PER_STEP = {"pingpong": 6, "halo": 22}  # of one rank
SHORT_RUNS = 5  # for each repeat: a second of noise can double one


def timed(*command: str | Path, limit: str = "") -> Figures:
    prefix = ["sh", "-c", f'ulimit {limit} && exec "$@"', "sh"] if limit else []
    before, started = os.times(), time.monotonic()
    subprocess.run([*prefix, *command], check=True, capture_output=True)
    after = os.times()
    return {"wall_s": time.monotonic() - started,
            "cpu_s": after.children_user + after.children_system
            - before.children_user - before.children_system}


def quotients(values: list[float], baseline: list[float]) -> list[float]:
    """Round by round."""
    return [value / base for value, base in zip(values, baseline)]


def generate(bench: Bench, pattern: str, ranks: int, events: int) -> Path:
    folder = bench.scratch / f"{pattern}-{ranks}-{events}"
    steps = -(-events // (ranks * EVENTS_PER_STEP[pattern]))
    subprocess.run([bench.build / "bench/analyzer/generate", folder, pattern, str(ranks),
                    str(steps)], check=True)
    return folder


def run(bench: Bench) -> None:
    bench.run([bench.compile("callcost.c"), "pingpong", "1000000"], [bench.library])
    results = bench.interleave({
        "otf2-print --silent": partial(timed, "otf2-print", "--silent",
                                       bench.directory / "trace.otf2"),
        "mpitrace-stats": partial(timed, bench.build / "mpitrace-stats", bench.directory)},
        bench.repeats * SHORT_RUNS)
    decoding, analysing = (series["wall_s"] for series in results.values())
    ratios = quotients(analysing, decoding)
    print_table(f"A real ping-pong of {bench.stats()['run']['events']:,} events", [
        ["", "seconds", "CPU seconds"],
        *([name, spread(series["wall_s"], 2), spread(series["cpu_s"], 2)]
          for name, series in results.items()),
        ["ratio, round by round", spread(ratios, 2), verdict(median(ratios), 1.5)]])


def run_growth(bench: Bench) -> None:
    rows = [["ten times the", "before, s", "after, s", "ratio", "of CPU time"]]
    for name, pattern, ranks, more_ranks in ("events", "pingpong", 2, 2), ("ranks", "halo", 1000,
                                                                           10000):
        folders = [generate(bench, pattern, ranks, 2_200_000),
                   generate(bench, pattern, more_ranks, 22_000_000)]
        before, after = bench.interleave({
            folder.name: partial(timed, bench.build / "mpitrace-stats", folder)
            for folder in folders}, bench.repeats * SHORT_RUNS).values()
        wall, cpu = (median(quotients(after[key], before[key])) for key in ("wall_s", "cpu_s"))
        rows.append([f"{name} ({pattern}, {ranks} ranks, 2.2 million events)",
                     spread(before["wall_s"], 2), spread(after["wall_s"], 2), verdict(wall, 11),
                     f"{cpu:.1f}"])
        for folder in folders:
            shutil.rmtree(folder)
    print_table("The analyzer's growth", rows)


def run_limits(bench: Bench) -> None:
    rows = [["generated trace, one run", "under ulimit", "seconds", "CPU seconds"]]
    for pattern, ranks, events, limit in (("pingpong", 2, 100_000_000, "-d 524288"),
                                          ("halo", 10000, 22_000_000, "-n 256")):
        folder = generate(bench, pattern, ranks, events)
        figures = timed(bench.build / "mpitrace-stats", folder, limit=limit)
        rows.append([f"{pattern}, {ranks:,} ranks, {events:,} events", limit,
                     f"{figures['wall_s']:.1f}", f"{figures['cpu_s']:.1f}"])
        shutil.rmtree(folder)
    print_table("The analyzer under limits", rows)
