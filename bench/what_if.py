"""How true --what-if is: predicts a change from a trace, then really makes it and runs untraced."""
from __future__ import annotations

import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from analyzer_speed import quotients, timed
from functions import SLAB
from harness import ROOT, Bench, Figures, median, print_table, spread, verdict

SOURCES = ROOT / "bench/programs/what_if"
PASSIVE = {"OMP_WAIT_POLICY": "passive", "KMP_BLOCKTIME": "0"}


@dataclass
class Program:
    name: str
    command: list[str]
    changes: dict[str, list[str]]  # each CHANGE, and the arguments that really make it
    ranks: int = 2
    environment: dict[str, str] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)


def shape(bench: Bench, name: str, changes: dict[str, str], ranks: int = 2) -> Program:
    program = bench.compile(f"bench/programs/what_if/{name}.c")
    return Program(name, [str(program)], {key: [real] for key, real in changes.items()}, ranks)


def hybrid(bench: Bench, ranks: int) -> Program | None:
    if not shutil.which("clang") or "#define HAVE_OMPT" not in (
            bench.build / "config.h").read_text():
        return None
    program = bench.scratch / "hybrid"
    subprocess.run([bench.mpicc, "-O2", "-g", "-D_GNU_SOURCE", "-fopenmp", SOURCES / "hybrid.c",
                    "-o", program], check=True,
                   env={**os.environ, "OMPI_CC": "clang", "MPICH_CC": "clang"})
    changes = {"faster:assemble=2": ["assemble=2"], "faster:kernel=2": ["kernel=2"]}
    if ranks > 1:
        return Program("hybrid 2x2", [str(program)],
                       {**changes, "latency:+5ms": ["latency_us=5000"]}, environment=PASSIVE)
    both_cpus = ",".join(map(str, os.sched_getaffinity(0)))
    return Program("hybrid 1x2", ["taskset", "-c", both_cpus, str(program)], changes, ranks=1,
                   environment={"OMP_PROC_BIND": "true", "OMP_PLACES": "threads"})


def lammps(bench: Bench) -> Program | None:
    if bench.flavour != "openmpi" or not shutil.which("lmp"):
        return None
    script = "variable even index 0\n" + re.sub(
        r"(?s)dump .*", 'if "${even}" then "balance 1.0 shift x 20 1.0"\nrun 200\n', SLAB)
    return Program("LAMMPS", ["lmp", "-in", "in.slab"], {"balance:all": ["-var", "even", "1"]},
                   inputs={"in.slab": script})


def programs(bench: Bench) -> dict[str, Program | None]:
    lines = (SOURCES / "collectives.c").read_text().splitlines()
    (barrier,) = [number for number, line in enumerate(lines, 1) if "MPI_Barrier(" in line]
    return {
        "halo": shape(bench, "halo", {
            "faster:interior=2": "interior=2", "balance:interior": "balanced=1",
            "latency:+200us": "latency_us=200"}),
        "pipeline": shape(bench, "pipeline", {
            "faster:produce=2": "produce=2", "faster:consume=2": "consume=2",
            "latency:+150us": "latency_us=150"}),
        "workers": shape(bench, "workers", {
            "faster:solve=2": "solve=2", "faster:rank:1=2": "rank1=2",
            "latency:+1ms": "latency_us=1000"}, ranks=4),
        "collectives": shape(bench, "collectives", {
            "faster:update=2": "update=2", f"without:collectives.c:{barrier}": "barrier=0",
            "latency:+10us": "latency_us=10"}),
        "hybrid 1x2": hybrid(bench, 1), "hybrid 2x2": hybrid(bench, 2), "LAMMPS": lammps(bench)}


def start(bench: Bench, program: Program, arguments: list[str], preload: Path) -> Figures:
    return bench.run([*program.command, *arguments], [preload], program.ranks, program.environment,
                     program.inputs)


def predict(bench: Bench, program: Program) -> Figures:
    start(bench, program, [], bench.library)
    figures = {"traced_s": bench.stats()["corrected"]["run"]["wall_s"]}
    for change in program.changes:
        prediction = bench.stats("--what-if", change)["what_if"]
        for key in "wall_s", "low_s", "high_s":
            figures[f"{change} {key}"] = prediction[key]
    return figures


def try_changes(bench: Bench, program: Program) -> tuple[list[list[str]], list[bool]]:
    """Returns the rows of the table, and whether each prediction's range held the truth."""
    ends = bench.compile("ends.c", shared=True)
    results = bench.interleave({"": partial(predict, bench, program), **{
        change: partial(start, bench, program, arguments, ends)
        for change, arguments in program.changes.items()}})
    rows, held, traced_s = [], [], median(results[""]["traced_s"])
    for change in program.changes:
        predicted, low, high = (results[""][f"{change} {key}"]
                                for key in ("wall_s", "low_s", "high_s"))
        real = results[change]["run_s"]
        inside = [least <= median(real) <= most for least, most in zip(low, high)]
        error_s = abs(median(predicted) - median(real))
        error = (verdict(100 * error_s / median(real), 5) if change.startswith("latency")
                 else verdict(100 * error_s / traced_s, 3))
        rows.append([program.name, change, f"{traced_s:.3f}", spread(predicted, 3),
                     f"{median(low):.3f}-{median(high):.3f}", spread(real, 3), error,
                     f"{sum(inside)} of {len(inside)}"])
        held += inside
    return rows, held


def run(bench: Bench) -> None:
    rows = [["program", "change", "traced, s", "predicted", "range", "real", "error, %", "inside"]]
    held = []
    for name, program in programs(bench).items():
        more_rows, more_held = try_changes(bench, program) if program else (
            [[name, "skipped: not on this machine", *[""] * 6]], [])
        rows += more_rows
        held += more_held
    print_table("Predictions against untraced runs with the change really made", rows)
    print(f"  Ranges that miss the truth, of {len(held)}, in %: "
          f"{verdict(100 * held.count(False) / len(held), 10)}")


def run_speed(bench: Bench) -> None:
    halo = bench.compile("bench/programs/what_if/halo.c")
    bench.run([halo, "unit=150", "steps=400000"], [bench.library])
    stats, trace = bench.build / "mpitrace-stats", bench.directory
    variants = {"the default report": partial(timed, stats, trace),
                "one what-if": partial(timed, stats, "--what-if", "faster:interior=2", trace)}
    if bench.earlier_stats:
        variants["earlier"] = partial(timed, bench.earlier_stats, trace)
    times = {name: series["wall_s"]
             for name, series in bench.interleave(variants, 2 * bench.repeats).items()}
    default, report = times["the default report"], bench.stats()
    rows = [[name, spread(seconds, 2) + " s"] for name, seconds in times.items()]
    rows += [["what-if / default", verdict(median(quotients(times["one what-if"], default)), 1)],
             ["default / earlier", verdict(median(quotients(default, times["earlier"])), 1.3)
              if bench.earlier_stats else "skipped: it needs --earlier-stats"]]
    print_table(f"The analyzer on {report['run']['events']:,} events, with "
                f"{len(report['findings'])} findings", rows)
