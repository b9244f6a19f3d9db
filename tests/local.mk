include tests/analyzer/local.mk
include tests/otf2out/local.mk
