"""How ./bootstrap gets a missing prerequisite, on a machine that is made of mocks."""
import functools
import hashlib
import http.server
import pathlib
import re
import shutil
import subprocess
import tarfile
import threading

import pytest

pytestmark = pytest.mark.lengthy

ROOT = pathlib.Path(__file__).resolve().parents[2]
BASICS = """bash sh env cat cp cut dirname find gzip ln mkdir mv nproc realpath rm sed sha256sum
    sort tail tar touch pkg-config""".split()
LIBRARIES = {"zlib": "1.2", "libdw": "0.188", "libelf": "0.188", "jansson": "2.14", "hwloc": "2.9"}

# It installs what OTF2's does, as far as ./bootstrap looks.
OTF2_CONFIGURE = """#!/bin/sh
prefix=${1#--prefix=}
mkdir -p "$prefix/lib/pkgconfig" "$prefix/include/otf2"
echo "$@" >"$prefix/lib/libotf2.a"
echo "Version: 3.0.3" >"$prefix/lib/pkgconfig/otf2.pc"
"""
CONDA = """echo "$@" >>"$HOME/asked"
mkdir -p "$5/lib/pkgconfig" "$5/include"
touch "$5/lib/libz.a" "$5/lib/libz.so" "$5/include/zlib.h" "$5/include/zconf.h"
echo "Version: 1.3" >"$5/lib/pkgconfig/zlib.pc"
"""


class Machine:
    """It has all but OTF2, and its configure only notes the libraries that it is given."""

    def __init__(self, folder, server):
        self.folder, self.checkout = folder, folder / "checkout"
        for name in ("checkout", "bin", "pkgconfig", "served", "brought"):
            (folder / name).mkdir()
        for name in ("bootstrap", "prerequisites.sh"):
            shutil.copy(ROOT / name, self.checkout)
        for name in BASICS:
            (folder / "bin" / name).symlink_to(shutil.which(name))
        for name in ("make", "mpicc", "python3"):
            self.program(f"bin/{name}", "")
        self.program("checkout/configure", 'pkg-config --libs otf2 zlib >"$HOME/configured"')
        for name, version in LIBRARIES.items():
            (folder / f"pkgconfig/{name}.pc").write_text(
                f"Name: {name}\nDescription: {name}\nVersion: {version}\n")
        self.release = self.tarball("served/otf2-3.0.3.tar.gz")
        checksum = hashlib.sha256(self.release.read_bytes()).hexdigest()
        (self.checkout / "prerequisites.txt").write_text(
            f"# name\notf2 {checksum} http://127.0.0.1:{server.server_port}/{self.release.name}\n")

    def program(self, path, text):
        (self.folder / path).write_text(f"#!/bin/sh\n{text}\n")
        (self.folder / path).chmod(0o755)

    def tarball(self, path, configure=OTF2_CONFIGURE):
        self.program("configure", configure)
        with tarfile.open(self.folder / path, "w:gz") as archive:
            archive.add(self.folder / "configure", "otf2-3/configure")
        return self.folder / path

    def give(self, program):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
        (self.folder / "bin" / program).symlink_to(shutil.which(program))

    def run(self, *arguments, status=0, **variables):
        result = subprocess.run(
            ["checkout/bootstrap", *arguments], cwd=self.folder, capture_output=True, text=True,
            env={"PATH": self.folder / "bin", "HOME": self.folder,
                 "PKG_CONFIG_LIBDIR": self.folder / "pkgconfig", **variables})
        assert result.returncode == status, result.stderr
        assert (self.folder / "configured").exists() == (status == 0 and arguments != ("fetch",))
        return result.stderr

    def linked(self):
        return re.findall(r"-l\S+", (self.folder / "configured").read_text())


@pytest.fixture
def machine(tmp_path):
    if not shutil.which("pkg-config"):
        pytest.skip("pkg-config is not installed")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield Machine(tmp_path, server)
        finally:
            server.shutdown()


@pytest.mark.parametrize("downloader", ["curl", "wget"])
def test_a_release_is_downloaded_and_built_once(machine, downloader):
    machine.give(downloader)
    assert "building otf2" in machine.run("demo")
    assert "-l:libotf2.a" in machine.linked()
    assert "-fPIC" in (machine.checkout / "build/prerequisites/lib/libotf2.a").read_text()
    machine.release.unlink()
    assert "otf2" not in machine.run("demo")


def test_a_download_that_was_changed_is_neither_run_nor_kept(machine):
    machine.give("curl")
    machine.tarball("served/otf2-3.0.3.tar.gz", 'touch "$HOME/ran"')
    assert "its SHA-256 is" in machine.run("demo", status=1)
    assert not (machine.folder / "ran").exists()
    assert list((machine.checkout / "build/sources").iterdir()) == []


def test_a_failed_download_says_how_to_bring_the_source(machine):
    machine.give("curl")
    machine.release.unlink()
    assert re.search("could not download otf2.*SOURCES", machine.run("demo", status=1))


def test_what_is_fetched_serves_without_a_network(machine):
    machine.give("curl")
    machine.run("fetch")
    (machine.folder / "bin/curl").unlink()
    assert "as you brought it" not in machine.run("demo")


@pytest.mark.parametrize("typed", ["brought", "./brought/", "brought/otf2_3.0.2.orig.tar.gz"])
def test_a_tarball_from_debian_is_used_as_it_is_brought(machine, typed):
    machine.tarball("brought/otf2_3.0.2.orig.tar.gz", OTF2_CONFIGURE + "# repacked")
    for other in ("otf2_3.0.2-2.debian.tar.xz", "otf2_3.0.2.orig.tar.gz.asc", "otf2_3.0.2-2.dsc"):
        (machine.folder / "brought" / other).touch()
    assert "as you brought it" in machine.run("demo", SOURCES=typed)
    assert "-l:libotf2.a" in machine.linked()


def test_a_tarball_under_the_name_of_the_release_must_be_that_release(machine):
    machine.tarball("brought/otf2-3.0.3.tar.gz", OTF2_CONFIGURE + "# changed")
    assert "its SHA-256 is" in machine.run("demo", status=1, SOURCES="brought")


@pytest.mark.parametrize("configure, message", [
    (OTF2_CONFIGURE + "echo no compiler; exit 1", "no compiler\n.*could not build otf2"),
    (OTF2_CONFIGURE.replace("3.0.3", "2.3"), "otf2 .* too old")], ids=["fails", "old"])
def test_a_source_that_does_not_serve_is_named(machine, configure, message):
    machine.tarball("brought/otf2.tgz", configure)
    assert re.search(message, machine.run("demo", status=1, SOURCES="brought"))


@pytest.mark.parametrize("conda", ["micromamba", "mamba", "conda"])
def test_conda_gives_only_what_is_missing_and_no_shared_library(machine, conda):
    machine.program(f"bin/{conda}", CONDA)
    (machine.folder / "pkgconfig/zlib.pc").unlink()
    machine.run("demo", SOURCES="served")
    asked = (machine.folder / "asked").read_text().splitlines()
    assert all("--override-channels -c conda-forge" in line for line in asked)
    assert {line.split()[-1] for line in asked} - {"llvm-openmp"} == {"zlib"}
    assert "-l:libz.a" in machine.linked()
    assert not list((machine.checkout / "build/prerequisites/lib").glob("*.so*"))


def test_a_newer_python_beside_an_old_one_is_taken(machine):
    machine.program("bin/python3", "exit 1")
    machine.program("bin/python3.11", "")
    machine.program("checkout/configure", 'echo "$PYTHON" >"$HOME/configured"')
    machine.run("demo", SOURCES="served")
    assert (machine.folder / "configured").read_text() == f"{machine.folder}/bin/python3.11\n"


def test_a_tool_that_cannot_be_got_is_named(machine):
    machine.program("bin/conda", "exit 1")
    (machine.folder / "bin/make").unlink()
    assert re.search("did not give make.*\n.*make is missing", machine.run("demo", status=1))


@pytest.mark.parametrize("arguments, variables, message", [
    (["demo"], {"SOURCES": "nowhere"}, "nowhere, which does not exist"),
    (["demo"], {"MPICC": "mpicc.other"}, "wrapper mpicc.other is missing"),
    (["demo"], {"PYTHON": "python2"}, "PYTHON=python2 is not"),
    (["install"], {}, "install takes one folder"),
    (["install", "configure/below"], {}, "cannot write to"),
    (["install", "my tools"], {"SOURCES": "served"}, "a space in its path")])
def test_bad_input_is_named(machine, arguments, variables, message):
    assert message in machine.run(*arguments, status=1, **variables)


def test_bootstrap_and_the_recipes_agree_with_configure():
    configure, supplier, releases, conda, spack = ((ROOT / name).read_text() for name in [
        "configure.ac", "prerequisites.sh", "prerequisites.txt", "doc/recipes/conda/recipe.yaml",
        "doc/recipes/spack_repo/mpitrace/packages/mpitrace/package.py"])
    wanted = set(re.findall(r"PKG_CHECK_MODULES\(\[\w+\], \[(.*?)\]", configure)) - {"cmocka"}
    assert set(re.findall(r"pkg-config --exists '(.*)'", supplier)) == wanted
    version = re.search(r"AC_INIT\(\[mpitrace\], \[(.*?)\]", configure)[1]
    assert f"version: {version}\n" in conda and f'version("{version}")' in spack
    checksum, address = re.search(r"(?m)^otf2 (\w{64}) (https://\S+)$", releases).groups()
    assert f"url: {address}\n      sha256: {checksum}\n" in conda
