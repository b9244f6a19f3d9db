noinst_LTLIBRARIES += libotf2out.la
libotf2out_la_SOURCES = \
    otf2out/convert.h \
    otf2out/format/archive.h \
    otf2out/format/journal.h \
    otf2out/format/profile.h \
    otf2out/journal/writer.c \
    otf2out/journal/writer.h
libotf2out_la_LIBADD = $(OTF2_LIBS) $(ZLIB_LIBS) $(LIBDW_LIBS) $(JANSSON_LIBS)
