# Unit tests are the programs in TESTS; everything else is pytest's. See doc/testing.md.
TESTS =
# A folder that is named whole brings along whatever was built or cached in it.
EXTRA_DIST += $(wildcard $(srcdir)/tests/*/*.py) tests/conftest.py tests/demo.sh tests/programs \
    tests/layers/order.txt tests/pytest.ini tests/report/hurry.c tests/run-pytest.sh \
    tests/support/tsan.supp

include tests/analyzer/local.mk
include tests/library/local.mk
include tests/otf2out/local.mk

check-local: check-pytest

check-pytest: all $(check_PROGRAMS)
	$(srcdir)/tests/run-pytest.sh $(abs_srcdir)/tests --build=$(abs_builddir) \
	    $(if $(TRACES),--traces=$(abspath $(TRACES))) $(PYTEST_FLAGS)

demo: all
	$(srcdir)/tests/demo.sh $(srcdir) $(MPI_FLAVOUR) '$(MPICC)' '$(MPIEXEC)'

.PHONY: check-pytest demo
