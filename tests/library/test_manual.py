"""Runs the commands that the README and the guide show, against the installed package."""
import os
import re
import shutil
import subprocess

import pytest

from support.build import LOCAL_MPI, TIMEOUT_S
from support.programs import SOURCES, output_of

ROOT = SOURCES.parents[1]


def console_steps(page):
    """Each `$ command` of the page's console blocks, with the output shown below it."""
    text = (ROOT / page).read_text()
    return [step for block in re.findall(r"(?ms)^```console\n(.*?)^```", text)
            for step in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block)]


def with_loops_as_their_bodies(text):
    """The processor decides whether a sample shows a loop's last instruction or its jump back."""
    source = (ROOT / "doc/example/pairs.c").read_text().splitlines()
    return re.sub(r"(?<=pairs\.c:)\d+",
                  lambda line: str(int(line[0]) + ("for (" in source[int(line[0]) - 1])), text)


@pytest.mark.parametrize("page", ["README.md", "doc/guide.md"])
def test_commands_work_and_print_what_is_shown(build, programs, tmp_path, page):
    if build.flavour != "openmpi" or programs.sanitizer_runtime:
        pytest.skip("the manual's commands are Open MPI's, without a sanitizer")
    output_of("make", "-C", build.directory, "install", f"DESTDIR={tmp_path}/root",
              env={**os.environ, "MAKEFLAGS": ""})
    (library,) = tmp_path.glob("root/**/libmpitrace.so")
    (stats,) = tmp_path.glob("root/**/mpitrace-stats")
    for name, setting in {"mpicc": "mpicc", "mpirun": "mpiexec"}.items():
        real = shutil.which(build.settings[setting])
        (stats.parent / name).write_text(f'#!/bin/sh\nexec {real} "$@"')
        (stats.parent / name).chmod(0o755)
    shutil.copy(ROOT / "doc/example/pairs.c", tmp_path)
    environment = {**os.environ, **LOCAL_MPI, "PATH": f"{stats.parent}:{os.environ['PATH']}",
                   "OMPI_MCA_rmaps_base_oversubscribe": "1", "LIBRARY_PATH": str(library.parent),
                   "LD_LIBRARY_PATH": str(library.parent)}
    steps = console_steps(page)
    assert len(steps) >= 4
    for command, shown in steps:
        printed = output_of("timeout", TIMEOUT_S, "bash", "-ec", f"exec 2>&1; {command}",
                            cwd=tmp_path, env=environment, stdin=subprocess.DEVNULL)
        # On a crowded machine, a comparison rightly holds back the finding that the guide shows.
        if re.search(r"held\s+back", printed):
            shown = shown.partition("\nFindings before\n")[0]
        # Times differ from run to run; the result and the source lines do not.
        facts = r"\benergy \d+|pairs\.c:\d+|mpitrace: wrote a \w+|pair_energy"
        said = with_loops_as_their_bodies(printed)
        for fact in re.findall(facts, shown):
            assert fact in said, f"{command}\n{printed}"


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_between_pages_lead_somewhere():
    links = [(page.name, page.parent / (name or page.name), anchor)
             for page in [ROOT / "README.md", *ROOT.glob("doc/*.md")]
             for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text())]
    assert any(anchor for _, _, anchor in links)
    assert [(source, target.name, anchor) for source, target, anchor in links
            if not target.exists() or (anchor and anchor not in anchors_of(target))] == []


def test_every_setting_is_in_the_manual():
    table = (ROOT / "pmpi/core/settings.c").read_text()
    settings = {f"MPITRACE_{name}" for name in re.findall(r'\{"([A-Z_]+)", "', table)}
    assert "MPITRACE_BUFFER" in settings
    for page in ("doc/settings.md", "doc/mpitrace.7"):
        assert set(re.findall(r"MPITRACE_[A-Z_]+", (ROOT / page).read_text())) == settings
