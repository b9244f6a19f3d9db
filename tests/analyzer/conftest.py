import collections
import itertools
import json
import subprocess

import pytest

from support.build import TIMEOUT_S


class Analyzer:
    def __init__(self, build, folder):
        self.build = build
        self.folders = (folder / f"archive{number}" for number in itertools.count())

    def write(self, trace, **options):
        return trace.write(next(self.folders), **options)

    def attempt(self, path, *arguments, **options):
        return subprocess.run([self.build.stats, "--format", "json", *map(str, arguments), path],
                              capture_output=True, text=True, timeout=TIMEOUT_S, **options)

    def __call__(self, trace, *arguments, **options):
        """The report of a path, or of a trace that is still to be written."""
        result = self.attempt(self.write(trace) if hasattr(trace, "threads") else trace,
                              *arguments, **options)
        assert (result.returncode, result.stderr) == (0, "")
        return json.loads(result.stdout)

    def refusal(self, path, *arguments, status=1, **options):
        result = self.attempt(path, *arguments, **options)
        assert (result.returncode, result.stdout) == (status, "")
        (line,) = result.stderr.splitlines()
        return line

    def timeline(self, path):
        """The lines of list-timeline, by their first word and rank."""
        text = subprocess.run([self.build.directory / "list-timeline", path],
                              check=True, capture_output=True, text=True, timeout=TIMEOUT_S).stdout
        lines = collections.defaultdict(list)
        for kind, rank, name, *numbers in map(str.split, text.splitlines()):
            lines[kind, int(rank)].append((name, *map(float, numbers)))
        return lines

    def generate(self, *arguments):
        folder = next(self.folders)
        subprocess.run([self.build.directory / "bench/analyzer/generate", folder,
                        *map(str, arguments)], check=True)
        return folder


@pytest.fixture
def analyze(build, tmp_path):
    return Analyzer(build, tmp_path)
