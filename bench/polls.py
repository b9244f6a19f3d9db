"""What an empty poll costs, and how right the time of a run of polls is when few are timed."""
from __future__ import annotations

from functools import partial

from call_cost import added_ns
from harness import Bench, Figures, median, print_table, ratio, spread, verdict

KERNELS = {"poll": "nothing", "poll_steady": "steady work", "poll_varied": "irregular work"}
POLLS = 10000000


def traced(bench: Bench, command: list[str]) -> Figures:
    figures = bench.run(command, [bench.library])
    corrected = bench.stats()["corrected"]
    (time_s,) = [row["time_s"] for row in corrected["routines"] if row["name"] == "MPI_Testany"]
    return {**figures, "inside_ns": 1e9 * time_s / POLLS / 2,
            "corrected_ns": 1e9 * corrected["run"]["wall_s"] / POLLS}


def run(bench: Bench) -> None:
    rows = [["between the polls", "untraced, ns", "added", "/ floor", "corrected", "error, %",
             "of it inside the poll"]]
    for kernel, between in KERNELS.items():
        command = [str(bench.compile("callcost.c")), kernel, str(POLLS)]
        results = bench.interleave({
            "untraced": partial(bench.run, command),
            "floor": partial(bench.run, command, [bench.compile("floor.c", shared=True)]),
            "trace": partial(traced, bench, command)})
        added = added_ns(results)
        untraced, corrected = results["untraced"]["ns_per_call"], results["trace"]["corrected_ns"]
        rows.append([between, spread(untraced, 1), f"{added['trace']:.1f}",
                     f"{ratio(added['trace'], added['floor']):.2g}", spread(corrected, 1),
                     verdict(100 * abs(median(corrected) / median(untraced) - 1), 2),
                     spread(results["trace"]["inside_ns"], 1)])
    print_table("Empty polls, in runs of 1,024", rows)
