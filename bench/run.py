"""Runs the benchmarks and prints each figure beside its target. The machine should be idle."""
from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import analyzer_speed
import applications
import call_cost
import conversion
import flush_skew
import footprint
import front
import functions
import openmp
import own_cost
import pages
import polls
import sampling
import what_if
from harness import Bench

PARTS = {"calls": call_cost.run, "journal": call_cost.run_journal, "polls": polls.run,
         "python": call_cost.run_python, "conversion": conversion.run,
         "applications": applications.run, "background": flush_skew.run_background,
         "correction": flush_skew.run_correction, "cost": own_cost.run,
         "sampling": sampling.run, "functions": functions.run_known,
         "lammps": functions.run_lammps, "ends": footprint.run_ends,
         "scaling": footprint.run_scaling, "memory": footprint.run_memory, "openmp": openmp.run,
         "analyzer": analyzer_speed.run, "growth": analyzer_speed.run_growth,
         "ranks": analyzer_speed.run_ranks, "shapes": analyzer_speed.run_shapes,
         "pairs": analyzer_speed.run_pairs, "shifts": analyzer_speed.run_shifts,
         "team": analyzer_speed.run_team,
         "limits": analyzer_speed.run_limits, "what-if": what_if.run,
         "what-if-speed": what_if.run_speed, "front": front.run,
         "page": pages.run, "perfetto": pages.run_perfetto}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("."), help="the build directory")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--peer", type=Path, action="append", default=[],
                        help="another tool's preloadable library, to measure beside ours")
    parser.add_argument("--earlier-stats", type=Path,
                        help="an earlier mpitrace-stats, to time beside this one")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    options = parser.parse_args()
    for part in set(options.parts) - set(PARTS):
        parser.error(f"there is no part {part!r}")
    for peer in options.peer:
        if not peer.is_file():
            parser.error(f"there is no library {peer}")
    if options.earlier_stats and not options.earlier_stats.is_file():
        parser.error(f"there is no program {options.earlier_stats}")
    build = options.build.resolve()
    with tempfile.TemporaryDirectory(prefix="bench-", dir=build) as scratch:
        bench = Bench(build, Path(scratch), max(1, options.repeats),
                      [peer.resolve() for peer in options.peer])
        bench.earlier_stats = options.earlier_stats and options.earlier_stats.resolve()
        for part in options.parts or PARTS:
            PARTS[part](bench)


if __name__ == "__main__":
    main()
