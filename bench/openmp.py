"""What recording adds to an OpenMP construct. Each thread records its own part at the same time as
the others, so the time added to a region is the cost per thread."""
from __future__ import annotations

import os
import re
import shutil
import subprocess
from functools import partial
from pathlib import Path

from harness import ROOT, Bench, Figures, median, print_table, spread, verdict

KERNELS = {"region": "parallel", "loop": "parallel for", "barrier": "barrier"}
COUNT = 300000
TARGET_NS = 300


def run_once(bench: Bench, program: Path, kernel: str, threads: int, preload: str) -> Figures:
    shutil.rmtree(bench.work, ignore_errors=True)
    variables = {**os.environ, "LD_PRELOAD": preload, "MPITRACE_DIR": str(bench.directory),
                 "MPITRACE_CONVERT": "later", "OMP_NUM_THREADS": str(threads),
                 "OMP_PROC_BIND": "true", "OMP_PLACES": "threads"}
    output = subprocess.run([program, kernel, str(COUNT)], env=variables, check=True, timeout=900,
                            capture_output=True, text=True).stdout
    if preload and not bench.journal_bytes():
        raise SystemExit("OpenMP was not recorded")
    return {"ns": float(re.findall(r"ns_each=(\S+)", output)[0]),
            "bytes": sum(bench.journal_bytes()) / COUNT / threads}


def run(bench: Bench) -> None:
    title = "Cost per OpenMP construct and thread, ns: median (least-most)"
    if not shutil.which("clang") or "#define HAVE_OMPT" not in (
            bench.build / "config.h").read_text():
        print_table(title, [["skipped: it needs clang, and a build with omp-tools.h"]])
        return
    program = bench.scratch / "regions"
    subprocess.run(["clang", "-O2", "-g", "-fopenmp", ROOT / "bench/programs/regions.c", "-o",
                    program], check=True)
    threads = min(bench.cpus, 8)
    rows = [["construct", "threads", "untraced", "traced", "added", "journal bytes"]]
    for kernel, construct in KERNELS.items():
        results = bench.interleave({
            name: partial(run_once, bench, program, kernel, threads, preload)
            for name, preload in (("untraced", ""), ("traced", str(bench.library)))})
        untraced, traced = results["untraced"]["ns"], results["traced"]["ns"]
        rows.append([construct, str(threads), spread(untraced), spread(traced),
                     verdict(median(traced) - median(untraced), TARGET_NS),
                     f"{median(results['traced']['bytes']):.0f}"])
    print_table(title, rows)
