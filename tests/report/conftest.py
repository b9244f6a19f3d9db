"""Runs mpitrace-stats as a user would, and holds every text report to the page's rules."""
import contextlib
import csv
import io
import json
import os
import subprocess
import unicodedata

import pytest

from support.tab import Tab
from support.webdriver import Unavailable, start_browser


def width_of(line):
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF")
               for c in line)


class Stats:
    def __init__(self, program):
        self.program = program

    def run(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.run([self.program, *arguments], encoding="utf-8", timeout=120, **options)

    def output(self, *arguments):
        result = self.run(*arguments)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    def text(self, *arguments):
        text = self.output(*arguments)
        for line in text.split("\n"):
            assert width_of(line) <= 100 and line == line.rstrip(), line
            assert not [c for c in line if unicodedata.category(c) in ("Cc", "Cf")], line
            assert not {"nan", "-nan", "inf", "(null)", "nan%", "-nan%"} & set(line.split()), line
        return text

    def prose(self, *arguments):
        """The text with single spaces, whatever its line breaks and padding."""
        return " ".join(self.text(*arguments).split())

    def json(self, *arguments):
        return json.loads(self.output("--format", "json", *arguments))

    def csv(self, *arguments):
        return list(csv.DictReader(io.StringIO(self.output("--format", "csv", *arguments))))

    def error(self, status, *arguments, **options):
        result = self.run(*arguments, **options)
        assert result.returncode == status and not result.stdout, result.stderr
        (line,) = result.stderr.splitlines()
        assert line.startswith("mpitrace-stats: ") and line.isprintable()
        return line


@pytest.fixture(scope="session")
def stats(build):
    return Stats(build.stats)


@pytest.fixture
def profile(tmp_path):
    """Writes the profile of a 10 s run on two ranks. A routine is (name, calls, seconds by rank),
    and `site` replaces keys of every call site."""
    def write(*routines, name="profile.json", site=(), size=1024):
        routines = routines or [("MPI_Init", 2, [3, 3]), ("MPI_Recv", 100, [4, 1]),
                                ("MPI_Send", 300, [0.5, 0.5]), ("MPI_Wtime", 10**6, [0.01, 0])]
        rows = []
        for routine, calls, by_rank in routines:
            moves = routine in ("MPI_Send", "MPI_Recv")
            rows.append({"name": routine, "family": "p2p", "calls": calls, "time_s": sum(by_rank),
                         "bytes": size * calls * moves, "trace_bytes": 30 * calls,
                         "by_rank": by_rank,
                         "sizes": [{"min_bytes": size, "calls": calls}] * moves})
        sites = [{"routine": row["name"], "function": "step", "file": "/src/app.c", "line": line,
                  **{key: row[key] for key in ("calls", "time_s", "bytes", "sizes")}, **dict(site)}
                 for line, row in enumerate(rows, 10)]
        path = tmp_path / name
        path.write_text(json.dumps({
            "format": "mpitrace-profile", "version": 1, "routines": rows, "call_sites": sites,
            "run": {"program": "app", "ranks": 2, "complete": True, "start_unix_s": 1.7e9,
                    "wall_s": 10, "span_s": 26}}))
        return path
    return write


@pytest.fixture
def trace(build, tmp_path_factory):
    """Turns a Story into an archive."""
    return lambda story, **options: story.save(build, tmp_path_factory.mktemp("trace"), **options)


@pytest.fixture(scope="session")
def tabs(tmp_path_factory):
    """Gives a browser's one tab. The browser starts when it is first needed."""
    started = {}
    with contextlib.ExitStack() as browsers:
        def tab_of(name):
            if name not in started:
                started[name] = Tab(browsers.enter_context(
                    start_browser(name, tmp_path_factory.mktemp(name))))
            return started[name]
        yield tab_of


@pytest.fixture(params=["chromium", "firefox"])
def tab(request, tabs):
    """A test fails if the page throws an error, or tries to load something."""
    if request.param == "firefox" and not (os.environ.get("LONG_TESTS")
                                           or request.node.get_closest_marker("firefox")):
        pytest.skip("only with LONG_TESTS=1 does every test run in Firefox")
    try:
        tab = tabs(request.param)
    except Unavailable as lack:
        pytest.skip(str(lack))
    tab.browser.errors.clear()
    yield tab
    tab.settle()
    assert tab.browser.errors == []


@pytest.fixture
def browse(tab, stats, tmp_path_factory):
    """Opens the page that mpitrace-stats writes with these arguments. Options are Tab.open's."""
    def open_page(*arguments, **options):
        page = tmp_path_factory.mktemp("page") / "page.html"
        stats.output("-o", page, *arguments)
        return tab.open(page, **options)
    return open_page
