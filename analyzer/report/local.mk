bin_PROGRAMS += mpitrace-stats
mpitrace_stats_LDADD = libanalyzer.la $(JANSSON_LIBS) $(ZLIB_LIBS) -lm
mpitrace_stats_SOURCES = \
    analyzer/cli/main.c \
    analyzer/cli/options.c \
    analyzer/cli/options.h \
    analyzer/cli/values.c \
    analyzer/cli/values.h \
    analyzer/report/json/fields.c \
    analyzer/report/json/fields.h \
    analyzer/report/json/figures.c \
    analyzer/report/json/figures.h \
    analyzer/report/json/json.c \
    analyzer/report/json/json.h \
    analyzer/report/order.c \
    analyzer/report/order.h \
    analyzer/report/view.h
