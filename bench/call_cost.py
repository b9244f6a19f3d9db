"""What a traced call costs, beside an untraced one, the floor and other tracers."""
from __future__ import annotations

import re
import shutil
import subprocess
from functools import partial
from typing import Callable

from harness import (Bench, Figures, Series, differences, median, print_table, ratio, spread,
                     verdict)
from own_cost import python_command

# Kernel: iterations, for several rounds of the flusher.
KERNELS = {"null": 20000000, "pingpong": 2000000, "halo": 2000000, "allreduce": 2000000}
FLOOR_TARGETS = {"null": 2, "pingpong": 1.5, "halo": 2, "allreduce": 1.5}
MOST_PRINTED = 8000000  # iterations that otf2-print is asked to list


def variants_of(bench: Bench, kernel: str) -> dict[str, Callable[[], Figures]]:
    command = [str(bench.compile("callcost.c")), kernel, str(KERNELS[kernel])]
    variants: dict[str, Callable[[], Figures]] = {
        "untraced": partial(bench.run, command),
        "floor": partial(bench.run, command, [bench.compile("floor.c", shared=True)]),
        "trace": partial(bench.run, command, [bench.library]),
        "profile": partial(bench.run, command, [bench.library],
                           environment={"MPITRACE_MODE": "profile"})}
    if shutil.which("eztrace"):
        variants["EZTrace"] = partial(bench.run, ["eztrace", "-t", bench.flavour, *command])
    for peer in bench.peers:
        variants[peer.name] = partial(bench.run, command, [peer])
    return variants


def added_ns(results: dict[str, Series]) -> Figures:
    return {name: median(differences(series["ns_per_call"], results["untraced"]["ns_per_call"]))
            for name, series in results.items()}


def ratios(kernel: str, results: dict[str, Series], added: Figures) -> list[list[str]]:
    rows = [[f"{kernel}: trace / floor",
             verdict(ratio(added["trace"], added["floor"]), FLOOR_TARGETS[kernel])]]
    if kernel == "null":
        rows += [["null: profile / floor", verdict(ratio(added["profile"], added["floor"]), 1.5)]]
    if "EZTrace" in results:
        whole = median(results["trace"]["process_s"]) / median(results["EZTrace"]["process_s"])
        rows += [[f"{kernel}: trace / EZTrace",
                  verdict(ratio(added["trace"], added["EZTrace"]), 0.1)],
                 [f"{kernel}: whole process / EZTrace's", verdict(whole, 1)]]
    return rows


def run(bench: Bench) -> None:
    rows = [["kernel", "variant", "ns per call", "added", "whole process, s"]]
    targets = [] if shutil.which("eztrace") else [["EZTrace", "skipped: it is not installed"]]
    for kernel in KERNELS:
        results = bench.interleave(variants_of(bench, kernel))
        added = added_ns(results)
        rows += [[kernel, name, spread(series["ns_per_call"]), f"{added[name]:.0f}",
                  spread(series["process_s"], 2)] for name, series in results.items()]
        targets += ratios(kernel, results, added)
    print_table("Cost per call: median (least-most)", rows)
    print_table("Ratios of the time added", targets)


def run_python(bench: Bench) -> None:
    iterations, program = 300000, python_command(bench)
    if not program:
        print("\nA call from Python: skipped: mpi4py is not installed for this MPI")
        return
    command = [*program, str(iterations), "0"]
    preloads = {"untraced": [], "floor": [bench.compile("floor.c", shared=True)],
                "trace": [bench.library]}
    results = bench.interleave({name: partial(bench.run, command, preload)
                                for name, preload in preloads.items()})
    for series in results.values():
        series["ns_per_call"] = [1e9 * run_s / (2 * iterations) for run_s in series["run_s"]]
    added = added_ns(results)
    # mpi4py may ask MPI about the datatype first, which is a traced call of its own.
    calls = sum(row["calls"] for row in bench.stats()["routines"]) / (2 * 2 * iterations)
    print_table("A send or receive from Python, with its line", [
        ["untraced, ns", "the floor adds", "a trace adds", "MPI calls in it", "added to each"],
        [spread(results["untraced"]["ns_per_call"]), f"{added['floor']:.0f}",
         verdict(added["trace"], 200), f"{calls:.2g}", f"{added['trace'] / calls:.0f}"]])


def flusher_pauses_us(bench: Bench) -> list[float]:
    """Read with otf2-print, so that the figure does not rest on our own analyzer."""
    anchor = bench.directory / "trace.otf2"
    definitions = subprocess.run(["otf2-print", "-G", anchor], capture_output=True, text=True)
    ticks_per_s = int(re.findall(r"Ticks per Seconds: (\d+)", definitions.stdout)[0])
    with subprocess.Popen(["otf2-print", anchor], stdout=subprocess.PIPE) as events:
        flushes = subprocess.run(["grep", "-A1", "^BUFFER_FLUSH"], stdin=events.stdout,
                                 capture_output=True, text=True).stdout
    return sorted((int(stop) - int(start)) / ticks_per_s * 1e6 for start, stop in re.findall(
        r"(\d+) +Stop Time: (\d+)\n.*pause_cause[^;]*; UINT8; 3\)", flushes))


def run_journal(bench: Bench) -> None:
    rows = [["kernel", "journal bytes per call", "flusher's pauses", "99% are under, us",
             "stalls over 200 us that the program sees", "untraced"]]
    for kernel, iterations in KERNELS.items():
        command = [str(bench.compile("callcost.c")), kernel, str(min(iterations, MOST_PRINTED))]
        untraced = bench.run(command)
        traced = bench.run(command, [bench.library], environment={"MPITRACE_KEEP_JOURNAL": "on"})
        calls = sum(row["calls"] for row in bench.stats()["routines"])
        pauses = flusher_pauses_us(bench)
        rows.append([kernel, verdict(sum(bench.journal_bytes()) / calls, 16), str(len(pauses)),
                     verdict(pauses[len(pauses) * 99 // 100], 150) if pauses else "-",
                     f"{traced['stalls']:.0f}", f"{untraced['stalls']:.0f}"])
    print_table("The journal and the flusher", rows)
