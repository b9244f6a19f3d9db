/* The command's end of otf2out/common/notes.h: a new folder that only its own job knows. So what it
 * reads there is never of an earlier run, or of another job in the same directory. */
#ifndef MPITRACE_COMMAND_INBOX_H
#define MPITRACE_COMMAND_INBOX_H

#include "otf2out/common/notes.h"
#include "pmpi/command/base.h"

#include <time.h>

struct note {
    enum note_kind kind;
    const char *text;
    struct timespec time;
};

struct notes {
    struct note *at; /* oldest first */
    size_t count;
};

/* Makes the folder and names it in the environment. `shared` says that other hosts must see it. */
void inbox_open(bool shared);

/* Whether the environment names a folder that is there: ours, or that of a command further out. */
bool inbox_exists(void);

/* The directory that the folder is or was in. */
const char *inbox_parent(void);

struct notes inbox_read(void);
void inbox_remove(void);

/* The oldest note of that kind's text, or null. */
const char *first_note(const struct notes *notes, enum note_kind kind);

#endif
