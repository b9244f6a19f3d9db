#include "pmpi/command/absence.h"

#include "otf2out/common/macros.h"
#include "pmpi/command/launch_line.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define NOTHING "nothing was traced: "

enum linkage { WITHOUT_MPI, SHARED_MPI, STATIC_MPI };

static bool contains(const char *file, size_t bytes, const char *text)
{
    return memmem(file, bytes, text, strlen(text));
}

/* Such as libmpi.so.40 or libmpifort.so.12. */
static bool names_mpi_library(const char *file, size_t bytes)
{
    const char *end = file + bytes, *name = file;
    while ((name = memmem(name, (size_t)(end - name), "\0libmpi", sizeof "libmpi"))) {
        name++;
        if (contains(name, strnlen(name, (size_t)(end - name)), ".so"))
            return true;
    }
    return false;
}

/* By its strings, which a stripped program has too. */
static enum linkage linkage_in(const char *file, size_t bytes)
{
    if (bytes < SELFMAG || memcmp(file, ELFMAG, SELFMAG) != 0)
        return WITHOUT_MPI;
    if (names_mpi_library(file, bytes))
        return SHARED_MPI;
    bool has_inner_names = contains(file, bytes, "MPIR_CVAR_") ||
                           contains(file, bytes, "ompi_mpi_init") ||
                           contains(file, bytes, "PMPI_Init");
    return has_inner_names && contains(file, bytes, "MPI_Init") ? STATIC_MPI : WITHOUT_MPI;
}

static enum linkage linkage_of(const char *program)
{
    struct stat status;
    int fd = open(program, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return WITHOUT_MPI;
    size_t bytes = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    char *file = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (file == MAP_FAILED)
        return WITHOUT_MPI;
    enum linkage linkage = linkage_in(file, bytes);
    munmap(file, bytes);
    return linkage;
}

static const char *first_with(enum linkage linkage, const struct words *programs)
{
    FOR_EACH (program, programs->at, programs->count)
        if (linkage_of(*program) == linkage)
            return basename(*program);
    return NULL;
}

static bool was_reached(const struct notes *notes, const char *program)
{
    FOR_EACH (note, notes->at, notes->count)
        if (note->kind == NOTE_HAS_MPI && strcmp(note->text, program) == 0)
            return true;
    return false;
}

void explain_absence(const struct notes *notes, const struct words *line, bool failed)
{
    if (first_note(notes, NOTE_NOT_FIRST) && !first_note(notes, NOTE_UNTRACED))
        return; /* rank 0 has its say elsewhere */
    struct words programs = launch_line_programs(line), reached = {0};
    FOR_EACH (note, notes->at, notes->count)
        if (note->kind == NOTE_LAUNCHED && !words_have(&programs, note->text))
            words_add(&programs, note->text);
    /* Only these are to blame: a launcher's own helpers may load MPI too. */
    FOR_EACH (program, programs.at, programs.count)
        if (was_reached(notes, *program))
            words_add(&reached, *program);
    /* Then no note can have come from rank 0. */
    const char *elsewhere =
        first_note(notes, NOTE_LAUNCHED)
            ? formatted(" (or rank 0 ran on a host that does not share %s)", inbox_parent())
            : "";
    const char *text;
    if ((text = first_note(notes, NOTE_UNTRACED)))
        tell(NOTHING "%s", text);
    else if (is_one_of(text = basename(*line->at), "sbatch|qsub|bsub"))
        tell("no report: %s only queues the job; put mpitrace inside the job script", text);
    else if ((text = first_with(STATIC_MPI, &programs)))
        tell(NOTHING "MPI is linked into %s statically; link it with MPI's shared library", text);
    else if ((text = first_with(SHARED_MPI, &reached)))
        tell(NOTHING "%s %s", text,
             failed ? "ended before it got through MPI_Init" : "never called MPI_Init");
    else if ((text = first_with(SHARED_MPI, &programs)) && failed)
        tell(NOTHING "%s did not start, or ran without libmpitrace%s", text, elsewhere);
    else if (text)
        tell(NOTHING "%s ran without libmpitrace%s; if a script or container resets LD_PRELOAD, "
                     "put mpitrace inside it",
             text, elsewhere);
    else
        tell(NOTHING "no process with libmpitrace in its LD_PRELOAD called MPI_Init%s", elsewhere);
}
