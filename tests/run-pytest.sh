#!/bin/sh
# Runs pytest with the first Python that has it and OTF2's bindings. The python3 on PATH is often
# a virtual environment or pyenv's, which cannot see the system's packages.
for python in ${TEST_PYTHON:-} python3 /usr/bin/python3; do
    if "$python" -c 'import otf2, pytest' 2>/dev/null; then
        exec "$python" -B -m pytest "$@"
    fi
done
echo "no Python with pytest and otf2: install python3-pytest and python3-otf2," \
    "or set TEST_PYTHON" >&2
exit 1
