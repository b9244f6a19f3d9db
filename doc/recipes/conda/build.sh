#!/usr/bin/env bash
set -euo pipefail

cd "$SRC_DIR/otf2"
./configure --prefix="$SRC_DIR/static" --libdir="$SRC_DIR/static/lib" --disable-shared \
    --enable-static --without-sionlib CC="$CC" CXX="$CXX" CFLAGS="$CFLAGS -std=gnu11 -fPIC" \
    PYTHON=: PYTHON_FOR_GENERATOR=: SPHINX=:
make -j"$CPU_COUNT"
make install
rm "$SRC_DIR/static/lib/libotf2.la" # with it, libtool leaves the library out of our programs

cd "$SRC_DIR/mpitrace"
mkdir -p .build-aux/m4 "$SRC_DIR/openmp"
cp "$BUILD_PREFIX/include/omp-tools.h" "$SRC_DIR/openmp"
autoreconf -i
./configure --prefix="$PREFIX" --with-ompt="$SRC_DIR/openmp" MPICC="$PREFIX/bin/mpicc" \
    PYTHON="$BUILD_PREFIX/bin/python3" \
    PKG_CONFIG_PATH="$SRC_DIR/static/lib/pkgconfig:$PREFIX/lib/pkgconfig"
make -j"$CPU_COUNT"
make install
find "$PREFIX/lib" -name 'libmpitrace*.la' -delete
