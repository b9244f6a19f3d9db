"""Quick guards for what .ci/old-linux checks in full."""
import re

from support.programs import output_of

OLDEST_GLIBC = (2, 28)
# What newer headers and compilers call in place of functions that 2.28 has.
RENAMED = r"__isoc23_\w+|[fl]?stat(at)?(64)?|mknod(at)?|__libc_single_threaded"


def versioned_symbols(binary, which):
    text = output_of("objdump", "--dynamic-syms", binary)
    return [(name, (int(major), int(minor))) for line in text.splitlines()
            if ("*UND*" in line) == (which == "needed")
            for major, minor, name in re.findall(r"GLIBC_(\d+)\.(\d+)\S*\s+(\S+)$", line)]


def too_new(binary):
    """glibc keeps each version of a function, so the oldest one tells when the function came."""
    libraries = re.findall(r"/\S*/(?:lib(?:c|m|dl|rt|pthread)\.so|ld-linux)\S*",
                           output_of("ldd", binary))
    old = {name for library in libraries for name, version in versioned_symbols(library, "defined")
           if version <= OLDEST_GLIBC}
    needed = versioned_symbols(binary, "needed")
    assert needed
    return [name for name, _ in needed if name not in old and not re.fullmatch(RENAMED, name)]


def test_no_function_is_newer_than_the_oldest_glibc(build):
    products = [*build.directory.glob(".libs/libmpitrace*.so"), build.stats, build.recover,
                build.directory / "mpitrace"]
    assert {product.name: names for product in products if (names := too_new(product))} == {}


def test_a_newer_function_would_be_found(tmp_path):
    """Where glibc is too old to have it, the linker is the guard."""
    (tmp_path / "new.c").write_text("int gettid(void), getpid(void);\n"
                                    "int f(void) { return gettid() + getpid(); }")
    output_of("cc", "-shared", "-fPIC", "new.c", "-o", "new.so", cwd=tmp_path)
    version = tuple(map(int, re.findall(r"\d+", output_of("getconf", "GNU_LIBC_VERSION"))[:2]))
    assert too_new(tmp_path / "new.so") == ["gettid"] * (version >= (2, 30))
