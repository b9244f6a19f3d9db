"""Compiles what is in tests/programs, once per test session."""
import functools
import pathlib
import re
import subprocess

import pytest

SOURCES = pathlib.Path(__file__).resolve().parents[1] / "programs"


def output_of(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def symbols_of(library):
    text = output_of("nm", "--dynamic", "--defined-only", library)
    return {name.split("@")[0] for name in re.findall(r"^\w+ [TWi] (\S+)$", text, re.M)}


def marked_line(source, mark):
    """The number of the line that ends in a comment `[mark]`."""
    lines = (SOURCES / source).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1)
                 if re.search(rf"(/\*|#|!) \[{mark}\]", line)]
    return number


class Programs:
    def __init__(self, build):
        self.build = build
        self.compiled = {}
        folder = build.library.parent
        self.link_flags = (f"-L{folder}", f"-Wl,-rpath,{folder}", "-Wl,--as-needed", "-lmpitrace")

    def compile(self, source, *flags, compiler=None):
        """`source` is a path or pattern in tests/programs. The suffix chooses the MPI wrapper."""
        key = source, flags, compiler
        if key not in self.compiled:
            path = pathlib.Path(source)
            wrapper = {".c": "mpicc", ".cpp": "mpicxx", ".f90": "mpifc"}[path.suffix.lower()]
            if self.build.settings[wrapper] == "no":
                pytest.skip("this MPI has no Fortran bindings")
            folder = self.build.scratch / f"program-{len(list(self.build.scratch.iterdir()))}"
            folder.mkdir()
            program = folder / (path.parent.name if path.stem == "*" else path.stem)
            output_of(compiler or self.build.settings[wrapper], "-g", "-w", "-D_GNU_SOURCE",
                      "-pthread", *sorted(SOURCES.glob(source)), "-o", program, *flags, "-lm",
                      "-ldl", cwd=folder)
            self.compiled[key] = program
        return self.compiled[key]

    @property
    def scenarios(self):
        # ThreadSanitizer has to see the program's own synchronisation.
        threads = self.build.settings["sanitizer"] == "thread"
        return self.compile("scenarios/*.c", *["-fsanitize=thread"] * threads)

    def shim(self, source):
        return self.compile(source, "-O2", "-shared", "-fPIC", "-ldl", compiler="cc")

    @functools.cached_property
    def libmpi(self):
        return self.libmpi_of(self.scenarios)

    @staticmethod
    def libmpi_of(binary):
        found = re.search(r"\blibmpi(ch|_abi)?\.so\S* => (\S+)", output_of("ldd", binary))
        return found and pathlib.Path(found[2]).resolve()

    @functools.cached_property
    def routines(self):
        return {name for name in symbols_of(self.libmpi) if re.fullmatch(r"MPI_\w*[a-z]\w*", name)}

    @functools.cached_property
    def sanitizer_runtime(self):
        """A sanitized library can be preloaded only behind its runtime."""
        return re.findall(r"lib[at]san\.so\S* => (\S+)", output_of("ldd", self.build.back_end))
