/* The library's messages: one line each on stderr, with its prefix. */
#ifndef MPITRACE_BASE_SAY_H
#define MPITRACE_BASE_SAY_H

struct descriptor;

/* Stderr is the one that the process was started with: the application may put a file of its own in
 * its stead. The first is told it, by the front. The second keeps a copy, as recording
 * is about to begin, and the third gives that up in the child of a fork. */
void say_note_stderr(const struct descriptor *at_start);
void say_keep_stderr(void);
void say_release_stderr(void);

/* Control characters in the arguments are shown as '?'. Bypasses the application's stdio. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* One message for each line of `text`. */
void say_lines(const char *text);

#endif
