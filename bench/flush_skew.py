"""A slow disk: how little background flushing disturbs, and how good the correction is."""
from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import applications
from harness import Bench, Figures, median, print_table, spread, verdict

SLOWDOWN = 7.5  # the middle of "5 to 10 times longer"


def on_slow_disk(bench: Bench, mb_per_s: float) -> tuple[list[Path], dict[str, str]]:
    shims = [bench.compile("ends.c", shared=True), bench.library,
             bench.compile("tests/programs/preload/slowdisk.c", shared=True)]
    return shims, {"SLOWDISK_DIR": str(bench.directory), "SLOWDISK_MBPS": str(mb_per_s)}


def run_background(bench: Bench) -> None:
    command, ends = [bench.compile("steps.c")], bench.compile("ends.c", shared=True)
    shims, disk = on_slow_disk(bench, 20)
    results = bench.interleave({"untraced": partial(bench.run, command, [ends]), **{
        flush: partial(bench.run, command, shims, environment={
            **disk, "MPITRACE_BUFFER": "4M", "MPITRACE_FLUSH": flush})
        for flush in ("async", "sync")}})
    untraced = median(results["untraced"]["wall_s0"])
    rows = [["flushing", "loop, s", "slower by, %", "MPI_Finalize, s"]]
    for name, series in results.items():
        slower = 100 * (median(series["wall_s0"]) / untraced - 1)
        rows.append([name, spread(series["wall_s0"], 3),
                     verdict(slower, 5) if name == "async" else f"{slower:.1f}",
                     spread(series["finalize_s"], 2)])
    print_table("steps.c on a 20 MB/s disk with a buffer of 4M", rows)


@dataclass
class Case:
    name: str
    command: list[str]
    routine: str  # "MPI" for all of them
    ranks: list[int]
    flush: str = "sync"
    buffer: str = "1M"
    inputs: dict[str, str] = field(default_factory=dict)


def figures_of(case: Case, report: Any, prefix: str) -> Figures:
    figures = {prefix + "run_s": report["run"]["wall_s"]}
    for rank in case.ranks:
        figures[f"{prefix}{case.routine}{rank}"] = sum(
            row["by_rank"][rank] for row in report["routines"] if row["name"] == case.routine
            or case.routine == "MPI" and row["name"] not in ("MPI_Init", "MPI_Finalize"))
    return figures


def undisturbed(bench: Bench, case: Case) -> Figures:
    if case.routine != "MPI":
        return bench.run(case.command, [bench.compile("ends.c", shared=True)])
    # An unmodified application cannot time its own calls. A profile writes nothing while it runs.
    bench.run(case.command, [bench.library], inputs=case.inputs,
              environment={"MPITRACE_MODE": "profile"})
    return figures_of(case, bench.stats(), "")


def disturbed(bench: Bench, case: Case, mb_per_s: float) -> Figures:
    shims, disk = on_slow_disk(bench, mb_per_s)
    bench.run(case.command, shims, inputs=case.inputs, environment={
        **disk, "MPITRACE_BUFFER": case.buffer, "MPITRACE_FLUSH": case.flush,
        "MPITRACE_CONVERT": "later"})
    bench.recover()
    report = bench.stats()
    blamed = report["corrected"]["waits"]["late_sender"]["caused_by_rank"]
    return {**figures_of(case, report, "measured "), "late": blamed.index(max(blamed)),
            **figures_of(case, report["corrected"], "corrected ")}


def disk_speed_for(bench: Bench, case: Case) -> float:
    run_s = bench.run(case.command, [bench.compile("ends.c", shared=True), bench.library],
                      inputs=case.inputs, environment={"MPITRACE_CONVERT": "later"})["run_s"]
    # A first guess: ranks may or may not pause at the same time, so try it.
    guess = sum(bench.journal_bytes()) / 1e6 / (SLOWDOWN * run_s)
    paused_s = disturbed(bench, case, guess)["measured run_s"] - run_s
    return guess * paused_s / ((SLOWDOWN - 1) * run_s)


def correct(bench: Bench, case: Case) -> None:
    mb_per_s = disk_speed_for(bench, case)
    truth, traced = bench.interleave({"untraced": partial(undisturbed, bench, case),
                                      "traced": partial(disturbed, bench, case, mb_per_s)}).values()
    run_s = median(truth["run_s"])
    rows = [["seconds", "untraced", "measured", "corrected", "error / untraced run time"]]
    labels = {"run_s": "run time",
              **{f"{case.routine}{rank}": f"rank {rank} in {case.routine}" for rank in case.ranks}}
    for key, label in labels.items():
        error = abs(median(traced["corrected " + key]) - median(truth[key])) / run_s
        rows.append([label, spread(truth[key], 3), spread(traced["measured " + key], 3),
                     spread(traced["corrected " + key], 3), verdict(error, 0.05)])
    print_table(f"{case.name}: {case.flush}, buffer {case.buffer}, {mb_per_s:.3f} MB/s, "
                f"{median(traced['measured run_s']) / run_s:.1f} times longer; "
                f"late sender named: rank {median(traced['late']):.0f}", rows)


def run_correction(bench: Bench) -> None:
    steps, large = str(bench.compile("steps.c")), str(bench.compile("large.c"))
    correct(bench, Case("steps.c", [steps, "50000"], "MPI_Recv", [0, 1]))
    correct(bench, Case("steps.c", [steps, "50000"], "MPI_Recv", [0, 1], flush="async"))
    correct(bench, Case("1 MB blocking sends", [large, "send"], "MPI_Send", [0]))
    correct(bench, Case("1 MB halo exchange", [large, "halo"], "MPI_Wait", [0, 1]))
    lammps = applications.lammps(bench, 1000)
    if lammps:
        correct(bench, Case("LAMMPS melt", lammps.command, "MPI", [0, 1], buffer="64K",
                            inputs=lammps.inputs))
    else:
        print("\nLAMMPS melt skipped: it is not installed for this MPI")
