if HAVE_CMOCKA
check_PROGRAMS += tests/library/round_trips
TESTS += tests/library/round_trips
tests_library_round_trips_SOURCES = tests/library/round_trips.c pmpi/run/round_trips.c
tests_library_round_trips_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_library_round_trips_LDADD = libcommon.la $(CMOCKA_LIBS)

check_PROGRAMS += tests/library/account
TESTS += tests/library/account
tests_library_account_SOURCES = tests/library/account.c pmpi/sampling/account.c
tests_library_account_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_library_account_LDADD = libcommon.la $(CMOCKA_LIBS)
endif
