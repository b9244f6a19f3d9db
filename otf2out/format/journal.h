/* The journal: what one rank appends to disk while it runs, and all that the converter needs.
 *
 * A journal is a series of chunks, each a header and a payload. Payloads hold unsigned LEB128
 * numbers; a signed one is zigzag coded, and a string is its length and its bytes. Times are ticks
 * of the rank's own clock. Ids are the rank's own and count from 0, unless said otherwise. A
 * definition precedes, in the file, every chunk that uses it.
 */
#ifndef MPITRACE_FORMAT_JOURNAL_H
#define MPITRACE_FORMAT_JOURNAL_H

#include <stdint.h>

#define JOURNAL_FOLDER "journal"              /* in the output directory */
#define JOURNAL_FILE_FORMAT "rank-%u.journal" /* in that folder */
/* Beside them, while journals lie on the nodes' own disks: the path of their folder. */
#define ON_NODES_FILE "on-nodes"

enum { JOURNAL_MAGIC = 0x4a54504d /* "MPTJ" */, JOURNAL_VERSION = 3 };
enum { JOURNAL_MAX_PAYLOAD_BYTES = 1 << 24, JOURNAL_MAX_NUMBER_BYTES = 10 };

enum chunk_kind {
    /* Definitions. The first chunk is one, and begins with DEFINE_RANK. */
    CHUNK_DEFINITIONS = 1,
    /* Whole items, `offset` bytes into block number `block` of a thread. A block begins with
     * ITEM_SYNC, so a lost chunk costs no more than the rest of its block. */
    CHUNK_EVENTS = 2,
    /* What a thread had not yet put in its block: items, from an ITEM_SYNC on. They end the
     * thread's events if these stop at `block` and `offset`; otherwise they are outdated. */
    CHUNK_PROGRESS = 3,
    /* Pauses that the flusher caused: (thread, start, length) each, in order of time. */
    CHUNK_PAUSES = 4,
    /* Samples of one thread, whose id in the kernel is `block`. `thread` is THREAD_WITHOUT_EVENTS
     * if it has no number. They may come after the events around them: an empty chunk says that
     * all samples up to the events before it are written, and so does a second of waiting.
     *
     * Each sample is four numbers: enum sample_state; signed ticks since the chunk's previous
     * sample, or since 0; its innermost frame id+1; the microseconds that it stands for. Time off
     * the CPU is stamped with its end, and has a fifth: 0 if it was all in one piece, or else the
     * ticks before that end over which it was spread. */
    CHUNK_SAMPLES = 5
};

#define THREAD_WITHOUT_EVENTS UINT32_MAX

enum sample_state { SAMPLE_RUNNING = 0, SAMPLE_PREEMPTED = 1, SAMPLE_BLOCKED = 2, SAMPLE_STATES };
enum sampling_method { SAMPLING_OFF = 0, SAMPLING_PERF = 1, SAMPLING_TIMER = 2 };

enum { CHUNK_DEFLATED = 1 }; /* the payload is one zlib stream */

/* Little-endian. The magic lets a reader find the next chunk after a damaged one. */
struct chunk_header {
    uint32_t magic;
    uint32_t crc; /* CRC-32 of the rest of the header and the stored payload */
    uint16_t version;
    uint8_t kind;
    uint8_t flags;
    uint32_t stored_bytes;
    uint32_t raw_bytes;
    uint32_t thread; /* 0 initialised MPI */
    uint32_t block;
    uint32_t offset;
};

/* A definition is its kind, the length in bytes of its fields, and the fields. A reader passes
 * over kinds and trailing fields that it does not know. "id+1" is 0 for none. */
enum definition_kind {
    /* rank, ranks, job (equal on all ranks of a run), pid, profile (1: no events), clock domain
     * (equal where ranks read the same counter), host string, program string */
    DEFINE_RANK = 1,
    DEFINE_SETTING = 2, /* name string without "MPITRACE_", value string */
    /* ticks, monotonic ns, Unix ns, read together. At least two are in the first chunk, and one
     * follows about every second: they give the clock's rate and the last sign of life. */
    DEFINE_CLOCK_SAMPLE = 3,
    /* own ticks, rank 0's ticks at that moment, error bound in ns, rank 0's ticks per second.
     * One at the start and one at the end; none in a run that never called MPI_Init. */
    DEFINE_CLOCK_OFFSET = 4,
    /* picoseconds added per call, the part between enter and leave. If a 1 follows, merged calls
     * have that cost once, and ITEM_COST gives the rest. */
    DEFINE_CALL_COST = 5,
    DEFINE_THREAD = 6,  /* thread, kernel's thread id */
    DEFINE_ROUTINE = 7, /* id (sparse), OTF2 region role, name string, family string */
    DEFINE_MODULE = 8,  /* id, path string, build id string (raw bytes, may be empty) */
    /* id, caller's frame id+1, module id+1, return address less the module's load bias. Where a
     * sample interrupted the code, it is the instruction's address plus 1. */
    DEFINE_FRAME = 9,
    /* id (shared with DEFINE_FRAME), caller's frame id+1, line, function string, file string */
    DEFINE_SOURCE_FRAME = 10,
    /* id, routine, frame id+1. For a call that a library makes, that is the application's frame,
     * and the innermost frame id+1 of the whole stack may follow. */
    DEFINE_SITE = 11,
    /* id, key, parent id+1, shape, own rank, own group's size, remote group's size. Members give
     * one communicator the same key, and the converter assembles its groups from their ranks.
     * Ids 0 and 1 are MPI_COMM_WORLD and MPI_COMM_SELF. */
    DEFINE_COMM = 12,
    DEFINE_COMM_NAME = 13,   /* comm, name string; the last one holds */
    DEFINE_GROUP = 14,       /* id, size, that many ranks in MPI_COMM_WORLD */
    DEFINE_WINDOW = 15,      /* id, key, comm */
    DEFINE_WINDOW_NAME = 16, /* window, name string */
    DEFINE_FILE = 17,        /* id, key, comm id+1, path string: one opening of a file */
    DEFINE_PHASE = 18,       /* id, name string */
    /* Profile mode: thread, site, calls, ticks, bytes, calls that a trace would merge, items that
     * it would add, number of size classes, then (class, calls) each. Class 0 is no bytes and
     * class k starts at 2^(k-1). A later one for the same thread and site replaces it. */
    DEFINE_TOTALS = 19,
    /* Profile mode: ticks at the first event, the return from MPI_Init, the entry of
     * MPI_Finalize (0 if none) and the last event. */
    DEFINE_SPAN = 20,
    /* enum ending, detail (signal, errno or error code). The last one holds, but one that a
     * CHUNK_EVENTS follows by over a second was survived. */
    DEFINE_ENDING = 21,
    /* Any thread of the process, over the run: thread+1, ns alive, ns on a CPU, ns waiting for one,
     * involuntary context switches, its CPUs as a string such as "0-3,8", name string */
    DEFINE_THREAD_USAGE = 22,
    /* The executable's path string, then one string of its arguments, each ended by a zero byte.
     * It counts only before the first event. */
    DEFINE_COMMAND = 23,
    /* enum sampling_method, samples per second of CPU time, ns that a sample takes from its
     * thread, samples lost so far. The first precedes all events, and the last one holds. With
     * SAMPLING_OFF after another method, sampling stopped early. */
    DEFINE_SAMPLING = 25,
    /* id (shared with DEFINE_FRAME): an outermost frame that stands for callers that are unknown */
    DEFINE_CUT_FRAME = 26,
    /* Profile mode: innermost frame id+1, enum sample_state, 1 if on thread 0, 1 if inside MPI,
     * samples, microseconds. A later one with the same first four replaces it. */
    DEFINE_STACK_TOTALS = 27,
    /* phase id+1 (0: the whole run), count so far with multiplexing scaled, millionths of the time
     * that it was really counting, perf's name string. A later one for the same phase and name
     * replaces it. */
    DEFINE_COUNTER = 28
};

enum comm_shape { COMM_INTRA = 0, COMM_SELF = 1, COMM_INTER_SIDE_A = 2, COMM_INTER_SIDE_B = 3 };

enum ending {
    ENDING_UNKNOWN = 0,
    ENDING_FINALIZE = 1,
    ENDING_ABORT = 2,
    ENDING_EXIT = 3,
    ENDING_SIGNAL = 4,
    ENDING_SIZE_LIMIT = 5,
    ENDING_WRITE_ERROR = 6,
    ENDING_NO_MEMORY = 7
};

/* An item is a number that gives its kind, and a fixed count of numbers. From ITEM_CALL up, the
 * kind also gives a site or a pattern.
 *
 * "gap" is the ticks since the thread's clock, which moves to the item's end. "request" is the
 * signed difference from the last request id in the block, which starts at 0. "peer+1" and "tag+1"
 * are 0 for a wildcard. "root" is an OTF2_CollectiveRoot plus 3, modulo 2^32.
 *
 * Details follow the ITEM_CALL or ITEM_CLOSE that they belong to, those of its entry first. Only
 * ITEM_SYNC and ITEM_PAUSE may come between them.
 *
 * Version 2 added ITEM_COST and those after it. The first gives the tracer's time, beyond the
 * constant, for the item that follows it: before a call's entry or a phase's edge, and inside a
 * call.
 *
 * Version 3 added ITEM_PATTERN. The details after it belong to no call yet. Up to the next
 * ITEM_SYNC, a call may give the pattern's number in place of that site and those details. */
#define JOURNAL_ITEMS(X)                                                                           \
    X(SYNC, 0, 1)         /* ticks: sets the thread's clock */                                     \
    X(OPEN, 1, 2)         /* site, gap: enters a call that has calls inside, or never ended */     \
    X(CLOSE, 2, 1)        /* gap: leaves it */                                                     \
    X(PAUSE, 3, 3)        /* enum pause_cause, start ticks, length: leaves the clock alone */      \
    X(PHASE_BEGIN, 4, 2)  /* phase, gap */                                                         \
    X(PHASE_END, 5, 2)    /* phase, gap */                                                         \
    X(RECORDING, 6, 2)    /* 1 on or 0 off, gap */                                                 \
    X(HIDDEN, 7, 1)       /* gap: a hidden call, for the completions that follow */                \
    X(SKIPPED, 8, 6)      /* enum operation, comm, peer, tag, lane, count: at the clock */         \
    X(MERGED, 9, 2)       /* calls, ticks inside them */                                           \
    X(EMPTY_POLL, 10, 0)  /* */                                                                    \
    X(AWAITING, 11, 4)    /* enum operation, comm, peer+1, tag+1 */                                \
    X(UNFINISHED, 12, 0)  /* */                                                                    \
    X(SEND, 13, 4)        /* comm, peer, tag, bytes */                                             \
    X(RECV, 14, 4)        /* comm, peer, tag, bytes */                                             \
    X(ISEND, 15, 5)       /* request, comm, peer, tag, bytes */                                    \
    X(ISEND_DONE, 16, 1)  /* request */                                                            \
    X(IRECV, 17, 1)       /* request */                                                            \
    X(IRECV_DONE, 18, 5)  /* request, comm, peer, tag, bytes */                                    \
    X(CANCELLED, 19, 1)   /* request */                                                            \
    X(PROBED, 20, 3)      /* comm, peer, tag */                                                    \
    X(LANE, 21, 1)        /* lane of the next ISEND, IRECV_DONE or ICOLLECTIVE_DONE */             \
    X(SOURCES, 22, 1)     /* group of the next COLLECTIVE or ICOLLECTIVE_DONE */                   \
    X(COLLECTIVE, 23, 5)  /* OTF2_CollectiveOp, comm, root, bytes sent, bytes received */          \
    X(ICOLLECTIVE, 24, 1) /* request */                                                            \
    X(ICOLLECTIVE_DONE, 25, 6) /* request, then as COLLECTIVE */                                   \
    X(COLLECTIVE_ON, 26, 1)    /* comm */                                                          \
    X(COMM_CREATE, 27, 1)      /* comm */                                                          \
    X(COMM_FREE, 28, 1)        /* comm */                                                          \
    X(OUTSIDE_BYTES, 29, 1)    /* bytes */                                                         \
    X(WIN_CREATE, 30, 2)       /* window, 1 if MPI allocated its memory */                         \
    X(WIN_FREE, 31, 2)         /* window, 1 if MPI allocated its memory */                         \
    X(WIN_FENCE, 32, 1)        /* window */                                                        \
    X(WIN_GROUP_SYNC, 33, 3)   /* window, enum group_sync, group */                                \
    X(WIN_LOCK, 34, 3)         /* window, target+1 (0: all), OTF2_LockType */                      \
    X(WIN_UNLOCK, 35, 2)       /* window, target+1 */                                              \
    X(WIN_FLUSH, 36, 3)        /* window, target+1, 1 if complete at the target too */             \
    X(WIN_SYNC, 37, 2)         /* window, own rank in it */                                        \
    X(RMA, 38, 5)              /* enum rma_kind, window, target, bytes sent, bytes received */     \
    X(RMA_REQUEST, 39, 1)      /* request of the next RMA */                                       \
    X(RMA_DONE, 40, 2)         /* request, window */                                               \
    X(FILE_OPEN, 41, 4)        /* file, OTF2_IoAccessMode, IoCreationFlag, IoStatusFlag */         \
    X(FILE_CLOSE, 42, 1)       /* file */                                                          \
    X(FILE_DELETE, 43, 1)      /* file, defined for its path alone */                              \
    X(FILE_SEEK, 44, 4)        /* file, signed offset, OTF2_IoSeekOption, resulting offset */      \
    X(IO, 45, 5)       /* file, OTF2_IoOperationMode, IoOperationFlag, bytes asked, bytes done */  \
    X(IO_START, 46, 5) /* request, file, mode, flags, bytes asked */                               \
    X(IO_DONE, 47, 3)  /* request, file, bytes done */                                             \
    X(OMP_FORK, 48, 2) /* threads asked for, gap */                                                \
    X(OMP_TEAM_BEGIN, 49,                                                                          \
      6)                   /* team, size, own number, the team's barriers so far, frame+1, gap */  \
    X(OMP_TEAM_END, 50, 1) /* gap: also leaves what is open inside */                              \
    X(OMP_ENTER, 51, 3)    /* enum construct, frame+1, gap */                                      \
    X(OMP_LEAVE, 52, 1)    /* gap: leaves the innermost construct, or joins a fork */              \
    X(COST, 53, 2)         /* ticks before, ticks inside: see below */                             \
    X(AUDIT, 54, 2)        /* usual calls, signed ticks that each cost beyond DEFINE_CALL_COST */  \
    X(ANY_SOURCE, 55, 0)   /* a detail: it received, probed or posted with MPI_ANY_SOURCE */       \
    X(PATTERN, 56, 3)      /* number, site, how many details follow */

enum item_kind {
#define X(name, number, fields) ITEM_##name = (number),
    JOURNAL_ITEMS(X)
#undef X
    /* gap, length. The kind is this plus a pattern's number, or plus JOURNAL_PATTERNS and the site.
     * Before version 3 it was this plus the site. */
    ITEM_CALL = 64
};

enum { JOURNAL_PATTERNS = 32, JOURNAL_PATTERN_DETAILS = 12, FIRST_VERSION_WITH_PATTERNS = 3 };

enum { JOURNAL_MAX_FIELDS = 6 };

/* OpenMP's. Those from CONSTRUCT_LOCK on last until the thread is let in. */
enum construct {
    CONSTRUCT_PARALLEL = 0, /* entered by ITEM_OMP_TEAM_BEGIN */
    CONSTRUCT_LOOP = 1,
    CONSTRUCT_SECTIONS = 2,
    CONSTRUCT_BARRIER = 3,
    CONSTRUCT_IMPLICIT_BARRIER = 4,
    CONSTRUCT_TASKWAIT = 5,
    CONSTRUCT_TASK = 6,
    CONSTRUCT_LOCK = 7,
    CONSTRUCT_CRITICAL = 8,
    CONSTRUCT_ATOMIC = 9,
    CONSTRUCT_ORDERED = 10,
    CONSTRUCTS
};

enum group_sync { GROUP_POST = 0, GROUP_START = 1, GROUP_COMPLETE = 2, GROUP_WAIT = 3 };

enum rma_kind {
    RMA_PUT = 0,
    RMA_GET = 1,
    RMA_ACCUMULATE = 2,
    RMA_GET_ACCUMULATE = 3,
    RMA_COMPARE_AND_SWAP = 4
};

static inline uint8_t *journal_put_number(uint8_t *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at++ = (uint8_t)number;
    return at;
}

static inline uint64_t journal_zigzag(int64_t number)
{
    return ((uint64_t)number << 1) ^ (number < 0 ? UINT64_MAX : 0);
}

static inline int64_t journal_unzigzag(uint64_t number)
{
    return (int64_t)((number >> 1) ^ (0 - (number & 1)));
}

/* Three clocks, read together: the fields of a DEFINE_CLOCK_SAMPLE. */
struct clock_sample {
    uint64_t ticks, monotonic_ns, unix_ns;
};

#endif
