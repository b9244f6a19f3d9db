/* The one declaration of every figure that is reported. result.h includes this file to make the
 * structs, and field.c to make their lists of fields, so it has no guard.
 *
 *   STRUCT(name, where it is in JSON) ... END_STRUCT
 *   FIELD(unit, name, meaning, options)    field.h has the units and the options
 *   LIST(struct, name, count, meaning)     an array, with its count
 *   PLAIN(members)                         members that are not declared as figures
 *
 * A field's name is its key, and JSON keeps this order. A field with a title is a column of its
 * struct's tables. These options take a figure from a topic of topics.h, across threads, ranks and
 * processes; summarize/ works out the others by hand.
 *
 *   SUM(topic, owner, sum)                 `owner` is the key that says whose figure it is
 *   MAX(topic, owner, sum)                 the largest entry
 *   SPLIT(topic, owner, sum, key)          a sum for each rank or size class
 *   TOTAL(topic, sum)                      over the whole run
 */
// clang-format off

STRUCT(instance, "`worst`, the longest single wait")
    FIELD(INSTANT, at_s, "When it began")
    FIELD(SECONDS, time_s, "Its length")
    FIELD(NUMBER, rank, "The rank that waited")
    FIELD(NUMBER, late_rank, "The rank that it waited for")
END_STRUCT

STRUCT(program, "`run.programs[]`")
    FIELD(TEXT, name, "The program", .profile = PROFILE_HAS)
    FIELD(NUMBER, first_rank, "The first of its ranks", .profile = PROFILE_HAS)
    FIELD(COUNT32, ranks, "How many ranks ran it, from that one on", .profile = PROFILE_HAS)
END_STRUCT

STRUCT(run, "`run`")
    FIELD(TEXT, program, "The first rank's program", .profile = PROFILE_MAY_HAVE)
    FIELD(COUNT32, ranks, "All ranks; 0 for a trace without MPI", .profile = PROFILE_HAS)
    FIELD(COUNT32, selected_ranks, "The ranks that are counted")
    FIELD(FLAG, complete, "Every rank reached `MPI_Finalize`, and no event is known to be lost",
          .profile = PROFILE_HAS)
    LIST(program, programs, program_count, "Empty if the input names only the first program")
    FIELD(TEXT, openmp_stand_in, "The runtime that was preloaded in place of libgomp",
          .needs = A_VALUE, .profile = PROFILE_MAY_HAVE)
    FIELD(SECONDS, start_unix_s, "The Unix time of the first event", .needs = A_VALUE,
          .profile = PROFILE_MAY_HAVE)
    FIELD(TEXT, creator, "The tool that wrote the trace", .needs = EVENTS)
    FIELD(COUNT, locations, "The trace's streams of events", .needs = EVENTS)
    FIELD(COUNT, events, "The trace's events", .needs = EVENTS, TOTAL(rank, events))
    FIELD(SECONDS, length_s, "From the first event to the last, in any window", .needs = EVENTS)
    PLAIN(bool windowed)    /* --from or --to leaves a part out */
    PLAIN(double from_s, to_s) /* the window, as in analysis_options, even if --loop chose it */
    PLAIN(bool events_lost) /* so a rank may have gone on after its last one */
END_STRUCT

STRUCT(budget, "`summary`")
    FIELD(SECONDS, total_s, "The sum of the next three: ranks x run time, or more with threads")
    FIELD(SECONDS, useful_s, "Time outside MPI")
    FIELD(SECONDS, mpi_s, "Time in MPI")
    FIELD(SECONDS, idle_s, "Time of ranks that began later or ended sooner than others")
    FIELD(SECONDS, startup_s, "Time in `MPI_Init`, which is not part of the total")
    FIELD(SECONDS, shutdown_s, "Time in `MPI_Finalize`, which is not part of the total")
    FIELD(SECONDS, wait_s, "The part of `mpi_s` that is waiting", .needs = MESSAGES)
    PLAIN(double ranks) /* those that are counted */
END_STRUCT

STRUCT(volume, "`routines[]` and `call_sites[]`")
    FIELD(COUNT, calls, "Calls", .title = "Calls", .sort = SORT_CALLS, .profile = PROFILE_HAS,
          SUM(time, site, calls))
    FIELD(BYTES, bytes, "Bytes sent plus received", .title = "Bytes", .sort = SORT_BYTES,
          .profile = PROFILE_MAY_HAVE, SUM(volume, site, bytes))
    FIELD(SIZES, sizes, "One count for each message, one-sided or file operation, and collective",
          .profile = PROFILE_MAY_HAVE, SPLIT(volume, site, count, size_class))
    FIELD(COUNT, empty_polls, "The calls that found nothing", .needs = EVENTS,
          SUM(empty_polls, site, calls))
END_STRUCT

/* Sorted by name. Under a selection a routine, or a site, may have 0 calls. */
STRUCT(routine, "`routines[]`")
    FIELD(TEXT, name, "Its name in C", .title = "Routine", .sort = SORT_NAME,
          .profile = PROFILE_MAY_HAVE)
    FIELD(TEXT, family, "From a profile: its family", .needs = A_PROFILE,
          .profile = PROFILE_MAY_HAVE)
    FIELD(BYTES, trace_bytes, "From a profile: what it would add to a trace",
          .needs = A_PROFILE, .profile = PROFILE_MAY_HAVE)
    PLAIN(enum routine_class class)
    PLAIN(struct volume volume)
END_STRUCT

STRUCT(shares, "`routines[]`")
    FIELD(SHARE, share_of_mpi, "Its time as a share of `run.mpi_s`")
    FIELD(SHARE, share_of_run, "Its time as a share of `run.span_s`")
    FIELD(SHARE, share_of_total_mpi, "The same as `share_of_mpi`, without start-up and shutdown")
    FIELD(SHARE, share_of_total, "Its time as a share of `summary.total_s`")
END_STRUCT

STRUCT(routine_time, "`routines[]`")
    FIELD(SECONDS, time_s, "From entry to exit, with the calls that callbacks make",
          .title = "Time", .sort = SORT_TIME, .profile = PROFILE_HAS, SUM(time, site, time))
    FIELD(BY_RANK, by_rank, "`time_s` on each rank", .profile = PROFILE_HAS,
          SPLIT(time, site, time, rank))
    FIELD(SECONDS, wait_s, "The part that is waiting", .title = "Waiting", .sort = SORT_WAIT,
          .needs = MESSAGES, SUM(time, site, wait))
    FIELD(SECONDS, uncertainty_s, "How far a corrected `time_s` may be off", .needs = MESSAGES)
END_STRUCT

/* A routine and the place that called it. Each call has one, even if nothing is known of the
 * place. In other tools' traces the place is the enclosing region. */
STRUCT(site, "A site")
    PLAIN(uint32_t routine)
    FIELD(TEXT, function, "The function that made the call", .profile = PROFILE_MAY_HAVE)
    FIELD(TEXT, file, "Its source file", .profile = PROFILE_MAY_HAVE)
    FIELD(LINE, line, "The line of the call", .profile = PROFILE_MAY_HAVE)
    FIELD(FLAG, approximate_line, "The line is only near the call", .needs = A_VALUE,
          .profile = PROFILE_MAY_HAVE)
    FIELD(TEXT, address, "`module+0x1a2b`, where there is no line", .needs = A_VALUE,
          .profile = PROFILE_MAY_HAVE)
    FIELD(TEXT, callers, "`solve (a.c:7) < main (a.c:31)`, if deeper frames were kept",
          .needs = A_VALUE, .profile = PROFILE_MAY_HAVE)
    PLAIN(struct frame *stack) /* the same, nearest first, without those that start a program */
    PLAIN(uint32_t stack_depth)
    /* Among sites that read alike: its number from 1, else 0; and how many of its named callers
     * it shares with the most similar one. The reports fill these in. */
    PLAIN(uint32_t variant, shared_callers)
    PLAIN(struct volume volume)
END_STRUCT

/* Code on one rank that started waits. Sorted by total_s, largest first. */
STRUCT(cause, "`causes[]`")
    FIELD(NUMBER, rank, "The rank that was late", .title = "Rank")
    FIELD(SITE, site, "The call in or before which it was", .title = "Call", .sort = SORT_NAME)
    FIELD(FLAG, in_call, "The cause is that call, and not the code before it")
    FIELD(SITE, previous_site, "The call at which that code begins", .title = "Previous call")
    FIELD(SECONDS, direct_s, "The waiting for this rank", .title = "Direct", .sort = SORT_WAIT)
    FIELD(SECONDS, total_s, "The same with the waits that followed from it", .title = "In all",
          .sort = SORT_TIME)
    FIELD(TEXT, function, "What it did more of than the ranks that waited, if samples show that",
          .needs = A_VALUE)
    FIELD(TEXT, file, "That function's source file", .needs = A_VALUE)
    FIELD(LINE, line, "Its line with the largest excess", .needs = A_VALUE)
    FIELD(SECONDS, function_s, "The part of `total_s` that goes back to it", .needs = A_VALUE)
    PLAIN(const struct function_time *blamed) /* the same function, or NULL */
    PLAIN(double preempted_s)                 /* the part of total_s that goes back to preemption */
END_STRUCT

STRUCT(site_time, "`call_sites[]`")
    FIELD(SECONDS, time_s, "Time in its calls", .title = "Time", .sort = SORT_TIME,
          .profile = PROFILE_HAS, SUM(time, site, time))
    FIELD(SECONDS, wait_s, "The part that is waiting", .title = "Waiting", .sort = SORT_WAIT,
          .needs = MESSAGES, SUM(time, site, wait))
    FIELD(SECONDS, empty_poll_s, "The part in polls that found nothing", .needs = MESSAGES,
          SUM(empty_polls, site, time))
    FIELD(COUNT, repeated_barriers, "Calls that are repeated barriers", .needs = MESSAGES)
    FIELD(SECONDS, repeated_barrier_s, "Their time", .needs = MESSAGES,
          SUM(repeated_barrier, site, time))
    FIELD(SITE, previous_barrier_site, "The barrier that they repeat", .needs = MESSAGES)
    FIELD(COUNT, needless_barriers, "Calls that are needless barriers", .needs = MESSAGES)
    FIELD(SECONDS, needless_barrier_s, "The most that leaving them out saves", .needs = MESSAGES)
    FIELD(SITE, next_collective_site, "The call that makes them needless", .needs = MESSAGES)
    FIELD(SECONDS, file_s, "Time in file access, without waiting for ranks", .needs = MESSAGES,
          SUM(time, site, file_time))
    FIELD(COUNT32, longest_chain, "The longest chain that starts here; 1 for a lone wait",
          .needs = MESSAGES)
    FIELD(SECONDS, chained_s, "The part of `wait_s` in chains of two or more", .needs = MESSAGES,
          SUM(chain, site, time))
    FIELD(SHARE, one_off_share, "The share of its time that lies outside the time loop",
          .needs = A_VALUE)
    PLAIN(struct cause main_cause) /* of the waits here; its total_s is 0 if there is none */
END_STRUCT

STRUCT(wait, "`waits`, under each kind")
    FIELD(SECONDS, time_s, "The waiting", .title = "Time", .sort = SORT_TIME, SUM(wait, kind, time))
    FIELD(SECONDS, uncertainty_s, "How far a corrected `time_s` may be off")
    FIELD(COUNT, count, "Waits", .title = "Count", .sort = SORT_CALLS, SUM(wait, kind, count))
    FIELD(BY_RANK, by_rank, "How long each rank waited", SPLIT(wait, kind, time, rank))
    FIELD(BY_RANK, caused_by_rank, "How long each rank was waited for",
          SPLIT(waited_for, kind, time, late_rank))
    FIELD(INSTANCE, worst, "The longest of these waits")
END_STRUCT

/* Sorted by time, longest first, as are the next two. */
STRUCT(site_wait, "`site_waits[]`")
    FIELD(WAIT_KIND, kind, "The kind", .title = "Wait")
    FIELD(SITE, site, "The call that waited", .title = "Call that waited", .sort = SORT_NAME)
    FIELD(SITE, late_site, "The call that it waited for", .title = "Call that was late")
    FIELD(SECONDS, time_s, "The waiting", .title = "Time", .sort = SORT_TIME)
    FIELD(COUNT, count, "Waits", .title = "Count", .sort = SORT_CALLS)
    FIELD(COUNT32, waiting_ranks, "How many different ranks waited")
    FIELD(COUNT32, late_ranks, "How many different ranks were late")
    FIELD(NUMBER, late_rank, "The rank that was waited for most")
    FIELD(SECONDS, late_rank_s, "The waiting for that rank")
    FIELD(INSTANCE, worst, "The longest of these waits")
END_STRUCT

STRUCT(rank_wait, "`rank_waits[]`")
    FIELD(WAIT_KIND, kind, "The kind", .title = "Wait")
    FIELD(NUMBER, rank, "The rank that waited", .title = "Rank", .sort = SORT_NAME)
    FIELD(NUMBER, late_rank, "The rank that it waited for", .title = "waited for")
    FIELD(SECONDS, time_s, "The waiting", .title = "Time", .sort = SORT_TIME)
    FIELD(COUNT, count, "Waits", .title = "Count", .sort = SORT_CALLS)
END_STRUCT

STRUCT(collective, "`collectives[]`")
    FIELD(SITE, site, "The site of a blocking collective", .title = "Call", .sort = SORT_NAME)
    FIELD(COMM, comm, "Its communicator", .title = "On")
    FIELD(COUNT, calls, "Calls", .title = "Calls", .sort = SORT_CALLS)
    FIELD(SECONDS, time_s, "Their time", .sort = SORT_TIME)
    FIELD(SECONDS, wait_s, "The part that is waiting", .title = "Waiting", .sort = SORT_WAIT)
    FIELD(SECONDS, transfer_s, "The rest", .title = "Transfer")
    FIELD(COUNT, instances, "The collectives whose last rank entered them here")
    FIELD(NUMBER, last_rank, "The rank that was last most often")
    FIELD(COUNT, last_count, "How often it was")
    FIELD(NUMBER, late_rank, "The rank that was waited for most")
    FIELD(SECONDS, late_rank_s, "The waiting for that rank")
END_STRUCT

STRUCT(rank, "`ranks[]` of a trace")
    FIELD(NODE, node, "The node that it ran on", .title = "Node")
    FIELD(COUNT32, threads, "Its threads that called MPI", SUM(rank, rank, mpi_threads))
    PLAIN(uint32_t locations) /* its threads with events, whether they called MPI or not */
    FIELD(FLAG, selected, "It is counted under `--ranks`")
    FIELD(TEXT, ending, "How it ended")
    FIELD(COUNT, calls, "Calls", .title = "Calls", .sort = SORT_CALLS, .needs = EVENTS,
          SUM(time, rank, calls))
    FIELD(BYTES, sent_bytes, "Bytes sent in point-to-point messages", .title = "Sent",
          .sort = SORT_BYTES, .needs = EVENTS)
    FIELD(BYTES, received_bytes, "Bytes received in them", .title = "Received", .needs = EVENTS)
    FIELD(SECONDS, call_cost_s, "What the tracer added to each call; 0 if the trace does not say")
    FIELD(SECONDS, clock_error_s, "How far its clock may be off")
END_STRUCT

/* Between MPI_Init and MPI_Finalize, apart from span_s. */
STRUCT(share, "`ranks[]` and `nodes[]`")
    FIELD(SECONDS, span_s, "From a rank's first event to its last", .needs = EVENTS,
          SUM(share, rank, span))
    FIELD(SECONDS, useful_s, "Time outside MPI, on the thread that called `MPI_Init`",
          .title = "Computing", SUM(share, rank, useful))
    FIELD(SECONDS, mpi_s, "Time in MPI, without start-up and shutdown", .title = "In MPI",
          .sort = SORT_TIME, SUM(share, rank, mpi))
    FIELD(SECONDS, wait_s, "The part that is waiting", .title = "Waiting", .sort = SORT_WAIT,
          .needs = EVENTS, .blank_without = MESSAGES, SUM(share, rank, wait))
END_STRUCT

STRUCT(rank_time, "`ranks[]` of a trace")
    PLAIN(struct share share)
    FIELD(COUNT, collectives, "The collectives in which it synchronised with other ranks")
    FIELD(COUNT, came_last, "Those of them that it entered last")
    FIELD(SECONDS, root_cause_s, "All waiting that goes back to it", .title = "Causes",
          .blank_without = CAUSES, SUM(cause, rank, total))
    FIELD(SECONDS, critical_s, "Its part of the critical path")
    FIELD(SECONDS, last_wait_s, "What others waited for it in blocking collectives",
          .blank_without = MESSAGES)
    /* Waiting in calls that take any message, while one that it received later was on its way. */
    FIELD(SECONDS, passed_over_s, NULL, SUM(passed_over, rank, time))
END_STRUCT

STRUCT(phase, "`phases[]`")
    FIELD(TEXT, name, "Its name", .title = "Phase", .sort = SORT_NAME)
    FIELD(COUNT, visits, "How often it was entered", .title = "Visits", SUM(visits, phase, count))
    FIELD(COUNT, calls, "MPI calls in it", .title = "MPI calls", .sort = SORT_CALLS,
          SUM(phase, phase, calls))
END_STRUCT

STRUCT(phase_time, "`phases[]`")
    FIELD(SECONDS, time_s, "From its start to its end, with the phases inside it", .title = "Time",
          .sort = SORT_TIME, SUM(phase, phase, time))
    FIELD(SECONDS, longest_rank_s, "The same on the slowest rank", .title = "Slowest rank",
          MAX(phase, phase, time))
    FIELD(SECONDS, mpi_s, "The part of `time_s` in MPI", .title = "In MPI", SUM(phase, phase, mpi))
    FIELD(SECONDS, wait_s, "The part that is waiting", .title = "Waiting", .sort = SORT_WAIT,
          .blank_without = MESSAGES, SUM(phase, phase, wait))
END_STRUCT

STRUCT(efficiency, "`efficiency`")
    FIELD(SHARE, parallel, "The product of the next four", .title = "Parallel efficiency")
    FIELD(SHARE, load_balance, "Low if some ranks have more work", .title = "Load balance")
    FIELD(SHARE, serialisation, "Low if ranks take turns to be late", .title = "Serialisation")
    FIELD(SHARE, transfer, "Low if moving the data takes long", .title = "Transfer")
    FIELD(SHARE, file_io, "Low if reading and writing with MPI takes long", .title = "File I/O")
    FIELD(SECONDS, ideal_wall_s, "The run time on a network that takes no time")
END_STRUCT

/* In order of time. Together they cover the run time. */
STRUCT(interval, "`intervals[]`")
    FIELD(INSTANT, start_s, "When it begins", .title = "From, s")
    FIELD(INSTANT, end_s, "When it ends", .title = "To, s")
    FIELD(CHOICE, part, "`setup`, `loop` or `wind_down`; `run` if there is no time loop",
          .choices = run_part_keys)
    FIELD(COUNT, steps, "The time loop's steps in it", .title = "Steps", .needs = A_VALUE)
    FIELD(SECONDS, step_s, "Their mean length", .title = "Each", .needs = A_VALUE)
    FIELD(SHARE, load_balance, "The mean useful time of a rank, as a share of the longest",
          .title = "Balance")
    FIELD(NUMBER, busiest_rank, "The rank with the longest", .title = "Rank")
    FIELD(SHARE, communication, "The longest, as a share of the interval", .title = "Comm.")
    FIELD(SHARE, parallel, "Parallel efficiency: the product of those two", .title = "Eff.")
END_STRUCT

/* What takes longest at the end of the time loop, compared with its start. Times are of one step
 * on one rank. */
STRUCT(rise, "`time_loop.growth[]`")
    FIELD(SITE, site, "The call whose time grows most; or else,")
    FIELD(TEXT, function, "the function whose time does, on any one rank", .needs = A_VALUE)
    FIELD(NUMBER, rank, "That rank")
    FIELD(SECONDS, early_s, "Its time in a step of the loop's first quarter")
    FIELD(SECONDS, late_s, "The same in the last quarter")
    PLAIN(uint32_t index) /* into the result's functions, or NONE */
END_STRUCT

STRUCT(time_loop, "`time_loop`")
    FIELD(INSTANT, start_s, "When it begins")
    FIELD(INSTANT, end_s, "When it ends")
    FIELD(SECONDS, setup_s, "The run time before it")
    FIELD(SECONDS, loop_s, "Its length")
    FIELD(SECONDS, wind_down_s, "The run time after it")
    FIELD(COUNT, steps, "How often it repeats")
    FIELD(SITE, site, "The call by which the steps are counted")
    FIELD(SHARE, parallel, "Its parallel efficiency")
    FIELD(SHARE, load_balance, "Its load balance")
    LIST(rise, growth, growth_count, "At most one call and one function that take ever longer")
END_STRUCT

/* Sorted by the sum of the two times, largest first. */
STRUCT(path_part, "`critical_path.parts[]`")
    FIELD(SITE, site, "A call on the path", .title = "Call", .sort = SORT_NAME)
    FIELD(SECONDS, before_s, "The path's time in the code before it", .title = "Code before")
    FIELD(SECONDS, in_call_s, "The path's time in the call", .title = "Inside")
    FIELD(SITE, previous_site, "The call at which most of that code begins",
          .title = "Call at which most of that code begins")
END_STRUCT

STRUCT(critical_path, "`critical_path`")
    FIELD(SECONDS, length_s, "Its length")
    FIELD(SECONDS, application_s, "The part outside MPI", TOTAL(path, before))
    FIELD(BY_ROUTINE, by_routine, "The part in each routine")
    LIST(path_part, parts, part_count, "The part at each site")
END_STRUCT

/* Those of the application, and those that have no caller in it. Sorted by time_s, longest first. */
STRUCT(function_time, "`functions[]`")
    FIELD(TEXT, function, "Its name")
    FIELD(TEXT, module, "The executable, library or Python file that holds it")
    FIELD(TEXT, file, "The source file of its hottest line")
    FIELD(LINE, line, "That line")
    FIELD(SECONDS, time_s, "Its own time on a CPU outside MPI, with the libraries that it calls",
          .title = "Own", .sort = SORT_TIME)
    FIELD(SECONDS, uncertainty_s, "How far `time_s` may be off", .title = "+/-")
    FIELD(SECONDS, inclusive_s, "`time_s` with that of the functions that it calls",
          .title = "Inclusive")
    FIELD(BY_RANK, by_rank, "`time_s` on each rank") /* NULL if that is 0 */
    FIELD(SECONDS, blocked_s, "Time for which a main thread was blocked in it, outside MPI",
          .title = "Blocked")
    FIELD(SECONDS, waiting_caused_s, "The waiting that goes back to it", .title = "Causes",
          .sort = SORT_WAIT, .needs = MESSAGES)
    FIELD(SECONDS, critical_path_s, "Its time on the critical path, on a CPU or blocked",
          .title = "On path", .needs = MESSAGES)
    FIELD(SECONDS, main_thread_s, "The part of `time_s` on the threads that called `MPI_Init`")
    FIELD(SECONDS, library_s, "The part of `time_s` in libraries")
    FIELD(TEXT, library_call, "The library's function that it called for most of that")
    FIELD(COUNT, samples, "The samples behind `time_s`")
    FIELD(SHARE, one_off_share, "The share of its samples that lie outside the time loop",
          .needs = A_VALUE)
    PLAIN(double library_call_s) /* the time in that one */
    PLAIN(uint32_t index)        /* into the result's functions */
END_STRUCT

/* Sorted by time, longest first. */
STRUCT(blocked_place, "`off_cpu.blocked.places[]`")
    FIELD(TEXT, function, "The function of the application that was blocked")
    FIELD(TEXT, file, "Its source file")
    FIELD(LINE, line, "The line")
    FIELD(TEXT, library_call, "The library's function that it called there", .title = "In")
    FIELD(SECONDS, time_s, "The time", .title = "Time", .sort = SORT_TIME)
    FIELD(COUNT32, ranks, "How many ranks were blocked there", .title = "Ranks")
    FIELD(NUMBER, longest_rank, "The rank that was blocked longest", .title = "Longest on")
    FIELD(SECONDS, longest_rank_s, "For how long", .title = "for")
END_STRUCT

STRUCT(off_cpu, "`off_cpu.preempted` and `off_cpu.blocked`")
    FIELD(SECONDS, time_s, "On the threads that called `MPI_Init`, outside MPI",
          .title = "Outside MPI")
    FIELD(BY_RANK, by_rank, "`time_s` on each rank")
    FIELD(SECONDS, in_mpi_s, "On the same threads, inside MPI", .title = "In MPI")
    FIELD(SECONDS, other_threads_s, "On other threads outside MPI, unless OpenMP left them idle",
          .title = "Other threads")
    FIELD(SECONDS, waiting_caused_s, "The waiting that goes back to it", .title = "Causes",
          .needs = MESSAGES)
END_STRUCT

/* A function under one chain of callers. The list goes depth first, with the longest first. */
STRUCT(call_node, "`call_tree[]`")
    FIELD(TEXT, function, "A function, an MPI routine, or a kind of time in brackets")
    FIELD(NUMBER, parent, "The index of its caller in this list")
    FIELD(COUNT32, depth, "How many callers it has")
    FIELD(TEXT, file, "The source file of the call, if the application made it")
    FIELD(LINE, line, "The line of the call")
    FIELD(SECONDS, total_s, "All time in it and in what it calls", .title = "Total")
    FIELD(SECONDS, own_s, "The part that is in none of its callees", .title = "Own")
    FIELD(SECONDS, blocked_s, "The part of `total_s` blocked outside MPI", .title = "Blocked")
    FIELD(SECONDS, mpi_s, "The part of `total_s` in MPI", .title = "In MPI")
    FIELD(SECONDS, wait_s, "The part of that which is waiting", .title = "Waiting",
          .needs = MESSAGES)
    PLAIN(double own_blocked_s)
    PLAIN(uint32_t index) /* into the result's functions, or NONE */
    PLAIN(enum code_owner owner)
END_STRUCT

/* The functions' main_thread_s, off_cpu's time_s and the three after functions_s make useful_s. */
STRUCT(sampled, "`sampled`")
    FIELD(SECONDS, functions_s, "The sum of the functions' `time_s`")
    FIELD(SECONDS, openmp_s, "Main threads' time in OpenMP's runtime, or waiting for other threads")
    FIELD(SECONDS, unrecorded_s, "Their time between calls in the tracer, or in hidden MPI calls")
    FIELD(SECONDS, not_sampled_s, "Their time outside MPI for which there is no stack")
    FIELD(SECONDS, unexplained_wait_s, "Waiting for code in which no function stands out",
          .needs = MESSAGES)
    PLAIN(
        struct stack_time *stack_times; /* all else here follows from these */
        size_t stack_time_count;
        struct function_time *functions;
        size_t function_count;
        uint32_t *function_entries; /* by the result's function: its index here plus 1, or 0 */
        struct call_node *call_tree;
        size_t call_node_count;
        struct off_cpu preempted, blocked;
        struct blocked_place *blocked_places;
        size_t blocked_place_count
    )
END_STRUCT

STRUCT(sampling, "`sampling`")
    FIELD(TEXT, method, "`perf`, `timer`, `perf and timer`, or another tool's name for its trigger")
    FIELD(COUNT, rate_hz, "Samples per second of CPU time", .needs = A_VALUE)
    FIELD(COUNT, samples, "Samples of running threads")
    FIELD(COUNT, lost_samples, "Samples that did not reach the trace")
    FIELD(SECONDS, cost_s, "The time that the samples took from the threads")
    FIELD(COUNT32, sampled_ranks, "The counted ranks that were sampled")
    FIELD(COUNT32, stopped_ranks, "Those on which sampling ended before the run did")
    PLAIN(bool sees_off_cpu)
END_STRUCT

/* Sorted by phase, with the whole run first, and then as the input has them. */
STRUCT(counter, "`counters[]`, and `phase_counters[]`")
    FIELD(TEXT, phase, "The phase", .title = "Phase", .needs = A_VALUE)
    FIELD(TEXT, name, "The counter", .title = "Counter", .sort = SORT_NAME)
    FIELD(AMOUNT, total, "Its count, over all threads and ranks", .title = "Total")
    FIELD(AMOUNTS, by_rank, "The count on each rank")
    FIELD(SHARE, counted_share, "The least share of a rank's time that it ran; the rest is scaled")
END_STRUCT

/* A place is a site without a routine or a volume. Sorted by time, longest first. */
STRUCT(openmp_region, "`openmp.regions[]`")
    PLAIN(struct site place)
    FIELD(COUNT, calls, "How often the region ran", .title = "Calls", .sort = SORT_CALLS)
    FIELD(COUNT32, threads, "The size of its largest team", .title = "Threads")
    FIELD(COUNT, stretches, "What its teams did from one barrier to the next")
    FIELD(COUNT, short_stretches, "Those that took under 20 us")
    FIELD(SECONDS, short_work_s, "The time of their slowest threads")
    FIELD(SECONDS, time_s, "From fork to join, on the master", .title = "Time", .sort = SORT_TIME)
    FIELD(SECONDS, thread_time_s, "That, times the team's size")
    FIELD(SECONDS, wait_s, "Waiting at barriers, for tasks and for locks", .sort = SORT_WAIT)
    FIELD(SECONDS, lock_wait_s, "The part for locks")
    FIELD(SHARE, imbalance, "`imbalance_s`, of `thread_time_s` less overhead", .title = "Imbalance")
    FIELD(SECONDS, imbalance_s, "For each stretch and thread, the longest time less its own")
    FIELD(SECONDS, overhead_s, "The part of `thread_time_s` beyond each stretch's longest")
    PLAIN(double *wait_by_thread) /* by number in the team */
END_STRUCT

/* Sorted by wait_s, longest first. */
STRUCT(openmp_wait, "`openmp.waits[]`")
    PLAIN(struct site place)
    FIELD(CHOICE, kind, "The kind of construct", .title = "Kind", .choices = openmp_kind_names)
    FIELD(NUMBER, region, "Its region's index")
    FIELD(COUNT, count, "Waits", .title = "Count", .sort = SORT_CALLS)
    FIELD(SECONDS, wait_s, "The waiting; for a loop, sections or a barrier, the imbalance of its "
          "stretches", .title = "Waiting", .sort = SORT_WAIT)
    FIELD(SECONDS, thread_time_s, "The threads' time in those stretches, or else in the region")
END_STRUCT

STRUCT(openmp_efficiency, "`openmp.efficiency`")
    FIELD(SHARE, parallel, "The product of the next two")
    FIELD(SHARE, mpi, "Low if MPI takes the threads' time")
    FIELD(SHARE, openmp, "Low if threads wait for each other, or are idle")
END_STRUCT

STRUCT(openmp, "`openmp`")
    FIELD(SECONDS, wall_s, "The run time; without MPI, all that was recorded")
    FIELD(COUNT32, threads, "The threads of the selected ranks")
    FIELD(SECONDS, serial_s, "The master threads' time outside regions and outside MPI")
    FIELD(SECONDS, serial_mpi_s, "Their time outside regions, in MPI")
    FIELD(SECONDS, idle_serial_s, "The other threads' idle time during `serial_s`")
    FIELD(SECONDS, idle_in_mpi_s, "Their idle time while a thread is in MPI")
    PLAIN(double start_at_s)
    PLAIN(struct openmp_efficiency efficiency)
    PLAIN(struct openmp_region *regions; size_t region_count)
    PLAIN(struct openmp_wait *waits; size_t wait_count)
END_STRUCT

/* Over the whole run, whatever the window. Sorted by rank. */
STRUCT(thread_usage, "`threads[]`")
    FIELD(NUMBER, rank, "Its rank", .title = "Rank", .sort = SORT_NAME)
    FIELD(NUMBER, thread, "Its number, if it has events", .title = "Thread")
    FIELD(TEXT, name, "Its name", .title = "Name")
    FIELD(TEXT, cpus, "Its CPUs; empty for the sum of the threads that had ended", .title = "CPUs")
    FIELD(SECONDS, wall_s, "How long it lived")
    FIELD(SECONDS, cpu_s, "Its time on a CPU", .title = "On a CPU", .sort = SORT_TIME)
    FIELD(SECONDS, cpu_wait_s, "Its time ready to run, but without a CPU")
    FIELD(COUNT, preemptions, "How often it lost its CPU")
END_STRUCT

/* What depends on the timeline, and so exists once for each. A profile fills in only wall_s,
 * span_s, mpi_s, routines, sets and the time_s of sites. */
STRUCT(figures, "`run`")
    FIELD(SECONDS, wall_s, "The run time", .profile = PROFILE_HAS)
    FIELD(SECONDS, span_s, "The sum of the ranks' `span_s`", .profile = PROFILE_HAS,
          TOTAL(share, span))
    FIELD(SECONDS, mpi_s, "The time of all routines", TOTAL(time, time))
    FIELD(SECONDS, wall_uncertainty_s, "How far a corrected `wall_s` may be off", .needs = EVENTS)
    FIELD(INSTANT, start_at_s, "Where `wall_s` begins", .needs = EVENTS)
    /* The part of late_sender spent while an older message was pending. */
    FIELD(SECONDS, wrong_order_s, NULL, TOTAL(wrong_order, time))
    PLAIN(
        struct routine_time *routines; /* parallel to the result's lists of the same names */
        struct site_time *sites;
        struct rank_time *ranks;
        struct share *nodes;
        struct phase_time *phases;
        struct set_values sets[MOST_FIGURE_SETS];

        struct wait waits[WAIT_KINDS];
        struct site_wait *site_waits;
        size_t site_wait_count;
        struct rank_wait *rank_waits;
        size_t rank_wait_count;
        struct collective *collectives;
        size_t collective_count;

        bool has_efficiency;
        struct efficiency efficiency;

        struct interval *intervals;
        size_t interval_count;
        struct time_loop *time_loop; /* or NULL */

        bool has_causes; /* causes, critical_path, root_cause_s, critical_s and the chains */
        struct cause *causes;
        size_t cause_count;
        struct critical_path critical_path;

        struct sampled *sampled;    /* or NULL */
        const struct openmp *openmp /* or NULL */
    )
END_STRUCT

STRUCT(messages, "`messages`")
    FIELD(COUNT, matched, "Messages with both ends in the trace", TOTAL(messages, matched))
    FIELD(COUNT, unmatched_sends, "Sends whose receive is not in the trace",
          TOTAL(messages, unmatched_sends))
    FIELD(COUNT, unmatched_receives, "Receives whose send is not in the trace",
          TOTAL(messages, unmatched_receives))
    FIELD(COUNT, hidden, "Messages of which a filter or `MPI_Pcontrol` hid one end, and said so",
          TOTAL(messages, hidden))
    FIELD(COUNT, cancelled, "Requests that were cancelled", TOTAL(mishaps, cancelled))
    FIELD(COUNT, wrong_order, "Late-sender waits during which an older message was pending",
          TOTAL(wrong_order, count))
    FIELD(COUNT, incomplete_collectives, "Collectives that lack a member, or have another call",
          TOTAL(mishaps, incomplete_collectives))
    FIELD(COUNT, clock_violations, "Calls that end before what they need has begun",
          TOTAL(mishaps, clock_violations))
    FIELD(SECONDS, worst_violation_s, "The most by which one does",
          MAX(mishaps, no_key, worst_violation.value))
    FIELD(SIZES, sizes, "Point-to-point messages, each counted when it is sent")
END_STRUCT

STRUCT(comm, "`comms[]`")
    FIELD(TEXT, name, "Its name, or `comm 7`", .title = "Communicator", .sort = SORT_NAME)
    FIELD(COUNT32, size, "How many ranks it has", .title = "Size")
    FIELD(TEXT, members, "Its ranks in its own order, as in `0-3,8-30:2`; `self`; or two lists "
          "with a bar between them", .title = "Ranks")
    FIELD(SITE, site, "Where most of its members made it", .title = "Made by")
END_STRUCT

/* Sorted by from, then to; empty cells are left out. */
STRUCT(traffic, "`matrix[]`")
    FIELD(NUMBER, from, "The rank that the data came from", .title = "From", .sort = SORT_NAME)
    FIELD(NUMBER, to, "The rank that it went to", .title = "To")
    FIELD(COUNT, transfers, "Messages and one-sided transfers", .title = "Transfers",
          .sort = SORT_CALLS)
    FIELD(BYTES, bytes, "Their bytes", .title = "Bytes", .sort = SORT_BYTES)
END_STRUCT

/* Sorted by site, kind, rank and peer. */
STRUCT(link, "`links[]`")
    FIELD(SITE, site, "The call; for a nonblocking receive, the one that posted it")
    FIELD(CHOICE, kind, "`send`, `receive`, `put` or `get`", .choices = link_kind_keys)
    FIELD(NUMBER, rank, "The rank that made the call")
    FIELD(NUMBER, peer, "The other rank")
    FIELD(COUNT, transfers, "Transfers")
    FIELD(BYTES, bytes, "Their bytes")
END_STRUCT

STRUCT(file_io, "`files[]`")
    FIELD(TEXT, name, "A file of MPI-IO")
    FIELD(COUNT32, ranks, "How many ranks read or wrote it")
    FIELD(COUNT, reads, "Reads")
    FIELD(BYTES, read_bytes, "Their bytes")
    FIELD(SECONDS, read_s, "Their time as measured, from start to completion")
    FIELD(COUNT, writes, "Writes")
    FIELD(BYTES, written_bytes, "Their bytes")
    FIELD(SECONDS, write_s, "Their time as measured, from start to completion")
END_STRUCT

STRUCT(pauses, "`flush.by_cause`, under each cause")
    FIELD(COUNT, count, "Pauses")
    FIELD(SECONDS, time_s, "Their time")
    FIELD(SECONDS, longest_s, "The longest")
END_STRUCT

STRUCT(rank_flush, "`flush.ranks[]`")
    PLAIN(struct pauses all, by_cause[PAUSE_CAUSES])
    FIELD(SECONDS, call_cost_s, "The tracer's cost on this rank", SUM(cost, rank, time))
    FIELD(SECONDS, passed_on_s, "How much longer it was in MPI because others were held up")
END_STRUCT

/* What the tracer did to the run. */
STRUCT(flush, "`flush`")
    PLAIN(struct pauses all, by_cause[PAUSE_CAUSES])
    FIELD(SECONDS, call_cost_s, "The tracer's cost. With the pauses, it is the time lost directly")
    FIELD(SECONDS, timed_cost_s, "The part that it timed during the run", TOTAL(cost, time))
    FIELD(SECONDS, unknown_cost_s, "How far its audit found the rest to be off")
    FIELD(FLAG, call_cost_known, "The trace gives the cost per call")
    FIELD(SECONDS, passed_on_s, "How much longer ranks were in MPI because others were held up")
    FIELD(COUNT, estimated_transfers, "Transfers whose length a pause hid",
          TOTAL(estimates, transfers))
    FIELD(COUNT, stretched_polls, "Polling loops that spanned a partner's pause",
          TOTAL(estimates, polling_loops))
    FIELD(SECONDS, estimated_pause_s, "Pauses whose start the tracer could only estimate")
    PLAIN(struct rank_flush *by_rank)
    PLAIN(double reordered_s)      /* the most waiting that keeping a wildcard's match added, */
    PLAIN(uint32_t reordered_rank) /* and on which rank */
END_STRUCT

STRUCT(awaited, "`last_calls[].awaited[]`")
    FIELD(CHOICE, kind, "`receiver`, `sender` or `collective`", .choices = awaited_kind_keys)
    FIELD(NUMBER, peer, "The other rank; for a collective, the lowest that has not come")
    FIELD(COUNT32, absent, "For a collective, how many ranks have not come")
    FIELD(NUMBER, tag, "The message's tag")
    FIELD(COMM, comm, "The communicator")
END_STRUCT

/* Sorted by rank and thread. */
STRUCT(last_call, "`last_calls[]`")
    FIELD(NUMBER, rank, "A rank whose trace ends without `MPI_Finalize`")
    FIELD(NUMBER, thread, "One of its threads")
    FIELD(SITE, site, "That thread's last call")
    FIELD(FLAG, unfinished, "It was still inside the call")
    FIELD(INSTANT, entered_at_s, "When it entered the call")
    FIELD(INSTANT, last_seen_at_s, "Its last sign of life")
    LIST(awaited, awaited, awaited_count, "What the call was waiting for")
    FIELD(TEXT, function, "Outside MPI: where most of its last second went, by its samples",
          .needs = A_VALUE)
    FIELD(TEXT, file, "That function's source file", .needs = A_VALUE)
    FIELD(LINE, line, "Its hottest line", .needs = A_VALUE)
    FIELD(TEXT, library_call, "The library's function that it was in", .needs = A_VALUE)
    FIELD(FLAG, blocked, "It was blocked there, and not running", .needs = A_VALUE)
END_STRUCT

STRUCT(trace_size, "`trace_size`, from a profile")
    FIELD(ROUGH_BYTES, bytes, "How large a trace of the same run would be")
    FIELD(OWNED_TEXT, exclude, "A value for `MPITRACE_EXCLUDE`, if one is worth it")
    FIELD(ROUGH_BYTES, filtered_bytes, "The size with that filter")
    FIELD(SECONDS, hidden_s, "The time in the routines that it hides")
END_STRUCT

/* Widest first. */
STRUCT(range_reason, "`what_if.reasons[]`")
    FIELD(TEXT, kind, "What makes the prediction unsure")
    FIELD(SECONDS, below_s, "How much it lowers `low_s`")
    FIELD(SECONDS, above_s, "How much it raises `high_s`")
    FIELD(TEXT, text, "The reason in words")
END_STRUCT

STRUCT(what_if, "`what_if`")
    PLAIN(const char **changes; size_t change_count)
    FIELD(SECONDS, wall_s, "The predicted run time")
    FIELD(SECONDS, gain_s, "`base_wall_s` less that; negative for a loss")
    FIELD(SECONDS, low_s, "The lower end of the range of `wall_s`")
    FIELD(SECONDS, high_s, "Its upper end")
    FIELD(SECONDS, base_wall_s, "The corrected run time without the changes")
    LIST(range_reason, reasons, reason_count, "What the range comes from")
    PLAIN(double below_s[RANGE_CAUSES], above_s[RANGE_CAUSES])
    PLAIN(double bytes_per_s) /* the bandwidth, or 0 */
    PLAIN(double traced_start_at_s, traced_wall_s) /* the run as measured, for a sink */
END_STRUCT

STRUCT(finding, "`findings[]`")
    FIELD(TEXT, kind, "The rule that found it")
    FIELD(OWNED_TEXT, text, "What is wrong, where, and what to try")
    FIELD(SECONDS, cost_s, "What it costs")
    FIELD(SITE, site, "The call that it concerns")
    FIELD(NUMBER, rank, "The rank at fault")
    FIELD(INSTANCE, worst, "The longest wait that belongs to it")
    FIELD(TEXT, function, "The function to blame, if the samples show one", .needs = A_VALUE)
    FIELD(TEXT, file, "The source file of that function, or of an OpenMP construct",
          .needs = A_VALUE)
    FIELD(LINE, line, "The line to look at", .needs = A_VALUE)
    FIELD(FLAG, one_off, "It lies in set-up or wind-down, and not in the time loop",
          .needs = A_VALUE)
    FIELD(SECONDS, gain_s, "The run time that its advice would save", .needs = A_VALUE)
    FIELD(TEXT, what_if, "The change for `--what-if` that says so", .needs = A_VALUE)
    PLAIN(char *offers[4]) /* the changes that its rule would try, in that order */
    PLAIN(const struct cause *uneven_code) /* of a load imbalance, or NULL */
END_STRUCT

/* Sorted by threads, fewest first. */
STRUCT(scaled_run, "`scaling.runs[]`")
    FIELD(TEXT, path, "The trace or profile")
    FIELD(COUNT32, ranks, "Its ranks", .title = "Ranks")
    FIELD(COUNT32, threads, "The threads of all its ranks", .title = "Threads")
    FIELD(FLAG, complete, "It ran to its end; if not, it is compared with no other")
    FIELD(SECONDS, wall_s, "Its run time", .title = "Run time")
    FIELD(AMOUNT, speedup, "How many times as fast as the smallest run it does its work",
          .title = "Speed-up", .needs = A_VALUE)
    FIELD(AMOUNT, ideal_speedup, "How many times as many threads it has", .title = "Ideal",
          .needs = A_VALUE)
    FIELD(SHARE, scaling_efficiency, "`speedup` as a share of that", .title = "Reached",
          .needs = A_VALUE)
    FIELD(SHARE, global, "The product of the next two", .title = "Global efficiency",
          .needs = A_VALUE)
    FIELD(SHARE, computation, "Low if the same work takes more time outside MPI",
          .title = "Computation", .needs = A_VALUE)
    FIELD(SHARE, parallel, "The product of load balance, communication and OpenMP",
          .title = "Parallel efficiency", .needs = A_VALUE)
    FIELD(SHARE, load_balance, "Low if some ranks have more work", .title = "Load balance",
          .needs = A_VALUE)
    FIELD(SHARE, communication, "The product of the next three, which a profile lacks",
          .title = "Communication", .needs = A_VALUE)
    FIELD(SHARE, serialisation, "Low if ranks take turns to be late", .title = "Serialisation",
          .needs = A_VALUE)
    FIELD(SHARE, transfer, "Low if moving the data takes long", .title = "Transfer",
          .needs = A_VALUE)
    FIELD(SHARE, file_io, "Low if reading and writing with MPI takes long", .title = "File I/O",
          .needs = A_VALUE)
    FIELD(SHARE, openmp, "Low if a rank's threads are idle or wait for each other",
          .title = "OpenMP", .needs = A_VALUE)
    PLAIN(const struct result *result; const struct figures *figures)
END_STRUCT

/* Sorted by lost_s, largest first. */
STRUCT(scaled_code, "`scaling.functions[]` and `scaling.call_sites[]`")
    FIELD(TEXT, routine, "A call site's routine", .needs = A_VALUE)
    FIELD(TEXT, function, "The function, or a kind of time in brackets")
    FIELD(TEXT, file, "Its source file")
    FIELD(LINE, line, "The call's line, or the function's hottest")
    FIELD(SECONDS, ideal_s, "What it would take in the largest run if it scaled perfectly")
    FIELD(SECONDS, lost_s, "How much longer it takes there")
    FIELD(SECONDS, uncertainty_s, "How far the samples leave that in doubt")
    FIELD(FLAG, one_off, "In the largest run it lies outside the time loop", .needs = A_VALUE)
    PLAIN(
        double *by_run;      /* a function's time on its slowest rank, a site's on the mean one */
        double mean_s;       /* in the largest run: the time on the mean rank, */
        double wait_s;       /* the part of it that is waiting, */
        uint32_t rank;       /* a function's slowest rank, */
        uint32_t site        /* and the site, or NONE */
    )
END_STRUCT

#undef STRUCT
#undef FIELD
#undef LIST
#undef PLAIN
#undef END_STRUCT
