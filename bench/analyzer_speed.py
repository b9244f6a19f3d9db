"""The analyzer's speed beside libotf2's decoding, how it grows, and what limits it works under."""
from __future__ import annotations

import os
import resource
import shutil
import subprocess
import time
from functools import partial
from pathlib import Path

from harness import Bench, Figures, median, print_table, spread, verdict

EVENTS_PER_STEP = {"pingpong": 6, "halo": 22}  # of one rank
GROWTH_TITLES = ["ten times the", "before, s", "after, s", "ratio", "of CPU time"]
SHORT_RUNS = 5  # for each repeat: a second of noise can double one


def timed(*command: str | Path, limit: str = "") -> Figures:
    prefix = ["sh", "-c", f'ulimit {limit} && exec "$@"', "sh"] if limit else []
    started = time.monotonic()
    with subprocess.Popen([*prefix, *command], stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True) as process:
        complaint = process.stderr.read() if process.stderr else ""
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise SystemExit(f"{command[0]} failed:\n{complaint}")
    return {"wall_s": time.monotonic() - started, "cpu_s": usage.ru_utime + usage.ru_stime,
            "peak_gb": usage.ru_maxrss * 1024 / 1e9}


def quotients(values: list[float], baseline: list[float]) -> list[float]:
    """Round by round."""
    return [value / base for value, base in zip(values, baseline)]


def generate_steps(bench: Bench, pattern: str, ranks: int, steps: int) -> Path:
    folder = bench.scratch / f"{pattern}-{ranks}-{steps}"
    subprocess.run([bench.build / "bench/analyzer/generate", folder, pattern, str(ranks),
                    str(steps)], check=True)
    return folder


def generate(bench: Bench, pattern: str, ranks: int, events: int) -> Path:
    return generate_steps(bench, pattern, ranks, -(-events // (ranks * EVENTS_PER_STEP[pattern])))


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


def growth_of(bench: Bench, pattern: str, ranks: int, more_ranks: int, target: float,
              rounds: int, limit: str = "") -> tuple[list[str], float]:
    """From 2.2 million events to ten times as many: a row of figures, and the peak memory."""
    folders = [generate(bench, pattern, ranks, 2_200_000),
               generate(bench, pattern, more_ranks, 22_000_000)]
    stats = bench.build / "mpitrace-stats"
    before, after = bench.interleave({folder.name: partial(timed, stats, folder)
                                      for folder in folders}, rounds).values()
    wall, cpu = (median(quotients(after[key], before[key])) for key in ("wall_s", "cpu_s"))
    row = [f"{'events' if ranks == more_ranks else 'ranks'} ({pattern}, {ranks:,} ranks, 2.2 "
           "million events)", spread(before["wall_s"], 2), spread(after["wall_s"], 2),
           verdict(wall, target), f"{cpu:.1f}"]
    if limit:
        row.append(f"{timed(stats, folders[1], limit=limit)['wall_s']:.2f}")
    for folder in folders:
        shutil.rmtree(folder)
    return row, max(after["peak_gb"])


def run_growth(bench: Bench) -> None:
    rounds = 3 * bench.repeats
    print_table("The analyzer's growth", [
        GROWTH_TITLES, growth_of(bench, "pingpong", 2, 2, 11, rounds)[0],
        growth_of(bench, "halo", 1000, 10000, 10.5, rounds)[0]])


def run_ranks(bench: Bench) -> None:
    row, peak_gb = growth_of(bench, "halo", 10000, 100000, 10.5, bench.repeats, "-d 976562")
    print_table("The analyzer on 100,000 ranks", [
        [*GROWTH_TITLES, "limited to 1 GB, s", "unlimited peak, GB"], [*row, verdict(peak_gb, 1)]])


def beside_decoding(bench: Bench, shapes: list[tuple[str, str, int, int]], rounds: int) -> None:
    rows = [["generated trace", "otf2-print --silent, s", "mpitrace-stats, s", "ratio", "peak, GB"]]
    all_files = f"-n {resource.getrlimit(resource.RLIMIT_NOFILE)[1]}"  # otf2-print opens them all
    for title, pattern, ranks, steps in shapes:
        folder = generate_steps(bench, pattern, ranks, steps)
        # otf2-print takes quadratic time over the definitions: many minutes for a million sites.
        decoded = generate_steps(bench, "pingpong", ranks, steps) if pattern == "sites" else folder
        decoding, analysing = bench.interleave({
            "decoding": partial(timed, "otf2-print", "--silent", decoded / "trace.otf2",
                                limit=all_files),
            "analysing": partial(timed, bench.build / "mpitrace-stats", folder)}, rounds).values()
        rows.append([title, spread(decoding["wall_s"], 2), spread(analysing["wall_s"], 2),
                     verdict(median(quotients(analysing["wall_s"], decoding["wall_s"])), 3),
                     f"{max(analysing['peak_gb']):.1f}"])
        for path in {folder, decoded}:
            shutil.rmtree(path)
    print_table("The analyzer on awkward shapes", rows)


def run_shapes(bench: Bench) -> None:
    beside_decoding(bench, [("MPI_Alltoall among 4,096 ranks", "alltoall", 4096, 500),
                            ("one master with 10,000 workers", "master", 10001, 100),
                            ("100,000 communicators", "comms", 8, 100000),
                            ("a million call sites (decoded without them)", "sites", 2, 500000)],
                    min(bench.repeats, 3))


def run_pairs(bench: Bench) -> None:
    beside_decoding(bench, [("all to all by MPI_Isend, 4,096 ranks", "transpose", 4096, 1)], 1)


def run_shifts(bench: Bench) -> None:
    beside_decoding(bench, [("all to all by MPI_Sendrecv, 4,096 ranks", "shifts", 4096, 1)], 1)


def run_team(bench: Bench) -> None:
    stats, folder = bench.build / "mpitrace-stats", generate_steps(bench, "pipeline", 4, 2_500_000)
    reports = [bench.scratch / "threads.txt", bench.scratch / "processes.txt"]
    threads, processes = bench.interleave({
        "threads": partial(timed, stats, "--threads", "2", "-o", reports[0], folder),
        "processes": partial(bench.run, [stats, "-o", reports[1], folder],
                             environment={"MPITRACE_SHARE": "on"})}).values()
    if reports[0].read_text() != reports[1].read_text():
        raise SystemExit("processes and threads give different reports")
    shutil.rmtree(folder)
    print_table("A pipeline of 4 ranks and 45 million events, in seconds", [
        ["2 threads", spread(threads["wall_s"], 2)],
        ["2 processes, with mpirun's start", spread(processes["process_s"], 2)],
        ["ratio, round by round",
         verdict(median(quotients(processes["process_s"], threads["wall_s"])), 1.33)]])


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
