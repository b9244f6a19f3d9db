"""CI installs all that the tests need, so there a test may be skipped only for these reasons."""
import re

ANYWHERE = ["^this MPI (lacks|cannot|has no static)", "^this (machine|kernel|user)",
            r"^needs \w+ CPUs", "is built for this MPI$", r"^this build has no \w+ sanitizer",
            "^no folder of other tools' archives", "^only with LONG_TESTS=1"]


def is_excused(reason, build):
    excuses = list(ANYWHERE)
    if build.flavour == "mpich":  # Debian's applications are built for Open MPI
        excuses += ["built for another MPI", "Open MPI", "MPICH"]
    if build.settings["sanitizer"]:
        excuses.append("sanitiz")
    if build.settings["processor"] != "x86_64":
        excuses.append("x86-64")
    return any(re.search(excuse, reason) for excuse in excuses)
