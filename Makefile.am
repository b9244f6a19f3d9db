ACLOCAL_AMFLAGS = -I .build-aux/m4

AM_CPPFLAGS = -D_GNU_SOURCE $(OTF2_CFLAGS) $(ZLIB_CFLAGS) $(LIBDW_CFLAGS) $(JANSSON_CFLAGS) \
    $(HWLOC_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden $(WARNING_CFLAGS) $(SANITIZER_FLAGS)

# The compiler is MPI's wrapper, which names MPI's libraries in every link. This drops them again.
WITHOUT_MPI = -Wl,--as-needed

bin_PROGRAMS =
check_PROGRAMS =
lib_LTLIBRARIES =
backendexec_LTLIBRARIES =
noinst_LTLIBRARIES =
include_HEADERS =
dist_man_MANS = doc/mpitrace.7
CLEANFILES =
ARFLAGS = cr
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
module_DATA = $(PACKAGE_VERSION)-$(MPI_FAMILY)
$(module_DATA): pmpi/modulefile.in Makefile
	$(AM_V_GEN)sed -e 's|[@]version@|$(PACKAGE_VERSION)|' \
	    -e 's|[@]bindir@|$(bindir)|; s|[@]libdir@|$(libdir)|; s|[@]mandir@|$(mandir)|' \
	    -e 's|[@]includedir@|$(includedir)|' $(srcdir)/pmpi/modulefile.in >$@
CLEANFILES += $(module_DATA)
EXTRA_DIST += pmpi/modulefile.in

# What belongs to this build's MPI alone. Builds for other MPIs have their folders beside it.
backendexecdir = $(libdir)/mpitrace/$(BACK_END)
backendexec_DATA = launcher-folder
launcher-folder: Makefile
	$(AM_V_GEN)dirname "$$(command -v $(firstword $(MPIEXEC)))" >$@
CLEANFILES += launcher-folder

# The build directory has the same layout, so that it works without being installed.
all-local: $(backendexec_LTLIBRARIES)
	@$(MKDIR_P) .libs/mpitrace/$(BACK_END) && for file in $(backendexec_LTLIBRARIES:.la=.so); do \
	    test -e .libs/mpitrace/$(BACK_END)/$$file || ln -s ../../$$file .libs/mpitrace/$(BACK_END); done

# The files that the builds share stay until the last back end goes.
uninstall: uninstall-backendexecLTLIBRARIES uninstall-backendexecDATA
	test ! -d '$(DESTDIR)$(backendexecdir)' || rmdir '$(DESTDIR)$(backendexecdir)'
	set -- '$(DESTDIR)$(libdir)'/mpitrace/$(MPI_FAMILY)-*; \
	    test -e "$$1" || $(MAKE) $(AM_MAKEFLAGS) uninstall-moduleDATA
	set -- '$(DESTDIR)$(libdir)'/mpitrace/*; test -e "$$1" || $(MAKE) $(AM_MAKEFLAGS) uninstall-am

AM_DISTCHECK_CONFIGURE_FLAGS = MPICC='$(MPICC)'
