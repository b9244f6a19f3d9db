ACLOCAL_AMFLAGS = -I .build-aux/m4

AM_CPPFLAGS = -D_GNU_SOURCE $(OTF2_CFLAGS) $(ZLIB_CFLAGS) $(LIBDW_CFLAGS) $(JANSSON_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden $(WARNING_CFLAGS) $(SANITIZER_FLAGS)

bin_PROGRAMS =
check_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
include_HEADERS =
dist_man_MANS = doc/mpitrace.7
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = README.md LICENSE bootstrap doc

include otf2out/local.mk
include pmpi/local.mk
include analyzer/local.mk
include tests/local.mk
include bench/local.mk
