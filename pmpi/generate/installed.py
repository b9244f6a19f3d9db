"""Asks the installed MPI what it declares and what its libraries export."""
from __future__ import annotations

import re
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

# Open MPI still exports the routines that MPI-3 removed, and old binaries call them.
PRELUDE = """#define OMPI_OMIT_MPI1_COMPAT_DECLS 0
#define OMPI_WANT_MPI_INTERFACE_WARNING 0
#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif
"""

TYPE_WORDS = {"char", "int", "long", "double", "void", "unsigned"}


@dataclass
class Parameter:
    type: str
    suffix: str  # the brackets of an array


@dataclass
class Prototype:
    result: str
    parameters: list[Parameter]


@dataclass
class Library:
    path: Path
    functions: set[str]
    variables: set[str]


def run(command: list[str], text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def parse_parameter(text: str) -> Parameter:
    declarator, bracket, rest = text.partition("[")
    words = re.findall(r"\w+|\*|\.\.\.", declarator)
    unqualified = [word for word in words if word not in ("const", "struct")]
    if len(unqualified) > 1 and words[-1] != "*" and words[-1] not in TYPE_WORDS:
        words.pop()
    return Parameter(" ".join(words), (bracket + rest).strip())


def read_header(compiler: str) -> str:
    return run([*shlex.split(compiler), "-E", "-P", "-x", "c", "-"], PRELUDE)


def prototypes(header: str) -> dict[str, Prototype]:
    header = re.sub(r'__attribute__\s*\(\((?:"(?:\\.|[^"\\])*"|[^;"])*?\)\)(?!\))', " ", header)
    found = {}
    for result, name, parameters in re.findall(r"(\w+)\s+(MPIX?_\w+)\s*\(([^()]*)\)\s*;", header):
        listed = [parse_parameter(text) for text in parameters.split(",")]
        found[name] = Prototype(result, [one for one in listed if one.type not in ("void", "")])
    return found


def read_library(path: Path, nm: str) -> Library:
    library = Library(path, set(), set())
    for line in run([*shlex.split(nm), "-D", "--defined-only", str(path)]).splitlines():
        kind, name = line.split()[-2:]
        (library.functions if kind in "TWi" else library.variables).add(name.partition("@")[0])
    return library


def linked_libraries(compiler: str, source_name: str, source: str, nm: str) -> list[Library]:
    """The MPI's shared libraries that its compiler wrapper links, under their run-time names."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, source_name).write_text(source)
        trace = run([*shlex.split(compiler), "-shared", "-fPIC", "-Wl,--trace", "-o",
                     f"{scratch}/probe.so", f"{scratch}/{source_name}"])
    paths = dict.fromkeys(re.findall(r"/[^\s()]*/libmpi[^\s()/]*\.so[.\d]*", trace))
    return [read_library(run_time_path(Path(path)), nm) for path in paths]


def run_time_path(path: Path) -> Path:
    soname = re.search(r"SONAME\s+(\S+)", run(["objdump", "-p", str(path)]))
    return path.resolve().with_name(soname[1]) if soname else path
