"""What the library exports, needs and installs."""
import fnmatch
import os
import re

from support.programs import SOURCES, output_of, symbols_of


def test_every_routine_is_wrapped_or_documented(build, programs):
    page = (SOURCES.parents[1] / "doc/routines.md").read_text()
    section = re.search(r"^## Not wrapped$(.*?)(^## |\Z)", page, re.M | re.S)[1]
    exceptions = re.findall(r"`([^`]+)`", section)
    assert len(programs.routines) > 400
    assert not any(fnmatch.fnmatchcase("MPI_Send", pattern) for pattern in exceptions)
    assert [name for name in sorted(programs.routines - symbols_of(build.back_end))
            if not any(fnmatch.fnmatchcase(name, pattern) for pattern in exceptions)] == []


def test_only_entry_points_are_exported(build):
    lines = output_of("nm", "--dynamic", "--defined-only", "--format=posix", build.library)
    names = [line.split()[0] for line in lines.splitlines()]
    allowed = ("mpix?_|mpitrace_|(dlsym|dlclose|sigaction|signal|__sysv_signal|ompt_start_tool|"
               "pthread_create|pthread_sigmask|sigprocmask|sigaltstack|sched_yield)$")
    assert [name for name in names if not re.match(allowed, name, re.I)] == []


def test_c_programs_need_no_fortran_library(build):
    assert not re.search("fortran|mpifh|usempi|fort\\.", output_of("ldd", build.back_end))


def test_installed_library_links_through_pkg_config(job, programs):
    prefix = job.folder / "prefix"
    output_of("make", "-C", job.build.directory, "install", f"DESTDIR={prefix}",
              env={**os.environ, "MAKEFLAGS": ""})
    installed = {path.name: path for path in prefix.rglob("*")}
    assert {"libmpitrace.so", "mpitrace.h", "mpitrace-stats", "mpitrace-recover", "mpitrace.pc",
            "mpitrace", "mpitrace.1", "mpitrace-stats.1", "mpitrace-recover.1"} <= set(installed)
    flags = output_of("pkg-config", "--define-prefix", "--cflags", "--libs", "mpitrace",
                      env={**os.environ, "PKG_CONFIG_PATH": installed["mpitrace.pc"].parent})
    program = programs.compile("languages/phases.c", *flags.split(),
                               f"-Wl,-rpath,{installed['libmpitrace.so'].parent}")
    job.run(1, [program], preload=False)
    assert "MPI_Barrier" in output_of(installed["mpitrace-stats"], job.directory)
