"""How much the tracer slows LAMMPS and hpcc. Noise hides it, so it is worked out from the trace."""
from __future__ import annotations

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, median, print_table, verdict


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


def call_cost_s(bench: Bench) -> float:
    command = [str(bench.compile("callcost.c")), "null"]
    results = bench.interleave({"untraced": lambda: bench.run(command),
                                "traced": lambda: bench.run(command, [bench.library])})
    untraced, traced = (median(series["ns_per_call"]) for series in results.values())
    return (traced - untraced) * 1e-9


def run(bench: Bench) -> None:
    cost_s = call_cost_s(bench)
    rows = [["application", "calls per rank", "run, s", "journal bytes per call", "slower by, %"]]
    for name, application in {"LAMMPS melt": lammps(bench, 250), "hpcc": hpcc(bench)}.items():
        if not application:
            rows.append([name, "skipped: not installed for this MPI", "", "", ""])
            continue
        bench.run(application.command, [bench.library], inputs=application.inputs,
                  environment={"MPITRACE_KEEP_JOURNAL": "on"})
        report = bench.stats()
        calls = sum(row["calls"] for row in report["routines"])
        per_rank, wall_s = calls / report["run"]["ranks"], report["run"]["wall_s"]
        rows.append([name, f"{per_rank:.0f}", f"{wall_s:.2f}",
                     verdict(sum(bench.journal_bytes()) / calls, 16),
                     verdict(100 * per_rank * cost_s / wall_s, 1)])
    print_table(f"Applications: calls x {cost_s * 1e9:.0f} ns / run time", rows)
