/* The phases that the application marks through mpitrace.h. They nest, per thread. */
#include "pmpi/base/say.h"
#include "pmpi/core/data_source.h"
#include "pmpi/core/definitions.h"
#include "pmpi/mpitrace.h"
#include "pmpi/record/call.h"

enum { MAX_PHASE_DEPTH = 64, MAX_PHASE_NAME_BYTES = 1024 };

struct phase_stack {
    uint32_t depth;
    uint32_t recorded; /* how many of them are in the stream: none before MPI_Init */
    uint32_t too_deep;
    struct {
        uint32_t phase;
        uint64_t begin_ticks;
    } open[MAX_PHASE_DEPTH];
};

static void catch_up(struct thread *thread);
static void end_all(struct thread *thread);
DATA_SOURCE(phases_source, .thread_start = catch_up, .thread_end = end_all,
            .thread_bytes = sizeof(struct phase_stack));

/* Fortran pads names with blanks. */
static struct text trimmed(const char *name, size_t length)
{
    while (length && name[length - 1] == ' ')
        length--;
    return (struct text){name, length < MAX_PHASE_NAME_BYTES ? length : MAX_PHASE_NAME_BYTES};
}

static uint32_t phase_id(struct text name)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct map ids;
    struct key key = {1 + name.length, hash_text(0, name.bytes, name.length)};
    bool is_new;
    pthread_mutex_lock(&lock);
    uint32_t id_plus_1 = recorder_number(&ids, key, &is_new);
    if (is_new)
        define((struct definition){DEFINE_PHASE, NUMBERS(id_plus_1 - 1), TEXTS(name)});
    pthread_mutex_unlock(&lock);
    return id_plus_1 ? id_plus_1 - 1 : 0;
}

static void warn_once(struct text name, const char *problem)
{
    static bool warned;
    if (!__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED) && process.rank == 0)
        say("phase \"%.*s\" %s, and is ignored", (int)name.length, name.bytes, problem);
}

/* Records the phases that have begun, once the thread has a stream. */
static void catch_up(struct thread *thread)
{
    if (thread->keep != KEEP_EVENTS)
        return;
    struct phase_stack *phases = thread_state(thread, &phases_source);
    for (; phases->recorded < phases->depth; phases->recorded++) {
        cost_write(thread);
        uint64_t gap = stream_gap(&thread->stream, phases->open[phases->recorded].begin_ticks);
        STREAM_ITEM(&thread->stream, ITEM_PHASE_BEGIN, phases->open[phases->recorded].phase, gap);
        NOTIFY_DATA_SOURCES(phase, thread, phases->open[phases->recorded].phase, true);
    }
    stream_publish(&thread->stream);
}

static void end_from(struct thread *thread, uint32_t depth)
{
    struct phase_stack *phases = thread_state(thread, &phases_source);
    phases->depth = depth;
    while (phases->recorded > depth) {
        uint64_t now = cost_lap(thread);
        cost_write(thread);
        uint64_t gap = stream_gap(&thread->stream, now);
        phases->recorded--;
        STREAM_ITEM(&thread->stream, ITEM_PHASE_END, phases->open[phases->recorded].phase, gap);
        stream_publish(&thread->stream);
        NOTIFY_DATA_SOURCES(phase, thread, phases->open[phases->recorded].phase, false);
    }
}

static void end_all(struct thread *thread)
{
    end_from(thread, 0);
}

static void begin(struct thread *thread, struct text name)
{
    struct phase_stack *phases = thread_state(thread, &phases_source);
    if (phases->depth == MAX_PHASE_DEPTH) {
        phases->too_deep++;
        warn_once(name, "is nested more than 64 deep");
        return;
    }
    phases->open[phases->depth].phase = phase_id(name);
    phases->open[phases->depth++].begin_ticks = cost_lap(thread);
    catch_up(thread);
}

static void end(struct thread *thread, struct text name)
{
    struct phase_stack *phases = thread_state(thread, &phases_source);
    if (phases->too_deep) {
        phases->too_deep--;
        return;
    }
    uint32_t phase = phase_id(name), depth = phases->depth;
    while (depth > 0 && phases->open[depth - 1].phase != phase)
        depth--;
    if (depth > 0)
        end_from(thread, depth - 1);
    else
        warn_once(name, "ends without having begun");
}

static void mark(void (*action)(struct thread *, struct text), const char *name, size_t length)
{
    PRESERVE_ERRNO();
    struct thread *thread = thread_attach();
    COST_DETOUR(thread);
    if (thread && now_ticks() >= PEEK(thread->review_ticks))
        thread_review(thread);
    if (thread && thread->keep == KEEP_EVENTS)
        call_settle(thread, now_ticks());
    if (thread && (thread->keep == KEEP_EVENTS || thread->keep == KEEP_EARLY))
        action(thread, trimmed(name, length));
}

EXPORT void mpitrace_phase_begin(const char *name)
{
    if (name)
        mark(begin, name, strlen(name));
}

EXPORT void mpitrace_phase_end(const char *name)
{
    if (name)
        mark(end, name, strlen(name));
}

/* The hidden length is an int in older Fortran compilers, and its upper half then arbitrary. */
EXPORT void mpitrace_phase_begin_(const char *name, unsigned length)
{
    mark(begin, name, length);
}

EXPORT void mpitrace_phase_end_(const char *name, unsigned length)
{
    mark(end, name, length);
}
