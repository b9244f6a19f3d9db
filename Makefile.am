ACLOCAL_AMFLAGS = -I .build-aux/m4

AM_CPPFLAGS = -D_GNU_SOURCE $(OTF2_CFLAGS) $(ZLIB_CFLAGS) $(LIBDW_CFLAGS) $(JANSSON_CFLAGS) \
    $(HWLOC_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden $(WARNING_CFLAGS) $(SANITIZER_FLAGS)

bin_PROGRAMS =
check_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
include_HEADERS =
dist_man_MANS = doc/mpitrace.7
CLEANFILES =
EXTRA_DIST = README.md LICENSE bootstrap prerequisites.sh prerequisites.txt doc

include otf2out/local.mk
include pmpi/local.mk
include pmpi/command/local.mk
include analyzer/local.mk
include tests/local.mk
include bench/local.mk

doc_DATA = $(wildcard $(srcdir)/doc/*.md) doc/report.png
exampledir = $(docdir)/example
example_DATA = doc/example/pairs.c

# Made here and not by configure, which leaves ${prefix} unexpanded in the directories.
moduledir = $(datadir)/modulefiles/mpitrace
module_DATA = $(PACKAGE_VERSION)-$(MPI_FLAVOUR)
$(module_DATA): pmpi/modulefile.in Makefile
	$(AM_V_GEN)sed -e 's|[@]version@|$(PACKAGE_VERSION)|; s|[@]flavour@|$(MPI_FLAVOUR)|' \
	    -e 's|[@]bindir@|$(bindir)|; s|[@]libdir@|$(libdir)|; s|[@]mandir@|$(mandir)|' \
	    -e 's|[@]includedir@|$(includedir)|' $(srcdir)/pmpi/modulefile.in >$@
CLEANFILES += $(module_DATA)
EXTRA_DIST += pmpi/modulefile.in

AM_DISTCHECK_CONFIGURE_FLAGS = MPICC='$(MPICC)'
