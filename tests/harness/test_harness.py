"""The checks that guard all other tests can themselves fail."""
import os
import pathlib
import shutil
import subprocess
import sys

import pytest

from support.programs import Programs, marked_line
from support.sanitizers import Reports

TESTS = pathlib.Path(__file__).resolve().parents[1]


def test_the_unit_tests_are_built(build):
    if "\nCMOCKA_LIBS = \n" in (build.directory / "Makefile").read_text():
        pytest.skip("cmocka is not installed")
    assert (build.directory / "tests/otf2out/unit").exists()


@pytest.mark.parametrize("strict, summary",
                         [("", "3 skipped"), ("1", "1 failed, 1 skipped, 1 error")])
@pytest.mark.lengthy
def test_a_skip_for_want_of_a_package_fails_ci(build, tmp_path, strict, summary):
    shutil.copy(TESTS / "conftest.py", tmp_path)
    (tmp_path / "test_skips.py").write_text("""import pytest
def test_excused(): pytest.skip("this MPI lacks MPI_Psend_init")
def test_in_the_test(): pytest.skip("valgrind is not installed")
@pytest.mark.skip(reason="clang is not installed")
def test_before_it(): pass""")
    result = subprocess.run(
        [sys.executable, "-B", "-m", "pytest", "-q", f"--build={build.directory}"], cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": TESTS, "STRICT_SKIPS": strict}, capture_output=True,
        text=True)
    assert result.stdout.splitlines()[-1].startswith(summary), result.stdout
    assert result.returncode == bool(strict)


def test_a_python_that_cannot_import_the_bindings_is_named_with_its_error(tmp_path):
    (tmp_path / "otf2.py").write_text("import forgotten")
    result = subprocess.run(
        [TESTS / "run-pytest.sh", "--version"], capture_output=True, text=True,
        env={**os.environ, "PYTHONPATH": tmp_path, "TEST_PYTHON": sys.executable})
    assert result.returncode == 1
    assert f"{sys.executable}: ModuleNotFoundError: No module named 'forgotten'" in result.stderr


def planted(build, sanitizer):
    if sanitizer not in build.settings["sanitizer"]:
        pytest.skip(f"this build has no {sanitizer} sanitizer")
    return Programs(build).compile("planted_faults.c", f"-fsanitize={sanitizer}")


def test_a_leak_is_told_from_those_of_mpi(build, sanitizer_reports):
    program = planted(build, "address")
    reports = Reports(sanitizer_reports.folder, program.parent)
    assert build.mpirun(1, program, "none").returncode == 0
    assert any("leak of" in log.read_text() for log in reports.folder.iterdir())
    assert reports.faults() == []
    build.mpirun(1, program, "leak")
    (fault,) = reports.faults()
    assert f"planted_faults.c:{marked_line('planted_faults.c', 'leak')}" in fault


@pytest.mark.threads
def test_a_lock_inversion_is_reported(build):
    program = planted(build, "thread")
    assert build.mpirun(1, program, "none").returncode == 0
    result = build.mpirun(1, program, "inversion")
    assert result.returncode != 0 and "lock-order-inversion" in result.stderr
