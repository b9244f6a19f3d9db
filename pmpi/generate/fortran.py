"""Writes a pass-through entry point for each routine that the Fortran bindings export."""
from __future__ import annotations

import json
import re

from installed import Library
from wrappers import Routine

ENTRY = """
EXPORT {result} {symbol}({parameters})
{{
    struct fortran_call call;
    fortran_function target = fortran_enter(&call, {index}, CALLER);
    {result} result = (({result} (*)({types}))target)({passed});
    fortran_leave(&call);
    return result;
}}
"""

ALIAS = 'EXPORT {result} {alias}({types}) __attribute__((alias("{symbol}")));\n'


def routine_of(symbol: str, by_lower_name: dict[str, Routine]) -> Routine | None:
    form = re.fullmatch(r"(mpix?_\w+?)(_cptr)?(_f08(?:ts)?)?(_large)?_", symbol)
    if not form:
        return None
    large = by_lower_name.get(form[1] + "_c") if form[4] else None
    return large or by_lower_name.get(form[1])


def entry(index: int, symbol: str, routine: Routine, exported: set[str]) -> str:
    parameters = routine.prototype.parameters
    # At most C's arguments, ierror, and a hidden length for each string.
    count = len(parameters) + 1 + sum("char" in parameter.type for parameter in parameters)
    result = "double" if routine.prototype.result == "double" else "fortran_word"
    types = ", ".join(["fortran_word"] * count)
    text = ENTRY.format(result=result, symbol=symbol, index=index, types=types,
                        parameters=", ".join(f"fortran_word a{i}" for i in range(count)),
                        passed=", ".join(f"a{i}" for i in range(count)))
    # Not the form without an underscore: big-number libraries have their own mpi_init.
    return text + "".join(ALIAS.format(result=result, alias=alias, types=types, symbol=symbol)
                          for alias in (symbol + "_", symbol[:-1].upper()) if alias in exported)


def source(routines: list[Routine], bindings: list[Library]) -> str:
    by_lower_name = {routine.name.lower(): routine for routine in routines}
    exported = {name for library in bindings for name in library.functions}
    entries = [(symbol, routine) for symbol in sorted(exported)
               for routine in [routine_of(symbol, by_lower_name)] if routine]
    return "".join([
        '#include "pmpi/intercept/fortran.h"\n\n',
        *(entry(i, symbol, routine, exported) for i, (symbol, routine) in enumerate(entries)),
        "\nconst struct fortran_entry fortran_entries[] = {\n",
        *(f'    {{"{symbol}", ROUTINE_{routine.name}}},\n' for symbol, routine in entries),
        "    {NULL, 0}};\n",
        f"fortran_function fortran_targets[{len(entries) + 1}];\n",
        "const char *const fortran_libraries[] = {",
        *(json.dumps(library.path.name) + ", " for library in bindings), "NULL};\n"])
