"""Builds the benchmark programs, runs them in turn, and prints medians with their spread."""
from __future__ import annotations

import json
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Callable, Mapping, Sequence

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))
from support.build import LOCAL_MPI  # noqa: E402

Figures = dict[str, float]
Series = dict[str, list[float]]


def product_of(settings: Mapping[str, str]) -> str:
    if settings.get("MPITRACE_MODE") == "profile":
        return "profile.json"
    return "journal/*" if settings.get("MPITRACE_CONVERT") == "later" else "trace.otf2"


class Bench:
    def __init__(self, build: Path, scratch: Path, repeats: int, peers: list[Path]) -> None:
        settings = dict(re.findall(r"(?m)^(\w+) = (.*)$", (build / "tests/build.ini").read_text()))
        self.flavour, self.mpicc, self.mpiexec = (
            settings[name] for name in ("flavour", "mpicc", "mpiexec"))
        self.build, self.scratch, self.repeats, self.peers = build, scratch, repeats, peers
        # The targets are for two cores: with more, the flusher and the analyzer would spread out.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
        self.cpus = len(os.sched_getaffinity(0))
        for name in [name for name in os.environ if name.startswith("MPITRACE_")]:
            del os.environ[name]
        self.library = build / ".libs/libmpitrace.so"
        self.earlier_stats: Path | None = None
        self.work = scratch / "work"
        self.directory = self.work / "out"

    def compile(self, name: str, shared: bool = False) -> Path:
        target = self.scratch / Path(name).stem
        if not target.exists():
            flags = ["-shared", "-fPIC"] if shared else []
            source = ROOT / (name if "/" in name else f"bench/programs/{name}")
            subprocess.run([self.mpicc, "-O2", "-g", "-D_GNU_SOURCE", *flags, source, "-o", target,
                            "-ldl", "-lm"], check=True)
        return target

    def run(self, command: Sequence[str | Path], preload: Sequence[Path] = (), ranks: int = 2,
            environment: Mapping[str, str] = {}, inputs: Mapping[str, str] = {}) -> Figures:
        """Returns each name=number that the job prints (name0 on a line with rank=0), and
        process_s, the time of the whole job."""
        shutil.rmtree(self.work, ignore_errors=True)
        self.work.mkdir()
        for name, text in inputs.items():
            (self.work / name).write_text(text)
        crowded = ranks > self.cpus
        if self.flavour == "openmpi":
            local = ["--oversubscribe", "--bind-to", "none" if crowded else "core"]
        else:
            local = ["-iface", "lo", "-bind-to", "none" if crowded else "core"]
        variables = {**os.environ, **LOCAL_MPI, "OMPI_MCA_mpi_yield_when_idle": str(int(crowded)),
                     "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1",
                     "MPITRACE_DIR": str(self.directory), **environment}
        started = time.monotonic()
        job = subprocess.run(["timeout", "900", self.mpiexec, *local, "-n", str(ranks), "env",
                              "LD_PRELOAD=" + ":".join(map(str, preload)), *command],
                             cwd=self.work, env=variables, stdin=subprocess.DEVNULL,
                             capture_output=True, text=True)
        figures = {"process_s": time.monotonic() - started}
        if job.returncode or "cannot be preloaded" in job.stderr:
            raise SystemExit(f"{command[0]} failed:\n{job.stdout}{job.stderr}")
        if self.library in preload and not any(self.directory.glob(product_of(environment))):
            raise SystemExit(f"{command[0]} was not recorded:\n{job.stderr}")
        for line in job.stdout.splitlines():
            found = dict(re.findall(r"(\w+)=(\d+(?:\.\d+)?)\b", line))
            rank = found.pop("rank", "")
            figures.update((name + rank, float(value)) for name, value in found.items())
        return figures

    def journal_bytes(self) -> list[int]:
        return [path.stat().st_size for path in sorted(self.directory.glob("journal/*"))]

    def recover(self) -> None:
        subprocess.run([self.build / "mpitrace-recover", self.directory], check=True,
                       capture_output=True)

    def stats(self, *options: str) -> Any:
        return json.loads(subprocess.run(
            [self.build / "mpitrace-stats", "--format", "json", *options, self.directory],
            check=True, capture_output=True).stdout)

    def interleave(self, variants: Mapping[str, Callable[[], Figures]],
                   rounds: int = 0) -> dict[str, Series]:
        """One run of each, then the next round, so that a noisy minute hits all alike."""
        results: dict[str, Series] = {name: {} for name in variants}
        for _ in range(rounds or self.repeats):
            for name, variant in variants.items():
                for figure, value in variant().items():
                    results[name].setdefault(figure, []).append(value)
        return results


median = statistics.median


def differences(values: Sequence[float], baseline: Sequence[float]) -> list[float]:
    """Round by round."""
    return [value - base for value, base in zip(values, baseline)]


def spread(values: Sequence[float], digits: int = 0) -> str:
    return f"{median(values):.{digits}f} ({min(values):.{digits}f}-{max(values):.{digits}f})"


def ratio(cost: float, baseline: float) -> float:
    return cost / baseline if baseline > 0 else math.nan


def verdict(value: float, target: float) -> str:
    outcome = "MISSED" if value > target else "met" if value >= 0 else "lost in the noise"
    return f"{value:.3g} (target {target:g}: {outcome})"


def print_table(title: str, rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows)]
    print(f"\n{title}")
    for row in rows:
        print("  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip())
    sys.stdout.flush()
