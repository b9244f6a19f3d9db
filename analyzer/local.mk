noinst_LTLIBRARIES += libanalyzer.la
libanalyzer_la_SOURCES = \
    analyzer/analyze.h \
    analyzer/base/memory.c \
    analyzer/base/memory.h \
    analyzer/model/figures.h \
    analyzer/model/names.c \
    analyzer/model/result.c \
    analyzer/model/result.h
libanalyzer_la_LIBADD = $(OTF2_LIBS) -lm

include analyzer/report/local.mk
