"""Generates the wrappers for the installed MPI, and the lists of routines."""
from __future__ import annotations

import argparse
import re
from pathlib import Path

import fortran
import front
import installed
import rules
import wrappers

HERE = Path(__file__).parent
NOTICE = "/* Generated from the installed MPI and otf2out/format/routines.txt. Do not edit. */\n"


def find_routines(listed: list[rules.Rule], header: str,
                  exported: set[str]) -> list[wrappers.Routine]:
    routines = [wrappers.Routine(name, prototype, rules.rule_for(listed, name))
                for name, prototype in sorted(installed.prototypes(header).items())
                if "P" + name in exported]
    if not routines:
        raise SystemExit("MPICC links no shared MPI library with a profiling interface")
    return [routine for routine in routines if routine.rule.family != "none"]


def find_bindings(fc: str, nm: str, core: list[installed.Library]) -> list[installed.Library]:
    if fc == "no":
        return []
    linked = installed.linked_libraries(fc, "probe.f90", "subroutine probe\nend\n", nm)
    return [library for library in linked if all(library.path != other.path for other in core)]


def optional_symbols(header: str, core: list[installed.Library]) -> str:
    """All that a back end may take from MPI is weak, so that it loads without one."""
    names = {name for library in core for name in library.functions | library.variables}
    wanted = {name for name in names & set(re.findall(r"\w+", header)) if "P" + name not in names}
    return "#pragma GCC system_header\n" + "".join(f"#pragma weak {name}\n"
                                                   for name in sorted(wanted))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cc", required=True, help="MPI's C compiler wrapper")
    parser.add_argument("--fc", required=True, help="its Fortran wrapper, or 'no'")
    parser.add_argument("--nm", default="nm")
    parser.add_argument("output", type=Path, help="the directory to write to")
    parser.add_argument("hot_sources", nargs="+", help="what hot.c includes")
    options = parser.parse_args()

    core = installed.linked_libraries(options.cc, "probe.c", "int probe;\n", options.nm)
    listed = rules.read_rules(HERE.parents[1] / "otf2out/format/routines.txt")
    header = installed.read_header(options.cc)
    routines = find_routines(listed, header, {name for one in core for name in one.functions})
    hooks = rules.read_hooks(HERE.parent / "intercept")
    files = {"wrappers.c": wrappers.source(routines, hooks),
             "hot.c": wrappers.hot_source(routines, hooks, options.hot_sources),
             "fortran.c": fortran.source(routines, find_bindings(options.fc, options.nm, core)),
             "optional.h": optional_symbols(header, core),
             "stubs.h": front.source(HERE.parent / "front/names.txt"),
             "routine_kinds.h": rules.kinds_source(listed),
             "routines.h": wrappers.header(routines)}
    options.output.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (options.output / name).write_text(NOTICE + text)


if __name__ == "__main__":
    main()
