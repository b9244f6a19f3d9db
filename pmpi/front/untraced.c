#include "pmpi/front/untraced.h"

#include "otf2out/common/launcher.h"
#include "otf2out/common/notes.h"
#include "otf2out/common/values.h"
#include "pmpi/base/shared.h"
#include "pmpi/front/choice.h"
#include "pmpi/front/interface.h"
#include "pmpi/loader/executable.h"
#include "pmpi/loader/openmp.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static pid_t first_process;
static bool explained;

void untraced_begin(void)
{
    first_process = getpid();
    mpitrace_front.standard_error = descriptor_of(STDERR_FILENO);
}

bool untraced_is_child(void)
{
    return first_process != getpid();
}

/* Like the back end's `say`, which needs more than the C library. */
static void write_line(const char *opening, const char *text)
{
    char line[1200];
    snprintf(line, sizeof line - 1, "mpitrace: %s%s", opening, text);
    size_t length = strlen(line);
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)line[i] < ' ' || line[i] == 0x7f)
            line[i] = '?';
    line[length++] = '\n';
    sigset_t of_writing, mask;
    sigemptyset(&of_writing);
    sigaddset(&of_writing, SIGPIPE);
    sigaddset(&of_writing, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &of_writing, &mask);
    int error = descriptor_write(&mpitrace_front.standard_error, &(struct iovec){line, length}, 1);
    if (error == EPIPE || error == EFBIG)
        sigtimedwait(&of_writing, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void explain(const char *reason)
{
    if (__atomic_exchange_n(&explained, true, __ATOMIC_RELAXED) || !launcher_says_first_rank())
        return;
    write_line("the program runs untraced: ", reason);
    note_leave(NOTE_UNTRACED, reason);
}

void untraced_explain_start(const struct definer *next)
{
    char reason[512];
    if (choice_refusal()) {
        explain(choice_refusal());
    } else if (next->address && !mpitrace_front.linkage.mpi.headers) {
        snprintf(reason, sizeof reason,
                 "its MPI (%.400s) has no profiling interface, as is usual for serial stubs",
                 next->module.path);
        explain(reason);
    }
}

static bool has_started(const struct module *mpi)
{
    int (*initialized)(int *) = module_lookup(mpi, "PMPI_Initialized"), started = 0;
    return initialized && initialized(&started) == 0 && started;
}

static void note_mpi_init(const struct symbol *symbol, void *found)
{
    *(bool *)found |= strcmp(symbol->name, "PMPI_Init") == 0;
}

bool untraced_explain_at_exit(void)
{
    if (PEEK(explained) || untraced_is_child() || !launcher_says_first_rank())
        return PEEK(explained);
    bool is_static = false;
    if (!choice_refusal())
        executable_each_function(note_mpi_init, &is_static);
    if (is_static)
        explain("MPI is linked into it statically; link it with MPI's shared library");
    else if (choice_refusal() && has_started(&mpitrace_front.linkage.mpi))
        explain(choice_refusal());
    return PEEK(explained);
}

void untraced_explain_openmp(void)
{
    const char *reason = launcher_says_first_rank() ? openmp_why_unseen(NULL) : NULL;
    if (reason && variables_ask_for_trace())
        write_line(OPENMP_UNSEEN_OPENING, reason);
}

void untraced_end_for_lack_of(const char *name)
{
    write_line("the program calls a routine that no library of its own defines: ", name);
    _exit(127);
}
