"""Writes the front's list of stubs, which does not depend on the installed MPI."""
from __future__ import annotations

import re
from pathlib import Path

WITH_C_POINTER = re.compile(r"MPI_(Alloc_mem|Win_allocate(_shared)?|Win_shared_query)")

# A program that links the front must still need its MPI, or --as-needed would drop that.
LEFT_TO_THE_LINKER = {"MPI_Finalize", "MPI_Session_finalize"}


def read_sections(path: Path) -> dict[str, list[str]]:
    text = re.sub(r"(?m)^#.*", "", path.read_text())
    return {title: names.split() for title, names in re.findall(r"\[(\w+)\]([^[]*)", text)}


def fortran_spellings(name: str) -> list[str]:
    """Not the form without an underscore: big-number libraries have their own mpi_init."""
    lower = name.lower()
    if name.startswith("MPI_T_"):
        return []
    if name.endswith("_c"):  # MPICH 4.0's spelling, and 4.2's
        return [form for kind in ("f08", "f08ts")
                for form in (f"{lower[:-len('_c')]}_{kind}_large_", f"{lower}_{kind}_")]
    stems = [lower, lower + "_cptr"] if WITH_C_POINTER.fullmatch(name) else [lower]
    return [lower + "_f08_", lower + "_f08ts_",
            *(form for stem in stems for form in (stem + "_", stem + "__", stem.upper()))]


def source(path: Path) -> str:
    sections = read_sections(path)
    return "".join([
        *(f"{'UNLINKABLE_STUB' if name in LEFT_TO_THE_LINKER else 'STUB'}({spelling})\n"
          for name in sections["routines"] for spelling in [name, *fortran_spellings(name)]),
        *(f"SENTINEL({name})\n" for name in sections["sentinels"])])
