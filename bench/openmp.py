"""What recording adds to an OpenMP construct. Each thread records its own part at the same time as
the others, so the time added to a region is the cost per thread. The floor is a tool
that only reads the clock in the same callbacks."""
from __future__ import annotations

import os
import re
import shutil
import subprocess
from functools import partial
from pathlib import Path

from harness import ROOT, Bench, Figures, differences, median, print_table, spread, verdict

KERNELS = {"region": "parallel", "loop": "parallel for", "barrier": "barrier"}
COUNT = 100000
# The time between two cores wanders by more than a trace adds, so many short runs are paired.
SHORT_RUNS = 8
TARGET_NS = 300


def run_once(bench: Bench, program: Path, kernel: str, threads: int, preload: str) -> Figures:
    shutil.rmtree(bench.work, ignore_errors=True)
    variables = {**os.environ, "LD_PRELOAD": preload, "MPITRACE_DIR": str(bench.directory),
                 "MPITRACE_CONVERT": "later", "OMP_NUM_THREADS": str(threads),
                 "OMP_PROC_BIND": "true", "OMP_PLACES": "threads"}
    output = subprocess.run([program, kernel, str(COUNT)], env=variables, check=True, timeout=900,
                            capture_output=True, text=True).stdout
    if preload == str(bench.library) and not bench.journal_bytes():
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
    floor = bench.scratch / "ompt_floor.so"
    subprocess.run(["clang", "-O2", "-shared", "-fPIC", ROOT / "bench/programs/ompt_floor.c", "-o",
                    floor], check=True)
    preloads = {"untraced": "", "floor": str(floor), "traced": str(bench.library)}
    threads = bench.cpus
    rows = [["construct", "threads", "untraced", "the floor adds", "a trace adds", "",
             "journal bytes"]]
    for kernel, construct in KERNELS.items():
        results = bench.interleave({
            name: partial(run_once, bench, program, kernel, threads, preload)
            for name, preload in preloads.items()}, bench.repeats * SHORT_RUNS)
        untraced = results["untraced"]["ns"]
        floor_adds, trace_adds = (differences(results[name]["ns"], untraced)
                                  for name in ("floor", "traced"))
        rows.append([construct, str(threads), spread(untraced), spread(floor_adds),
                     spread(trace_adds), verdict(median(trace_adds), TARGET_NS),
                     f"{median(results['traced']['bytes']):.0f}"])
    print_table(title, rows)
