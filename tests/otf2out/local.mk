EXTRA_DIST += tests/otf2out

check_PROGRAMS += tests/otf2out/replay
tests_otf2out_replay_LDADD = libotf2out.la
