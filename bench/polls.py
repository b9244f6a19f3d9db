"""What an empty poll costs, and how right the time in polls is when few of them are timed."""
from __future__ import annotations

from functools import partial

from call_cost import added_ns
from harness import Bench, Figures, median, print_table, ratio, spread, verdict

KERNELS = {"poll": "nothing", "poll_steady": "steady work", "poll_varied": "irregular work"}
POLLS = 1000000


def traced(bench: Bench, command: list[str], polls: str) -> Figures:
    figures = bench.run(command, [bench.library], environment={"MPITRACE_POLLS": polls})
    (time_s,) = [row["time_s"] for row in bench.stats()["corrected"]["routines"]
                 if row["name"] == "MPI_Testany"]
    return {**figures, "inside_ns": 1e9 * time_s / POLLS / 2}


def run(bench: Bench) -> None:
    rows = [["between the polls", "added, ns", "/ floor", "inside a poll, ns", "if all are timed",
             "difference, % of the loop"]]
    for kernel, between in KERNELS.items():
        command = [str(bench.compile("callcost.c")), kernel, str(POLLS)]
        results = bench.interleave({
            "untraced": partial(bench.run, command),
            "floor": partial(bench.run, command, [bench.compile("floor.c", shared=True)]),
            "merge": partial(traced, bench, command, "merge"),
            "keep": partial(traced, bench, command, "keep")})
        added = added_ns(results)
        merged, kept = results["merge"]["inside_ns"], results["keep"]["inside_ns"]
        error = abs(median(merged) - median(kept)) / median(results["untraced"]["ns_per_call"])
        rows.append([between, f"{added['merge']:.1f}",
                     f"{ratio(added['merge'], added['floor']):.2g}", spread(merged, 1),
                     spread(kept, 1), verdict(100 * error, 2)])
    print_table("Empty polls, in runs of 1,024", rows)
