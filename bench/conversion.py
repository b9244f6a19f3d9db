"""What a job pays for its archive, beside libotf2's own time for the same events, and EZTrace."""
from __future__ import annotations

import shutil
from functools import partial
from typing import Callable

from harness import Bench, Figures, Series, median, print_table, ratio, verdict

CALLS = 2400000  # of a rank
KERNELS = {"null": 1, "pingpong": 2, "halo": 3, "allreduce": 1}  # calls in an iteration
ROUNDS = 3
LIVE_CALLS = 64000000  # some seconds' worth, since a live conversion is a second behind


def traced(bench: Bench, kernel: str, iterations: int, ranks: int = 2,
           convert: str = "auto") -> Figures:
    figures = bench.run([bench.compile("callcost.c"), kernel, str(iterations)],
                        [bench.compile("ends.c", shared=True), bench.library], ranks,
                        {"MPITRACE_CONVERT": convert})
    return {**figures, "bytes": (bench.directory / "trace/0.evt").stat().st_size}


def floor(bench: Bench, kernel: str, iterations: int, substrate: str) -> Figures:
    figures = bench.run([bench.build / "bench/otf2/floor", kernel, str(iterations),
                         substrate])
    return {**figures, "bytes": sum(path.stat().st_size
                                    for path in bench.work.glob("floor-0/trace/*.evt"))}


def variants_of(bench: Bench, kernel: str) -> dict[str, Callable[[], Figures]]:
    iterations = CALLS // KERNELS[kernel]
    command = [str(bench.compile("callcost.c")), kernel, str(iterations)]
    variants: dict[str, Callable[[], Figures]] = {
        "trace": partial(traced, bench, kernel, iterations),
        "floor": partial(floor, bench, kernel, iterations, "posix"),
        "encoding": partial(floor, bench, kernel, iterations, "none")}
    if shutil.which("eztrace"):
        variants["untraced"] = partial(bench.run, command)
        variants["EZTrace"] = partial(bench.run, ["eztrace", "-t", bench.flavour, *command])
    return variants


def beside_eztrace(results: dict[str, Series]) -> str:
    if "EZTrace" not in results:
        return "skipped: it is not installed"
    untraced, ours, theirs = (median(results[name]["process_s"])
                              for name in ("untraced", "trace", "EZTrace"))
    return verdict(ratio(ours - untraced, theirs - untraced), 0.25)


def run_live(bench: Bench, fixed_s: float) -> None:
    if bench.cpus < 2:
        print("\nConversion with an idle core: skipped: there is one CPU")
        return
    rows = [["converted", "MPI_Finalize, s", "ns per call", "a call in the run, ns"]]
    for convert in "finalize", "auto":
        figures = traced(bench, "null", LIVE_CALLS, 1, convert)
        rows.append([convert, f"{figures['finalize_s']:.2f}",
                     f"{1e9 * (figures['finalize_s'] - fixed_s) / LIVE_CALLS:.0f}",
                     f"{figures['ns_per_call']:.0f}"])
    print_table("One rank of `null` with an idle core beside it", rows)


def run(bench: Bench) -> None:
    rounds = min(bench.repeats, ROUNDS)
    fixed_s = median([traced(bench, "null", 0)["finalize_s"] for _ in range(rounds)])
    rows = [["kernel", "conversion", "libotf2 alone", "without writing", "conversion / libotf2",
             "bytes: ours", "floor's", "added to the process / EZTrace's"]]
    for kernel in KERNELS:
        results = bench.interleave(variants_of(bench, kernel), rounds)
        ours_ns = 1e9 * (median(results["trace"]["finalize_s"]) - fixed_s) / CALLS
        floor_ns, encoding_ns = (1e9 * median(results[name]["writing_s"]) / CALLS
                                 for name in ("floor", "encoding"))
        rows.append([kernel, verdict(ours_ns, 60), f"{floor_ns:.0f}", f"{encoding_ns:.0f}",
                     f"{ratio(ours_ns, floor_ns):.2f}",
                     *(f"{median(results[name]['bytes']) / CALLS:.1f}"
                       for name in ("trace", "floor")), beside_eztrace(results)])
    print_table("Conversion in MPI_Finalize, in ns and bytes per call", rows)
    run_live(bench, fixed_s)
