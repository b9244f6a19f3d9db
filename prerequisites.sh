# Gets what the build needs and the machine lacks, without root. For ./bootstrap, which sources it.
#
# The tracer is a guest in the application, so no library from here may stand in for one of the
# application's. They are linked statically, and the tracer's export map hides them. Two cannot be:
# hwloc, which the tracer loads apart from the application, and conda-forge's Jansson, which gets a
# name that nothing else asks for.
# shellcheck shell=bash

supplied=$PWD/build/prerequisites
tools=$supplied/tools
loaded=$supplied/loaded # what must still be there at run time

# ---- What is there

has_automake() { [[ $(automake --version) =~ \ 1\.([0-9]+) ]] && ((BASH_REMATCH[1] >= 15)); }

# RHEL 8's python3 is too old, and its newer ones go by their versions.
find_python() {
    local python candidates=(python3 python3.{14..8})
    [[ -z ${PYTHON:-} ]] || candidates=("$PYTHON")
    for python in "${candidates[@]}"; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 8))' 2>/dev/null; then
            command -v "$python"
            return
        fi
    done
    return 1
}

is_present() {
    case $1 in
    perl) perl -MData::Dumper -MThread::Queue -e 1 ;;
    automake) has_automake ;;
    libtool) have libtoolize ;;
    pkgconf) have pkg-config ;;
    python) find_python ;;
    curl) have curl || have wget ;;
    otf2) pkg-config --exists 'otf2 >= 3.0' ;;
    zlib) pkg-config --exists 'zlib' ;;
    elfutils) pkg-config --exists 'libdw libelf' ;;
    jansson) pkg-config --exists 'jansson >= 2.11' ;;
    hwloc) pkg-config --exists 'hwloc >= 2.1 hwloc < 3' ;;
    *) have "$1" ;;
    esac >/dev/null 2>&1
}

# ---- What the build learns of a library

# usage: [library_folder=...] describe FOLDER MODULE VERSION FLAGS [REQUIRED_MODULE]
# Written last, so that a library which was interrupted counts as missing.
describe() {
    mkdir -p "$1/lib/pkgconfig"
    cat >"$1/lib/pkgconfig/$2.pc" <<END
libdir=${library_folder:-$1/lib}
Name: $2
Description: $2 for mpitrace
Version: $3
Requires: ${5:-}
Cflags: -I$1/include
Libs: -L\${libdir} $4
END
}

version_in() { sed -n 's/^Version: *//p' "$1"; }

# usage: adopt PREFIX FOLDER PATH...
adopt() {
    mkdir -p "$2"
    (cd "$1" && cp -RL --parents "${@:3}" "$2")
}

# usage: adopt_static PREFIX MODULE LIBRARY HEADER...
adopt_static() {
    adopt "$1" "$supplied" "lib/$3" "${@:4}"
    describe "$supplied" "$2" "$(version_in "$1/lib/pkgconfig/$2.pc")" "-l:$3 -lm"
}

# usage: adopt_elfutils PREFIX VERSION [LIBRARY...], with the libraries that it needs beside zlib
adopt_elfutils() {
    local libraries=(libdw.a libelf.a "${@:3}")
    adopt "$1" "$supplied" include/{dwarf.h,elfutils,gelf.h,libelf.h} "${libraries[@]/#/lib/}"
    describe "$supplied" libelf "$2" "" libdw
    describe "$supplied" libdw "$2" "${libraries[*]/#/-l:} -ldl" zlib
}

adopt_hwloc() {
    adopt "$1" "$loaded" include/{hwloc.h,hwloc}
    library_folder=$1/lib describe "$loaded" hwloc "$(version_in "$1/lib/pkgconfig/hwloc.pc")" -lhwloc
}

# ---- From conda-forge

find_conda() { type -P micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}" | sed -n 1p; }

# usage: conda_add PREFIX [OPTION]... PACKAGE...
conda_add() {
    local verb=create
    if [[ -d $1/conda-meta ]]; then verb=install; else rm -rf "$1"; fi
    "$(find_conda)" "$verb" -q -y -p "$1" --override-channels -c conda-forge "${@:2}"
}

from_conda() {
    local packages=$supplied/packages
    case $1 in
    pkgconf) conda_add "$tools/conda" pkg-config ;;
    python) conda_add "$tools/conda" 'python>=3.8' ;;
    zlib)
        conda_add "$packages/zlib" --no-deps zlib
        adopt_static "$packages/zlib" zlib libz.a include/{zlib,zconf}.h
        ;;
    elfutils)
        conda_add "$packages/elfutils" --no-deps elfutils bzip2 liblzma-static zstd-static
        adopt_elfutils "$packages/elfutils" "$(version_in "$packages/elfutils/lib/pkgconfig/libdw.pc")" \
            libbz2.a liblzma.a libzstd.a
        ;;
    jansson)
        local renamed=libmpitrace-jansson.so.4
        conda_add "$packages/jansson" 'jansson>=2.11' patchelf
        adopt "$packages/jansson" "$loaded" include/jansson{,_config}.h lib/libjansson.so
        mv "$loaded/lib/libjansson.so" "$loaded/lib/$renamed"
        "$packages/jansson/bin/patchelf" --set-soname $renamed "$loaded/lib/$renamed"
        describe "$loaded" jansson "$(version_in "$packages/jansson/lib/pkgconfig/jansson.pc")" \
            -l:$renamed
        ;;
    hwloc)
        # By way of libxml2, ICU would bring a libstdc++.
        CONDA_PINNED_PACKAGES='icu<1' MAMBA_PINNED_PACKAGES='icu<1' \
            conda_add "$loaded/hwloc" 'libhwloc>=2.1,<3'
        adopt_hwloc "$loaded/hwloc"
        ;;
    omp-tools)
        conda_add "$packages/openmp" --no-deps llvm-openmp
        adopt "$packages/openmp" "$supplied/openmp" include/omp-tools.h
        ;;
    *) conda_add "$tools/conda" "$1" ;;
    esac
}

# ---- From source

release_of() { sed -n "s/^$1 //p" prerequisites.txt; }
checksum_of() { sha256sum <"$1" | cut -d' ' -f1; }

# Takes the names that Debian gives its upstream tarballs too.
tarball_of() {
    [[ -e $sources && $(release_of "$1") ]] || return 0
    find -L "$sources" -maxdepth 1 -type f -iname "$1[-_.0-9]*" ! -name '*.debian.tar.*' \
        \( -name '*.tar' -o -name '*.t[gx]z' -o -name '*.tar.[gx]z' -o -name '*.tar.bz2' \) |
        sort -V | tail -n 1
}

# usage: verify NAME FILE
verify() {
    local wanted address found
    read -r wanted address <<<"$(release_of "$1")"
    found=$(checksum_of "$2")
    [[ $found != "$wanted" ]] || return 0
    say "${2%.part} is not the release ${address##*/}: its SHA-256 is $found, and should be $wanted"
    return 1
}

download() {
    local address file
    address=$(release_of "$1" | cut -d' ' -f2)
    file=$downloads/${address##*/}
    need curl
    mkdir -p "$downloads"
    say "downloading $address"
    if have curl; then
        curl -fsSL --connect-timeout 20 -o "$file.part" "$address"
    else
        wget -nv --timeout=20 --tries=2 -O "$file.part" "$address"
    fi || {
        rm -f "$file.part"
        die "could not download $1. Run ./bootstrap fetch on a machine with internet, bring its" \
            "build/sources here, or set SOURCES to a tarball whose name begins with $1"
    }
    verify "$1" "$file.part" || { rm "$file.part" && exit 1; }
    mv "$file.part" "$file"
}

make_install() {
    [[ -x configure ]] || autoreconf -i
    ./configure "$@"
    make -j"$(nproc)"
    make install
}

# In the unpacked source. -std: C23, which newer compilers assume, rejects these releases.
compile() {
    local stage=$PWD/stage static=(--disable-shared --enable-static --disable-dependency-tracking)
    local folders=(--prefix="$stage" --libdir="$stage/lib") part
    export CC=${CC:-cc} CFLAGS="${CFLAGS:--O2} -std=gnu11 -fPIC -Wno-error" MAKEFLAGS=
    case $1 in
    pkgconf)
        make_install --prefix="$tools" "${static[@]}"
        ln -sf pkgconf "$tools/bin/pkg-config"
        ;;
    python)
        CFLAGS=-O0 ./configure --prefix="$tools" --without-ensurepip --disable-test-modules
        make -j"$(nproc)"
        make install COMPILEALL_OPTS=-r0
        ;;
    otf2)
        make_install "${folders[@]}" "${static[@]}" CC="$CC" CXX="${CXX:-c++}" CFLAGS="$CFLAGS" \
            PYTHON=: PYTHON_FOR_GENERATOR=: SPHINX=: --without-sionlib
        adopt_static "$stage" otf2 libotf2.a include/otf2
        ;;
    zlib)
        make_install "${folders[@]}" --static
        adopt_static "$stage" zlib libz.a include/{zlib,zconf}.h
        ;;
    elfutils)
        ./configure "${folders[@]}" --disable-{debuginfod,libdebuginfod,demangler,nls} \
            --disable-dependency-tracking --without-{bzlib,lzma,zstd} \
            CPPFLAGS="$(pkg-config --cflags zlib)" LDFLAGS="$(pkg-config --libs-only-L zlib)"
        for part in lib libelf libcpu backends libebl libdwelf libdwfl libdw; do
            make -j"$(nproc)" -C $part install
        done
        make install-pkgincludeHEADERS
        adopt_elfutils "$stage" "$(version_in config/libdw.pc)"
        ;;
    jansson)
        make_install "${folders[@]}" "${static[@]}"
        adopt_static "$stage" jansson libjansson.a include/jansson{,_config}.h
        ;;
    hwloc)
        ./configure --prefix="$loaded/hwloc" --libdir="$loaded/hwloc/lib" \
            --disable-{dependency-tracking,io,libxml2,libudev,cairo,plugins}
        make -j"$(nproc)" -C hwloc install
        make -C include install
        install -D -m 644 hwloc.pc "$loaded/hwloc/lib/pkgconfig/hwloc.pc"
        adopt_hwloc "$loaded/hwloc"
        ;;
    *) make_install --prefix="$tools" ;;
    esac
}

unpack_and_compile() {
    local folder=$supplied/unpacked
    rm -rf "$folder"
    mkdir "$folder"
    tar -xf "$2" -C "$folder" --strip-components=1 --no-same-owner
    (cd "$folder" && compile "$1")
    rm -rf "$folder"
}

from_tarball() {
    local name=$1 tarball=$2
    if [[ $(release_of "$name") == */"${tarball##*/}" ]]; then
        verify "$name" "$tarball" || exit
    elif [[ $(release_of "$name") != "$(checksum_of "$tarball") "* ]]; then
        say "${tarball##*/} is not a release whose checksum is known, and is used as you brought it"
    fi
    case $tarball in
    *xz) need xz ;;
    *bz2) need bzip2 ;;
    esac
    case $name in
    autoconf | automake) need perl m4 ;;
    libtool | elfutils) need m4 ;;
    esac
    say "building $name from ${tarball##*/}"
    attempt "$name" unpack_and_compile "$name" "$tarball" || {
        tail "$supplied/$name.log" >&2
        die "could not build $name from $tarball; see $supplied/$name.log"
    }
}

# ---- The choice among them

# usage: attempt NAME FUNCTION...
# In a shell of its own, because this one ignores errors in whatever it calls as a condition.
attempt() {
    [[ $supplied$loaded != *[[:space:]]* ]] ||
        die "$1 is missing, and cannot be put in a folder with a space in its path"
    mkdir -p "$supplied"
    bash -euo pipefail -c "$(declare -p supplied tools loaded && declare -f)"'; "$@"' bash "${@:2}" \
        >"$supplied/$1.log" 2>&1 </dev/null
}

try_conda() {
    [[ $1 != otf2 && $(find_conda) ]] || return
    say "getting $1 from conda-forge"
    attempt "$1" from_conda "$1" && return
    say "conda-forge did not give $1; see $supplied/$1.log"
    return 1
}

need() {
    local name tarball
    for name; do
        ! is_present "$name" || continue
        tarball=$(tarball_of "$name")
        if [[ $tarball ]]; then
            from_tarball "$name" "$tarball"
        elif ! try_conda "$name"; then
            [[ $(release_of "$name") ]] ||
                die "$name is missing: load a module that has it, or put micromamba, mamba or conda on PATH"
            tarball=$(sources=$downloads tarball_of "$name")
            [[ $tarball ]] || download "$name"
            from_tarball "$name" "$(sources=$downloads tarball_of "$name")"
        fi
        hash -r
        is_present "$name" ||
            die "$name is still missing or too old; see $supplied/$name.log"
    done
}

# SOURCES is a folder of tarballs, or one tarball.
use_prerequisites() {
    downloads=$PWD/build/sources
    sources=${SOURCES:-$downloads}
    [[ -z ${SOURCES:-} || -e $SOURCES ]] || die "SOURCES names $SOURCES, which does not exist"
    export PATH=$tools/bin:$tools/conda/bin:$PATH
    export PKG_CONFIG_PATH=$loaded/lib/pkgconfig:$supplied/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
}

# aclocal looks only in its own prefix for the macros of the other two.
need_autotools() {
    local tool
    need autoconf automake libtool pkgconf
    for tool in libtoolize pkg-config; do
        tool=$(realpath "$(command -v $tool)")
        export ACLOCAL_PATH=${ACLOCAL_PATH:+$ACLOCAL_PATH:}${tool%/*/*}/share/aclocal
    done
}

need_libraries() {
    [[ -z ${PYTHON:-} ]] || is_present python || die "PYTHON=$PYTHON is not Python 3.8 or later"
    need pkgconf otf2 zlib elfutils jansson hwloc python
    PYTHON=$(find_python)
    export PYTHON
}

# Prints configure's option for omp-tools.h, which the build can do without.
openmp_option() {
    local header=$supplied/openmp/include/omp-tools.h pattern
    for pattern in /usr/include /usr/lib/llvm-*/lib/clang/*/include /usr/lib*/clang/*/include; do
        [[ ! -e $pattern/omp-tools.h ]] || return 0
    done
    if [[ -e $header ]] || try_conda omp-tools; then echo "--with-ompt=${header%/*}"; fi
}

fetch_releases() {
    local name
    use_prerequisites
    while read -r name _; do
        [[ $name == \#* || $(sources=$downloads tarball_of "$name") ]] || download "$name" </dev/null
    done <prerequisites.txt
    say "the sources of all prerequisites are in $downloads"
}
