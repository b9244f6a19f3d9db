/* Reads the source lines round a place. A trace may name any path, and a page may be sent on, so
 * this reads only regular files that are named like source code, and keeps little of them. */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/base/memory.h"
#include "analyzer/report/document/document.h"

enum { MOST_FILE_BYTES = 16 << 20, MOST_LINE_BYTES = 200, TAB_COLUMNS = 8 };

#define SOURCE_NAMES                                                                               \
    "*.@(c|cc|cpp|cxx|c++|h|hh|hpp|hxx|inc|inl|ipp|tcc|tpp|cu|cuh|hip|f|for|fpp|ftn|f77|f90|f95|"  \
    "f03|f08|f18|cuf|py|pyx|jl|rs)"

static const char *reason_against(const struct stat *about)
{
    return !S_ISREG(about->st_mode)           ? "It is not a regular file"
           : about->st_size > MOST_FILE_BYTES ? "It is larger than 16 MiB"
                                              : NULL;
}

/* Returns why it is not to be read, or NULL. Merely opening a device may act on it. */
static const char *open_source(const char *path, int *file, struct stat *about)
{
    char *real = realpath(path, NULL);
    const char *reason = !real || stat(real, about) != 0 ? strerror(errno) : reason_against(about);
    if (real && !reason && fnmatch(SOURCE_NAMES, real, FNM_EXTMATCH | FNM_CASEFOLD) != 0)
        reason = "It is not named like a source file";
    if (real && !reason) {
        *file = open(real, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW | O_CLOEXEC);
        reason = *file < 0 || fstat(*file, about) != 0 ? strerror(errno) : reason_against(about);
    }
    free(real);
    return reason;
}

static const char *copy_line(struct document *document, const char *line, size_t length)
{
    char text[MOST_LINE_BYTES + TAB_COLUMNS + sizeof "..."];
    size_t taken = 0, used = 0;
    length -= length && line[length - 1] == '\r';
    for (; taken < length && used < MOST_LINE_BYTES; taken++) {
        bool is_tab = line[taken] == '\t';
        do
            text[used++] = (char)(is_tab ? ' ' : line[taken]);
        while (is_tab && used % TAB_COLUMNS);
    }
    text[used] = '\0';
    return result_adopt(document->memory, format_text("%s%s", text, taken < length ? "..." : ""));
}

static const char *take_lines(struct document *document, struct excerpt *excerpt, int file,
                              size_t size)
{
    char *text = allocate(size + 1, 1);
    ssize_t length = read(file, text, size);
    const char *reason = length < 0                       ? strerror(errno)
                         : strlen(text) != (size_t)length ? "It is not text"
                                                          : NULL;
    const char *line = text;
    for (uint32_t number = 1; !reason && *line; number++) {
        const char *end = strchrnul(line, '\n');
        if (number >= excerpt->first_line && number <= (uint64_t)excerpt->line + LINES_ROUND)
            excerpt->lines[excerpt->count++] = copy_line(document, line, (size_t)(end - line));
        line = end + (*end != '\0');
    }
    free(text);
    if (reason || excerpt->first_line + excerpt->count > excerpt->line)
        return reason;
    excerpt->count = 0;
    return "It ends before this line, so it is not the file that was run";
}

void add_excerpt(struct document *document, struct element *finding, const struct run *run,
                 const char *path, uint32_t line)
{
    if (!document->view->with_source || !path || !line)
        return;
    struct excerpt **last = &finding->excerpts;
    for (; *last; last = &(*last)->next)
        if ((*last)->line == line && strcmp((*last)->path, path) == 0)
            return;
    struct excerpt *excerpt = *last = result_alloc(document->memory, 1, sizeof *excerpt);
    *excerpt = (struct excerpt){
        .path = path, .line = line, .first_line = line > LINES_ROUND ? line - LINES_ROUND : 1};
    int file = -1;
    struct stat about = {0};
    const char *reason = open_source(path, &file, &about)
                             ?: take_lines(document, excerpt, file, (size_t)about.st_size);
    if (file >= 0)
        close(file);
    if (reason)
        excerpt->caveat = result_adopt(document->memory, format_text("Not shown. %s.", reason));
    else if (run->start_unix_s <= 0)
        excerpt->caveat = "The trace has no date, so the file may have changed since the run.";
    else if ((double)about.st_mtim.tv_sec + 1e-9 * (double)about.st_mtim.tv_nsec >
             run->start_unix_s)
        excerpt->caveat = "This file is newer than the run, so its lines may have moved.";
}
