# Unit tests are the programs in TESTS; everything else is pytest's. See doc/testing.md.
TESTS =
EXTRA_DIST += tests/conftest.py tests/demo.sh tests/library tests/openmp tests/programs tests/pytest.ini \
    tests/run-pytest.sh tests/support

include tests/analyzer/local.mk
include tests/otf2out/local.mk

check-local: check-pytest

check-pytest: all $(check_PROGRAMS)
	$(srcdir)/tests/run-pytest.sh $(abs_srcdir)/tests --build=$(abs_builddir) \
	    $(if $(TRACES),--traces=$(abspath $(TRACES))) $(PYTEST_FLAGS)

demo: all
	$(srcdir)/tests/demo.sh $(srcdir) $(MPI_FLAVOUR) '$(MPICC)' '$(MPIEXEC)'

.PHONY: check-pytest demo
