"""How much the tracer slows LAMMPS and hpcc. Noise hides that in a whole run, so it is worked out
from the trace, and measured only where hpcc polls."""
from __future__ import annotations

import re
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from call_cost import added_ns
from harness import Bench, Figures, differences, median, print_table, spread, verdict


@dataclass
class Application:
    command: list[str]
    inputs: dict[str, str]


def lammps(bench: Bench, steps: int) -> Application | None:
    script = Path("/usr/share/lammps/examples/melt/in.melt")
    if bench.flavour != "openmpi" or not shutil.which("lmp") or not script.exists():
        return None
    text = re.sub(r"(?m)^run\s+\d+", f"run {steps}", script.read_text())
    return Application(["lmp", "-in", "in.melt"], {"in.melt": text})


def hpcc(bench: Bench) -> Application | None:
    example = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
    if bench.flavour != "openmpi" or not shutil.which("hpcc") or not example.exists():
        return None
    text = re.sub(r"(?m)^\d+(?= +Ps$)", "1", example.read_text())
    return Application(["hpcc"], {"hpccinf.txt": text})


def cost_ns(bench: Bench, kernel: str, iterations: int) -> Figures:
    command = [str(bench.compile("callcost.c")), kernel, str(iterations)]
    preloads = {"untraced": [], "floor": [bench.compile("floor.c", shared=True)],
                "trace": [bench.library]}
    return added_ns(bench.interleave({name: partial(bench.run, command, preload)
                                      for name, preload in preloads.items()}))


def random_access(bench: Bench, application: Application, preload: list[Path]) -> Figures:
    bench.run(application.command, preload, inputs=application.inputs)
    output = (bench.work / "hpccoutf.txt").read_text()
    first, second = map(float, re.findall(r"(?m)^MPIRandomAccess_(?:LCG_)?time=(.*)", output))
    return {"ms": 1e3 * (first + second)}


def measure_polling(bench: Bench, application: Application, wall_s: float) -> None:
    results = bench.interleave({"untraced": partial(random_access, bench, application, []),
                                "trace": partial(random_access, bench, application,
                                                 [bench.library])})
    untraced, traced = results["untraced"]["ms"], results["trace"]["ms"]
    print_table("hpcc's own times for its RandomAccess tests, which make nearly all its calls", [
        ["untraced, ms", "traced", "added, % of the whole run"],
        [spread(untraced), spread(traced),
         verdict(0.1 * median(differences(traced, untraced)) / wall_s, 3)]])


def run(bench: Bench) -> None:
    poll_ns, other_ns = cost_ns(bench, "poll", 10000000), cost_ns(bench, "halo", 1000000)
    rows = [["application", "calls per rank", "empty polls", "corrected run, s",
             "journal bytes per call", "the floor, %", "slower by, %", "by the trace's account, %"]]
    for name, application in {"LAMMPS melt": lammps(bench, 250), "hpcc": hpcc(bench)}.items():
        if not application:
            rows.append([name, "skipped: not installed for this MPI", *[""] * 6])
            continue
        bench.run(application.command, [bench.library], inputs=application.inputs,
                  environment={"MPITRACE_KEEP_JOURNAL": "on"})
        report = bench.stats()
        ranks, wall_s = report["run"]["ranks"], report["corrected"]["run"]["wall_s"]
        calls, polls = (sum(row[key] for row in report["routines"]) / ranks
                        for key in ("calls", "empty_polls"))
        floor, trace = (100e-9 * (polls * poll_ns[tool] + (calls - polls) * other_ns[tool]) / wall_s
                        for tool in ("floor", "trace"))
        flush = report["flush"]
        own = 100 * (flush["call_cost_s"] + flush["paused_s"]) / ranks / wall_s
        rows.append([name, f"{calls:.0f}", f"{polls:.0f}", f"{wall_s:.2f}",
                     verdict(sum(bench.journal_bytes()) / ranks / calls, 16), f"{floor:.2g}",
                     verdict(trace, 3 if name == "hpcc" else 1), f"{own:.2g}"])
        if name == "hpcc":
            measure_polling(bench, application, wall_s)
    print_table(f"Applications: calls x cost / run time, at {poll_ns['trace']:.1f} ns per empty "
                f"poll (floor {poll_ns['floor']:.0f}) and {other_ns['trace']:.0f} per other call",
                rows)
