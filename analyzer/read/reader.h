/* The state of one worker while it reads, and what its event callbacks share. Private to read/.
 *
 * A worker fills arrays of its own, with numbers of its own, and read.c joins them afterwards.
 */
#ifndef MPITRACE_READ_READER_H
#define MPITRACE_READ_READER_H

#include "analyzer/read/read.h"
#include "analyzer/trace/trace.h"

/* The parameters that every event callback starts with. */
#define EVENT                                                                                      \
    OTF2_LocationRef location __attribute__((unused)), OTF2_TimeStamp time,                        \
        uint64_t position __attribute__((unused)), void *data,                                     \
        OTF2_AttributeList *list __attribute__((unused))

enum { RECENT_SERIES = 64 };

struct open_region {
    OTF2_RegionRef id;
    uint32_t region;
    uint32_t context; /* its own, or that of the nearest region around it that has one */
};

struct open_call {
    OTF2_RegionRef id;
    uint32_t first_piece;
    size_t first_operation;
};

struct open_construct {
    struct construct_event state;
    OTF2_CommRef team;
    uint64_t barrier; /* the team's next */
};

struct attributes {
    unsigned present; /* a bit for each attribute */
    uint64_t value[ATTRIBUTE_IDS];
};

struct reader {
    struct trace *trace;
    const struct definitions *definitions;
    unsigned worker;
    VECTOR(struct call) calls;
    VECTOR(struct span) spans;
    VECTOR(struct call_extra) extras;
    VECTOR(struct series) series;
    VECTOR(struct pause) pauses;
    operation_vector operations;
    ticks start, end;
    bool too_deep;

    /* Of the rank being read. */
    uint32_t rank;
    struct own_rank *own;
    struct map posted;    /* requests, locks and file operations, to their operation */
    struct map completed; /* requests whose start may be on a thread that is not read yet */
    struct map sides;     /* intercommunicators, to the group that is remote from here */
    struct map stretch_pages;
    ticks lost_at; /* or 0 */
    uint64_t problems[PROBLEMS];
    uint64_t local_definition_files;
    uint64_t mpi_threads;

    /* Of the location being read. */
    uint32_t location;
    struct thread *thread;
    ticks now;
    bool damaged;
    uint32_t call; /* the piece of a call that is open, or NONE */
    size_t first_call_of_thread;
    bool in_hidden_call;
    OTF2_TimeStamp switched_on_at;
    VECTOR(struct open_region) regions;
    VECTOR(struct open_call) open_calls;
    VECTOR(struct open_construct) constructs;
    OTF2_CommRef team;                         /* that the next parallel region has */
    ticks events_cost_owed, events_cost_taken; /* for OpenMP, since the tracer last stated a cost */
    struct map series_known;
    uint32_t recent_series[RECENT_SERIES]; /* guesses, to save looking there */
    struct map phase_depths;
    struct map counters_read; /* to their series in `totals_read` */
    VECTOR(OTF2_MetricValue) totals_read;
    WORKER_PADDING;
};

uint32_t reader_mark(struct reader *reader, uint32_t flags, uint32_t detail);

/* Moves to an event's time. False if it cannot be one: then the file is damaged from here on. */
static inline bool reader_advance(struct reader *reader, OTF2_TimeStamp time)
{
    if (time >= MAX_TICKS || (ticks)time + 1 < reader->now) {
        reader->damaged = true;
        return false;
    }
    bool is_first = reader->now == 0;
    reader->now = (ticks)time + 1;
    if (is_first)
        reader_mark(reader, 0, 0);
    return true;
}

/* What a callback tells libotf2. */
static inline OTF2_CallbackCode outcome(const struct reader *reader)
{
    return reader->damaged ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
}

static inline bool has(const struct attributes *attributes, enum attribute_id attribute)
{
    return attributes->present >> attribute & 1;
}

static inline uint64_t value_or(const struct attributes *attributes, enum attribute_id attribute,
                                uint64_t fallback)
{
    return has(attributes, attribute) ? attributes->value[attribute] : fallback;
}

static inline uint64_t capped_amount(uint64_t amount)
{
    return amount < MAX_AMOUNT ? amount : MAX_AMOUNT;
}

/* calls.c */
void read_listed_attributes(const struct reader *reader, const OTF2_AttributeList *list,
                            uint32_t count, struct attributes *attributes);
void set_call_callbacks(OTF2_EvtReaderCallbacks *callbacks);
void reader_finish_location(struct reader *reader);
void reader_set_comm(struct reader *reader, uint32_t comm);
/* Lengths in attributes are of the rank's own clock: libotf2 converts only time stamps. */
ticks from_own_ticks(const struct reader *reader, uint64_t own_ticks);
struct call_extra *reader_extra(struct reader *reader, uint32_t call);

static inline void read_attributes(const struct reader *reader, const OTF2_AttributeList *list,
                                   struct attributes *attributes)
{
    attributes->present = 0;
    uint32_t count = OTF2_AttributeList_GetNumberOfElements(list);
    if (count)
        read_listed_attributes(reader, list, count, attributes);
}

/* The series of the open call; outside any, one with no traits and of no class. */
static inline const struct series *reader_series(const struct reader *reader)
{
    uint32_t call = reader->call == NONE ? reader->thread->first_call : reader->call;
    return &reader->series.at[reader->calls.at[call].series];
}

/* NONE, and a problem noted, if the definitions do not have it. */
static inline uint32_t reader_comm(struct reader *reader, uint64_t id)
{
    uint32_t comm = definitions_index(reader->definitions, REF_COMM, id);
    reader->problems[PROBLEM_UNDEFINED] += comm == NONE;
    return comm;
}

/* operations.c */
enum request_space { SPACE_REQUEST, SPACE_LOCK, SPACE_EPOCH, SPACE_FILE };
/* An operation that the open call starts and completes. The pointers last until the next one. */
struct operation_record *reader_add(struct reader *reader, enum operation_kind kind);
struct operation_record *reader_post(struct reader *reader, struct index_key request);
struct operation_record *reader_complete(struct reader *reader, struct index_key request);
uint32_t reader_peer(struct reader *reader, uint32_t comm, uint32_t rank_in_comm);
void reader_finish_rank(struct reader *reader);

/* messages.c */
void set_message_callbacks(OTF2_EvtReaderCallbacks *callbacks);
/* What our attributes say on a marker region, and on the LEAVE of a call. */
void read_marker(struct reader *reader, enum region_kind kind, const struct attributes *attributes);
void read_call_results(struct reader *reader, const struct attributes *attributes);

/* threads.c */
void set_thread_callbacks(OTF2_EvtReaderCallbacks *callbacks);
void enter_construct(struct reader *reader, enum openmp_kind kind,
                     const struct attributes *attributes);
void leave_construct(struct reader *reader);
void note_in_construct(struct reader *reader, enum construct_edge edge);

/* join.c. The sites get the same numbers in every process. */
void join_arrays(struct trace *trace, struct reader *readers, const unsigned *worker_of_location);
void number_sites(struct trace *trace);

/* Where one worker's items, or one process's, start in the joined arrays. */
struct offsets {
    size_t call, extra, series, pause, operation;
};

void move_calls(struct call *calls, size_t count, struct offsets at);
void move_series(struct series *series, size_t count, struct offsets at);
void move_operations(struct operation_record *operations, size_t count, struct offsets at);
void move_location(struct trace *trace, uint32_t location, struct offsets at);

/* samples.c, counters.c */
void set_sample_callbacks(OTF2_EvtReaderCallbacks *callbacks);
/* Whether a sample with a cost was taken since the last call or mark. */
bool follows_costly_sample(const struct reader *reader);
void set_counter_callbacks(OTF2_EvtReaderCallbacks *callbacks);

/* skipped.c */
void set_skipping_callbacks(OTF2_EvtReaderCallbacks *callbacks, bool is_ours);

/* one_sided.c, files.c */
void set_one_sided_callbacks(OTF2_EvtReaderCallbacks *callbacks);
void set_file_callbacks(OTF2_EvtReaderCallbacks *callbacks);

#endif
