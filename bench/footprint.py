"""What the tracer adds to MPI_Init and MPI_Finalize, and to a long run's memory."""
from __future__ import annotations

import math
from functools import partial

from harness import Bench, median, print_table, spread, verdict

RANKS = 2, 4, 16, 64


def run_ends(bench: Bench) -> None:
    command = [str(bench.compile("callcost.c")), "null", "0"]
    ends = bench.compile("ends.c", shared=True)
    rows = [["ranks", "untraced, ms", "traced, ms", "added, ms", "added per rank sharing a CPU"]]
    for ranks in RANKS:
        results = bench.interleave({
            "untraced": partial(bench.run, command, [ends], ranks),
            "traced": partial(bench.run, command, [ends, bench.library], ranks)})
        untraced, traced = ([1e3 * (init + finalize) for init, finalize
                             in zip(series["init_s"], series["finalize_s"])]
                            for series in results.values())
        added = median(traced) - median(untraced)
        rows.append([str(ranks), spread(untraced), spread(traced),
                     verdict(added, 50) if ranks == 2 else f"{added:.0f}",
                     f"{added / max(1, ranks / bench.cpus):.0f}"])
    print_table("MPI_Init plus MPI_Finalize of an empty program", rows)


def run_scaling(bench: Bench) -> None:
    command = [str(bench.compile("callcost.c")), "null", "0"]
    counter = bench.compile("messages.c", shared=True)
    rows = [["ranks", "most on a rank", "times that on 2 ranks", "bytes: median rank", "rank 0"]]
    most: dict[int, float] = {}
    for ranks in RANKS:
        figures = bench.run(command, [counter, bench.library], ranks)
        operations, moved = ([figures[f"{name}{rank}"] for rank in range(ranks)]
                             for name in ("operations", "bytes"))
        most[ranks] = max(operations)
        rows.append([str(ranks), f"{most[ranks]:.0f}",
                     verdict(most[ranks] / most[2], math.log2(ranks)) if ranks > 2 else "",
                     f"{median(moved):.0f}", f"{moved[0]:.0f}"])
    print_table("The tracer's own messages and collectives, against log2(ranks)", rows)


def run_memory(bench: Bench) -> None:
    program, ends = bench.compile("callcost.c"), bench.compile("ends.c", shared=True)
    rows = [["calls", "tracer", "most memory before MPI_Finalize, MB", "and after, MB",
             "added, MB"]]
    peaks = []
    for calls, traced in ((100, False), (100, True), (2000000, True), (200000000, True)):
        preload = [bench.library] if traced else []
        figures = bench.run([program, "null", str(calls)], [ends, *preload], ranks=1,
                            environment={"MPITRACE_CONVERT": "finalize"})
        peaks.append(figures["peak_mb"])
        added = peaks[-1] - peaks[0]
        rows.append([f"{calls:,}", "on" if preload else "none", f"{figures['running_mb']:.1f}",
                     f"{peaks[-1]:.1f}",
                     verdict(added, 16) if traced and calls == 100 else f"{added:.1f}"])
    print_table("Memory of one rank with the default buffer of 64M", rows)
