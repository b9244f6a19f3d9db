/* How a job's processes tell the mpitrace command what became of them. The command names a folder
 * of its own, and each note is a file there, so hosts need share no more than a directory. Any
 * thread may leave one. It needs only the C library. */
#ifndef MPITRACE_COMMON_NOTES_H
#define MPITRACE_COMMON_NOTES_H

#include <stdbool.h>

#define NOTES_VARIABLE "MPITRACE_NOTES"

/* The first byte of the file. The text follows. */
enum note_kind {
    NOTE_STARTED = 's',   /* a run has begun in this absolute directory */
    NOTE_CONVERTED = 'c', /* and has written its archive or profile there */
    NOTE_NOT_FIRST = 'n', /* this program is a rank other than 0, which its launcher did not say */
    NOTE_UNTRACED = 'u',  /* a program runs untraced, for this reason */
    NOTE_HAS_MPI = 'm',   /* this program has loaded both MPI and libmpitrace */
    NOTE_LAUNCHED = 'l',  /* a launcher's command line names this program */
    NOTE_GATHERER = 'g',  /* this line starts a program on a launch's hosts */
};

/* Replaces an equal note, and a directory keeps only its latest. False if no command is listening.
 */
bool note_leave(enum note_kind kind, const char *text);

#endif
