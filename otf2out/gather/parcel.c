#include "otf2out/gather/parcel.h"

#include "otf2out/common/files.h"
#include "otf2out/journal/reader.h"
#include "otf2out/output/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIECE_BYTES = 256 << 10 };

enum writer { NO_PARCEL, WRITER_CLOSED, WRITER_GONE, WRITER_ALIVE, WRITER_UNKNOWN };

struct label {
    uint32_t rank, writer;
    uint64_t bytes;
    struct chunk_header first; /* its checksum tells one run's journal from another's */
};

enum answer { REFUSED, WANTED, IN_PLACE };

/* One thread converts, and its stack may be small. */
static uint8_t piece[PIECE_BYTES];

static size_t piece_bytes(const struct label *label, uint64_t at)
{
    return label->bytes - at < PIECE_BYTES ? (size_t)(label->bytes - at) : PIECE_BYTES;
}

static enum writer find_writer(struct journal_reader *source)
{
    static unsigned waited_ms; /* all ranks of a node die at once */
    enum journal_use use = journal_reader_await_end(source, &waited_ms);
    if (use == JOURNAL_LOCKED)
        return WRITER_ALIVE;
    return use == JOURNAL_UNLOCKED && journal_reader_was_written_here(source) ? WRITER_GONE
                                                                              : WRITER_UNKNOWN;
}

/* False if there is nothing to deliver. Another process may be gathering this node too. */
static bool open_source(struct journal_reader *source, const char *path, enum original original,
                        struct label *label, struct failure *failure)
{
    struct failure opening = {0};
    journal_reader_open(source, path, &opening);
    source->failure = failure;
    if (failed(&opening)) {
        if (access(path, F_OK) == 0)
            fail(failure, "%s", opening.text);
        return false;
    }
    label->writer = original == ORIGINAL_CLOSED ? WRITER_CLOSED : find_writer(source);
    journal_reader_freeze(source);
    label->bytes = source->size;
    journal_reader_bytes(source, 0, &label->first, sizeof label->first);
    return !failed(failure);
}

static bool read_piece(struct journal_reader *source, const struct label *label, uint64_t at)
{
    size_t bytes = piece_bytes(label, at);
    if (journal_reader_bytes(source, at, piece, bytes) < bytes)
        fail(source->failure, "%.400s changed while it was being read", source->path);
    return !failed(source->failure);
}

static bool close_source(struct journal_reader *source, const char *path, enum original original,
                         const struct label *label, enum answer answer)
{
    journal_reader_close(source);
    if (answer == IN_PLACE && original != ORIGINAL_STAYS &&
        (label->writer == WRITER_CLOSED || label->writer == WRITER_GONE))
        unlink(path);
    return answer == IN_PLACE;
}

struct arrival {
    struct failure *failure;
    struct path target, temporary;
    struct descriptor file;
};

/* What is there already may be a snapshot, a copy made by hand, or another run's journal. */
static enum answer compare_with_target(struct arrival *arrival, const struct label *label)
{
    int fd = open(arrival->target.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return WANTED;
    struct stat status;
    struct chunk_header first = {0};
    ssize_t got = fstat(fd, &status) == 0 ? read(fd, &first, sizeof first) : -1;
    if (got < 0)
        fail_on_file(arrival->failure, "read", arrival->target.text);
    else if (memcmp(&first, &label->first, (size_t)got) != 0)
        fail(arrival->failure, "%.400s is in the way, and is from another run",
             arrival->target.text);
    close(fd);
    if (got < 0 || failed(arrival->failure))
        return REFUSED;
    uint64_t bytes = (uint64_t)status.st_size;
    bool is_snapshot = status.st_mode & JOURNAL_SNAPSHOT_MODE;
    return bytes < label->bytes || (bytes == label->bytes && is_snapshot) ? WANTED : IN_PLACE;
}

static enum answer begin_arrival(struct arrival *arrival, const char *directory,
                                 const struct label *label, struct failure *failure)
{
    *arrival =
        (struct arrival){.failure = failure,
                         .target = path_of_journal(directory, label->rank, failure),
                         .temporary = path_of_temporary(directory, unique_number(), failure)};
    struct path journals = path_join(directory, JOURNAL_FOLDER, failure);
    path_refresh(journals.text);
    /* Only the run itself may: if it has just ended and removed the folder, a few journals in a new
     * one would be converted, and replace its whole archive. */
    if (label->writer == WRITER_CLOSED)
        folder_make(journals.text, failure);
    enum answer answer = failed(failure) ? REFUSED : compare_with_target(arrival, label);
    if (answer != WANTED ||
        descriptor_open(&arrival->file, arrival->temporary.text, O_WRONLY | O_CREAT | O_EXCL, 0))
        return answer;
    fail_on_file(failure, "write", arrival->target.text);
    return REFUSED;
}

static void check_writing(struct arrival *arrival, int error)
{
    errno = error;
    if (error)
        fail_on_file(arrival->failure, "write", arrival->target.text);
}

static void write_piece(struct arrival *arrival, size_t bytes)
{
    if (!failed(arrival->failure))
        check_writing(arrival, descriptor_write(&arrival->file, &(struct iovec){piece, bytes}, 1));
}

/* A copy has no lock to say whether its rank lives, so its mode and its age do. */
static void describe_writer(int fd, enum writer writer)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return;
    struct timespec silent_since = {.tv_sec = status.st_mtime - SILENCE_OF_THE_DEAD_S};
    if (writer == WRITER_ALIVE)
        fchmod(fd, (status.st_mode & ACCESSPERMS) | JOURNAL_SNAPSHOT_MODE);
    else if (writer == WRITER_GONE)
        futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, silent_since});
}

static enum answer end_arrival(struct arrival *arrival, const struct label *label, bool whole)
{
    /* Lustre and GPFS may have written nothing yet when `close` returns. */
    int fd = descriptor_fd(&arrival->file);
    if (fsync(fd) != 0 && errno != EINVAL)
        check_writing(arrival, errno);
    describe_writer(fd, label->writer);
    check_writing(arrival, descriptor_close(&arrival->file));
    if (whole && !failed(arrival->failure)) {
        if (rename(arrival->temporary.text, arrival->target.text) == 0)
            return IN_PLACE;
        check_writing(arrival, errno);
    }
    unlink(arrival->temporary.text);
    return REFUSED;
}

bool parcel_copy(const char *path, uint32_t rank, enum original original, const char *directory,
                 struct failure *failure)
{
    struct journal_reader source;
    struct label label = {.rank = rank};
    struct arrival arrival;
    enum answer answer = REFUSED;
    if (open_source(&source, path, original, &label, failure))
        answer = begin_arrival(&arrival, directory, &label, failure);
    if (answer == WANTED) {
        for (uint64_t at = 0; at < label.bytes && read_piece(&source, &label, at);
             at += PIECE_BYTES)
            write_piece(&arrival, piece_bytes(&label, at));
        answer = end_arrival(&arrival, &label, true);
    }
    return close_source(&source, path, original, &label, answer);
}

static void tell(uint32_t word, int peer, const struct peers *team)
{
    team->send(team, &word, sizeof word, peer);
}

/* 0 if MPI fails. */
static uint32_t hear(int peer, const struct peers *team)
{
    uint32_t word = 0;
    team->receive(team, &word, sizeof word, peer);
    return word;
}

bool parcel_send(const char *path, uint32_t rank, enum original original, const struct peers *team,
                 struct failure *failure)
{
    struct journal_reader source;
    struct label label = {.rank = rank};
    enum answer answer = REFUSED;
    if (open_source(&source, path, original, &label, failure)) {
        team->send(team, &label, sizeof label, 0);
        answer = hear(0, team);
    }
    if (answer == WANTED) {
        for (uint64_t at = 0; at < label.bytes; at += PIECE_BYTES) {
            read_piece(&source, &label, at);
            if (team->send(team, piece, (int)piece_bytes(&label, at), 0) != 0)
                fail(failure, "MPI cannot send %.400s", path);
        }
        tell(!failed(failure), 0, team);
        answer = hear(0, team);
    }
    return close_source(&source, path, original, &label, answer);
}

void parcel_send_no_more(const struct peers *team)
{
    team->send(team, &(struct label){.writer = NO_PARCEL}, sizeof(struct label), 0);
}

void parcel_receive_all(const char *directory, int sender, const struct peers *team,
                        struct failure *failure)
{
    struct label label;
    while (team->receive(team, &label, sizeof label, sender) == 0 && label.writer != NO_PARCEL) {
        struct arrival arrival;
        enum answer answer = begin_arrival(&arrival, directory, &label, failure);
        tell(answer, sender, team);
        if (answer != WANTED)
            continue;
        for (uint64_t at = 0; at < label.bytes; at += PIECE_BYTES) {
            if (team->receive(team, piece, (int)piece_bytes(&label, at), sender) != 0)
                fail(failure, "MPI cannot receive %.400s", arrival.target.text);
            write_piece(&arrival, piece_bytes(&label, at));
        }
        tell(end_arrival(&arrival, &label, hear(sender, team)), sender, team);
    }
}
