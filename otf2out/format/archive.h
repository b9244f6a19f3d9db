/* What an mpitrace archive says beyond OTF2's standard records: the names of our attributes,
 * properties and marker regions. The converter writes them and the analyzer reads them, by name.
 * A trace without any of them is an ordinary OTF2 trace.
 *
 * Request ids are unique within a rank: one thread may complete what another posted.
 */
#ifndef MPITRACE_FORMAT_ARCHIVE_H
#define MPITRACE_FORMAT_ARCHIVE_H

#define ARCHIVE_NAME "trace" /* DIR/trace.otf2, DIR/trace.def and DIR/trace/ */
/* Links to these three, under the only name that some tools look for. */
#define ARCHIVE_ALIAS "traces"

/* On the ENTER of an MPI call. CALLING_CONTEXT: its region names the calling function, its source
 * code location is undefined without debug information, and its parents are the callers. */
#define ATTRIBUTE_CALL_SITE "mpitrace::call_site"
/* Beside it, if a library made the call for the application. CALLING_CONTEXT: the library's
 * function that made it, whose parents are the whole stack. One of them is at the call site's
 * place. */
#define ATTRIBUTE_CALL_STACK "mpitrace::call_stack"

/* Properties of a calling context. */
#define CONTEXT_ADDRESS "mpitrace::address" /* STRING "module+0x1a2b", where there is no line */
#define CONTEXT_APPROXIMATE_LINE "mpitrace::approximate_line" /* UINT8 1 */
/* A context is one address, and names the innermost function there. CALLING_CONTEXT: the function
 * and line that this one was inlined into. That context's parents are the further ones, up to the
 * real function, which has none. The stack then goes on with this context's own parent. */
#define CONTEXT_INLINED_INTO "mpitrace::inlined_into"

/* A function's region has paradigm SAMPLING. Its description is one of these words, then a space
 * and the path of its module or Python file, if it has one. */
#define OWNER_APPLICATION "application"
#define OWNER_LIBRARY "library" /* also what is inlined from the system's headers */
#define OWNER_MPI "mpi"
#define OWNER_OPENMP "openmp" /* the runtime */
#define OWNER_TRACER "tracer"
#define OWNER_UNKNOWN "unknown"
/* A function without a name is called by its first address, "module+0x1a00", with " (near NAME)"
 * if an exported function lies shortly before it. */
/* Functions without a module. The first is the outermost frame of a stack that is not whole. */
#define FUNCTION_CUT "[unknown callers]"
#define FUNCTION_NO_STACK "[no stack]"

/* Samples are CALLING_CONTEXT_SAMPLE records. Their interrupt generator says what the thread was
 * doing, and has the period that was asked for. Time off the CPU is stamped with its end. */
#define GENERATOR_RUNNING "cpu time"
#define GENERATOR_PREEMPTED "preempted"
#define GENERATOR_BLOCKED "blocked"
#define ATTRIBUTE_SAMPLE_NS "mpitrace::sample_ns" /* UINT64: the time that it stands for */
/* UINT64, see RANK_TICKS_PER_SECOND: time off the CPU was not in one piece, but somewhere in this
 * many ticks before the sample. */
#define ATTRIBUTE_SPREAD_TICKS "mpitrace::spread_ticks"
/* UINT32: the sample is not of this location, which is its rank's first, but of a thread that has
 * none. This is its id in the kernel. */
#define ATTRIBUTE_OTHER_THREAD "mpitrace::other_thread"
/* A marker, as CALLING_CONTEXT_ENTER and CALLING_CONTEXT_LEAVE. It ends the last sample's stack
 * before any other event, for readers that make regions of stacks. It says nothing else. */
#define REGION_STACK_END "MPITRACE STACK END"

/* On a LEAVE whose region stands for several calls: empty polls, a spin on MPI_Wtime, or calls
 * before MPI_Init. The rest of the region's span is the application's. Where polls alternate,
 * their regions share the run's span, one after the other. The time inside quick polls is
 * estimated from some of them. */
#define ATTRIBUTE_CALLS "mpitrace::calls"           /* UINT64 */
#define ATTRIBUTE_CALL_TICKS "mpitrace::call_ticks" /* UINT64, see RANK_TICKS_PER_SECOND */
/* On the LEAVE of a test or probe that found nothing, merged or not. UINT8 1. */
#define ATTRIBUTE_EMPTY_POLL "mpitrace::empty_poll"
/* On the LEAVE of a call that received, found a message or posted a receive with MPI_ANY_SOURCE.
 * UINT8 1. */
#define ATTRIBUTE_ANY_SOURCE "mpitrace::any_source"

/* The tracer's time, as it measured it, beyond RANK_CALL_COST_S. UINT64, see RANK_TICKS_PER_SECOND.
 * On the ENTER or LEAVE of a call or a phase: it lies between the previous such event and this. */
#define ATTRIBUTE_COST_TICKS "mpitrace::cost_ticks"

/* A channel. On the LEAVE of a probe: the message that it found. A matched probe also holds the
 * MPI_IRECV_REQUEST, whose MPI_IRECV is in MPI_Mrecv or in the call that completes MPI_Imrecv. */
#define ATTRIBUTE_COMM "mpitrace::comm" /* COMM */
#define ATTRIBUTE_PEER "mpitrace::peer" /* UINT32, a rank in that communicator; absent if any */
#define ATTRIBUTE_TAG "mpitrace::tag"   /* UINT32; absent if any */

/* On a LEAVE. UINT64: bytes exchanged with another job, whose ranks have no location here. */
#define ATTRIBUTE_OUTSIDE_BYTES "mpitrace::outside_bytes"

/* On the LEAVE of a blocking call that is collective but has no OTF2 collective record, such as
 * MPI_Comm_split and MPI_File_open. COMM. Such calls match in order, apart from the others. */
#define ATTRIBUTE_COLLECTIVE_ON "mpitrace::collective_on"

/* On MPI_ISEND and MPI_IRECV of a partitioned transfer, and on NON_BLOCKING_COLLECTIVE_COMPLETE of
 * a persistent collective. UINT64 from 1: the request's number, in order of creation, among those
 * of its channel or communicator. Each lane matches apart from the others and from lane 0. */
#define ATTRIBUTE_LANE "mpitrace::lane"

/* On the end or completion of a neighbour collective. GROUP: the ranks that it receives from, as
 * a COMM_GROUP. Its region's role is COLL_OTHER. */
#define ATTRIBUTE_SOURCES "mpitrace::sources"

/* On BUFFER_FLUSH. UINT8. */
#define ATTRIBUTE_PAUSE_CAUSE "mpitrace::pause_cause"
enum pause_cause {
    PAUSE_BUFFER_WAIT = 1, /* no buffer was free */
    PAUSE_SYNC_FLUSH = 2,  /* the thread wrote its buffers itself */
    PAUSE_FLUSHER_CPU = 3, /* the flusher ran on the thread's CPU; the start is an estimate */
    PAUSE_BOOKKEEPING = 4  /* the tracer looked up a new call site or set up a thread */
};

/* On a BUFFER_FLUSH that an event cuts short, since none may fall inside one. UINT64: the pause's
 * whole length from the record's start, see RANK_TICKS_PER_SECOND. */
#define ATTRIBUTE_PAUSE_TICKS "mpitrace::pause_ticks"

/* Marker regions have no length, paradigm MEASUREMENT_SYSTEM and role ARTIFICIAL. The first two
 * carry an operation and its channel on their ENTER. */
#define ATTRIBUTE_OPERATION "mpitrace::operation" /* UINT8 */
enum operation { OPERATION_SEND = 1, OPERATION_RECEIVE = 2, OPERATION_COLLECTIVE = 3 };

/* ATTRIBUTE_CALLS operations that a filter or MPI_Pcontrol hid, in ATTRIBUTE_LANE if present. They
 * come after the rank's earlier operations on that channel and before its later ones. */
#define REGION_SKIPPED "MPITRACE SKIPPED"
/* Inside an unfinished call: one thing that it was given to wait for. */
#define REGION_AWAITING "MPITRACE AWAITING"
/* Holds the completions, by a hidden call, of requests whose start was recorded. */
#define REGION_HIDDEN "MPITRACE HIDDEN"
/* Another thread has this location from here on; the one before has no more events. */
#define REGION_NEXT_THREAD "MPITRACE NEXT THREAD"
/* Events of this location were lost here, so later operations cannot be matched by order. */
#define REGION_LOST "MPITRACE LOST"

/* On the LEAVE of a call, or run of polls, that was still going on when the rank was last seen
 * alive, which is the LEAVE's time. UINT8 1. */
#define ATTRIBUTE_UNFINISHED "mpitrace::unfinished"

/* OpenMP's constructs are regions with paradigm OPENMP, one for each kind, with ATTRIBUTE_CALL_SITE
 * where the runtime gives an address. These are on the ENTER of a parallel region, which follows
 * each THREAD_TEAM_BEGIN. The count of barriers numbers those of the region alike on all threads.
 */
#define ATTRIBUTE_TEAM_SIZE "mpitrace::team_size"         /* UINT32 */
#define ATTRIBUTE_THREAD_NUMBER "mpitrace::thread_number" /* UINT32, in the team */
#define ATTRIBUTE_TEAM_BARRIERS "mpitrace::team_barriers" /* UINT64, in its earlier regions */

/* Marked phases are regions with paradigm USER and role CODE. */

/* Properties of a rank's location group. */
#define RANK_PROGRAM "mpitrace::program" /* STRING, the name that it was started by */
#define RANK_TICKS_PER_SECOND "mpitrace::ticks_per_second"     /* DOUBLE, of the rank's own clock */
#define RANK_CALL_COST_S "mpitrace::call_cost_s"               /* DOUBLE, added to each call */
#define RANK_CALL_COST_INSIDE_S "mpitrace::call_cost_inside_s" /* DOUBLE, the part inside it */
#define RANK_CLOCK_ERROR_S "mpitrace::clock_error_s"           /* DOUBLE, bound on the offset */
/* DOUBLE 1: a region of merged calls has that cost once. That of its other calls is in its
 * ATTRIBUTE_COST_TICKS, and not in its ATTRIBUTE_CALL_TICKS. */
#define RANK_MERGED_COST_ONCE "mpitrace::merged_cost_once"
/* DOUBLE, signed: what an audit during the run found missing from that cost, over all calls. */
#define RANK_CALL_COST_ERROR_S "mpitrace::call_cost_error_s"
/* STRING: "finalize", "abort", "exit", "signal 11", "size limit", "write error", "no memory",
 * "unknown" (killed, or still running) or "missing" (no journal). */
#define RANK_ENDING "mpitrace::ending"
/* With a number from 0 appended: one STRING for each thread that the process had at the end,
 * "thread=1 wall_ns=9 cpu_ns=5 cpu_wait_ns=3 preemptions=2 cpus=0-3,8 name=solver". The thread is
 * its location's upper 32 bits, or -1 if it has none. */
#define RANK_THREAD_PREFIX "mpitrace::thread::"
/* Of a rank that was sampled. */
#define RANK_SAMPLING "mpitrace::sampling"                 /* STRING: "perf" or "timer" */
#define RANK_SAMPLE_RATE_HZ "mpitrace::sample_rate_hz"     /* DOUBLE, per second of CPU time */
#define RANK_SAMPLE_COST_S "mpitrace::sample_cost_s"       /* DOUBLE, of each GENERATOR_RUNNING */
#define RANK_LOST_SAMPLES "mpitrace::lost_samples"         /* UINT64 */
#define RANK_SAMPLING_STOPPED "mpitrace::sampling_stopped" /* UINT8 1: before the run's end */
/* With a number from 0 appended: one STRING for each counter, for the run and for each phase,
 * "count=9 counted_ppm=1000000 name=page-faults phase=solve". The run's has no phase. The count is
 * scaled up from the millionths of the time that it was really counting. The run's counts are also
 * a METRIC record before PROGRAM_END. */
#define RANK_COUNTER_PREFIX "mpitrace::counter::"

/* Properties of the archive. Each setting of the run is one, as "MPITRACE::FLUSH" = "async" for
 * MPITRACE_FLUSH; sizes are in bytes, and a setting without a value is absent. */
#define ARCHIVE_SETTING_PREFIX "MPITRACE::"
#define ARCHIVE_PROGRAM "MPITRACE::PROGRAM" /* the lowest rank's */
/* The file name of an OpenMP runtime that was preloaded in place of libgomp. It travels as a
 * setting. */
#define SETTING_OPENMP_STAND_IN "OPENMP_STAND_IN"
#define ARCHIVE_OPENMP_STAND_IN ARCHIVE_SETTING_PREFIX SETTING_OPENMP_STAND_IN
#define ARCHIVE_FORMAT "MPITRACE::FORMAT"
#define ARCHIVE_FORMAT_VERSION "1"

/* The memory that libotf2 holds for each location that is open for writing. */
enum { CONVERTER_WRITER_BYTES = 4608 << 10 };

/* The ids that our attributes have in every archive, so that events need no mapping for them. */
#define ARCHIVE_ATTRIBUTES(X)                                                                      \
    X(CALL_SITE, CALLING_CONTEXT, "Where the call was made")                                       \
    X(CALLS, UINT64, "How many calls or operations this stands for")                               \
    X(CALL_TICKS, UINT64, "Ticks of the rank's clock inside those calls")                          \
    X(EMPTY_POLL, UINT8, "The test or probe found nothing")                                        \
    X(COMM, COMM, "The channel's communicator")                                                    \
    X(PEER, UINT32, "The channel's other rank")                                                    \
    X(TAG, UINT32, "The channel's tag")                                                            \
    X(OUTSIDE_BYTES, UINT64, "Bytes exchanged with another job")                                   \
    X(COLLECTIVE_ON, COMM, "The call is collective over this communicator")                        \
    X(LANE, UINT64, "Which partitioned or persistent request of its channel")                      \
    X(SOURCES, GROUP, "The neighbours that it receives from")                                      \
    X(PAUSE_CAUSE, UINT8, "1 buffer wait, 2 synchronous flush, 3 flusher's CPU, 4 bookkeeping")    \
    X(OPERATION, UINT8, "1 send, 2 receive, 3 collective")                                         \
    X(UNFINISHED, UINT8, "The call had not returned when the rank was last seen")                  \
    X(TEAM_SIZE, UINT32, "How many threads the team has")                                          \
    X(THREAD_NUMBER, UINT32, "This thread's number in the team")                                   \
    X(TEAM_BARRIERS, UINT64, "How many barriers the team passed in its earlier regions")           \
    X(COST_TICKS, UINT64, "Ticks of the rank's clock that the tracer took since the last region")  \
    X(PAUSE_TICKS, UINT64, "Ticks of the rank's clock that the whole pause took")                  \
    X(ANY_SOURCE, UINT8, "The receive or probe was given MPI_ANY_SOURCE")                          \
    X(SAMPLE_NS, UINT64, "Nanoseconds that the sample stands for")                                 \
    X(SPREAD_TICKS, UINT64, "Ticks of the rank's clock over which that time was spread")           \
    X(OTHER_THREAD, UINT32, "The kernel's id of the sampled thread, which has no location")        \
    X(CALL_STACK, CALLING_CONTEXT, "The whole stack of a call that a library made")

enum attribute_id {
#define X(name, type, description) ID_##name,
    ARCHIVE_ATTRIBUTES(X)
#undef X
        ATTRIBUTE_IDS
};

#endif
