"""What the front and its choice of a back end add to a call, and to the start of a process."""
from __future__ import annotations

import os
import time
from functools import partial

from harness import Bench, Figures, differences, median, print_table, spread, verdict

STARTS = 101


def start(command: list[str], preload: str) -> Figures:
    environment = {**os.environ, "LD_PRELOAD": preload}
    started = time.monotonic()
    if os.waitpid(os.posix_spawnp(command[0], command, environment), 0)[1]:
        raise SystemExit(f"{command[0]} failed")
    return {"ms": 1e3 * (time.monotonic() - started)}


def run(bench: Bench) -> None:
    program = str(bench.compile("front.c"))
    (calls,) = bench.interleave({"calls": partial(
        bench.run, [program], [bench.library], 1, {"MPITRACE_CONVERT": "later"})}).values()
    pairs = {"a traced call, ns": (calls["straight_ns"], calls["through_ns"], 2)}
    for name, command in {"a process without MPI, ms": ["true"],
                          "one with MPI, back end included, ms": [program, "end"]}.items():
        without, traced = bench.interleave({
            "without": partial(start, command, ""),
            "with": partial(start, command, str(bench.library))}, STARTS).values()
        pairs[name] = without["ms"], traced["ms"], 5
    print_table("The front", [
        ["", "without", "with", "added"],
        *([name, spread(before, 2), spread(after, 2),
           verdict(median(differences(after, before)), target)]
          for name, (before, after, target) in pairs.items())])
