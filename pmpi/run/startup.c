#include "pmpi/run/startup.h"

#include "otf2out/common/exchange.h"
#include "otf2out/common/launcher.h"
#include "otf2out/common/notes.h"
#include "otf2out/common/text.h"
#include "otf2out/gather/nodes.h"
#include "pmpi/base/app_state.h"
#include "pmpi/base/say.h"
#include "pmpi/base/topology.h"
#include "pmpi/flush/drain.h"
#include "pmpi/flush/flusher.h"
#include "pmpi/flush/live.h"
#include "pmpi/intercept/hooks.h"
#include "pmpi/intercept/redirect.h"
#include "pmpi/record/selection.h"
#include "pmpi/run/job.h"
#include "pmpi/run/shutdown.h"
#include "pmpi/run/signals.h"
#include "pmpi/track/comms.h"
#include "pmpi/track/requests.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

struct job job;
static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;

static void prepare_process(void)
{
    local_ranks_mark_own();
    /* Before MPI starts its threads: the kernel is slow to add descriptors that they share. */
    say_keep_stderr();
    pthread_atfork(NULL, NULL, say_release_stderr);
}

static void prepare_to_record(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_process);
    recorder_prepare();
}

void startup_before_init(void)
{
    PRESERVE_APP_STATE(BLOCK_WRITE_SIGNALS);
    prepare_to_record();
    if (job.without_mpi)
        comms_learn_handles();
}

/* What stops a rank from recording. Of several, the largest is reported. */
enum problem { NO_PROBLEM, CANNOT_ALLOCATE, CANNOT_WRITE };

static uint64_t problem_of(enum problem problem, int error)
{
    return failure_of_rank((uint64_t)problem << 32 | (uint32_t)error);
}

static void give_up(uint64_t problem, bool report)
{
    int rank = INT_MAX - (int)(uint32_t)problem;
    char size[16];
    if (report && problem >> 48 == CANNOT_ALLOCATE)
        say("nothing is recorded: rank %d has no memory for its buffer of %s; lower "
            "MPITRACE_BUFFER",
            rank, size_text((double)settings.buffer_bytes, size));
    else if (report && problem)
        say("nothing is recorded: rank %d cannot write to %s%s%s: %s", rank, job.directory.shown,
            *settings.journal_directory ? " or " : "", settings.journal_directory,
            strerror((uint16_t)(problem >> 32)));
    if (process.rank == 0)
        note_leave(NOTE_UNTRACED, settings.mode == MODE_OFF && !problem
                                      ? "MPITRACE_MODE is off"
                                      : "the library gave up, for the reason above");
    job.stage = JOB_OVER;
    recorder_set_state(RECORDER_STOPPED);
}

/* Live writers take their memory from MPITRACE_BUFFER, and up to three quarters of it. */
static unsigned live_writers(bool cpus_to_spare)
{
    enum { MOST_WRITERS = 4 };
    bool wanted =
        settings.convert == CONVERT_LIVE || (settings.convert == CONVERT_AUTO && cpus_to_spare);
    if (!wanted || settings.mode != MODE_TRACE)
        return 0;
    uint64_t affordable = settings.buffer_bytes / 4 * 3 / CONVERTER_WRITER_BYTES;
    unsigned useful = process.multiple ? MOST_WRITERS : 1;
    return affordable < useful ? (unsigned)affordable : useful;
}

static void open_journal(struct journal_writer *writer)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    struct text program = {program_invocation_short_name,
                           strnlen(program_invocation_short_name, NAME_MAX)};
    struct clock_sample first = rank_clock.first, now = clock_sample();
    const struct definition opening[] = {
        {DEFINE_RANK,
         NUMBERS((uint64_t)process.rank, (uint64_t)process.ranks, job.directory.job,
                 (uint64_t)getpid(), settings.mode == MODE_PROFILE, clock_domain()),
         TEXTS(text_of(host), program)},
        {DEFINE_CLOCK_SAMPLE, NUMBERS(first.ticks, first.monotonic_ns, first.unix_ns), NULL, 0},
        {DEFINE_CLOCK_SAMPLE, NUMBERS(now.ticks, now.monotonic_ns, now.unix_ns), NULL, 0}};
    uint64_t share_bytes = settings.max_size_bytes / (uint64_t)process.ranks;
    drain_open(writer, settings.max_size_bytes ? share_bytes : UINT64_MAX, opening,
               COUNT_OF(opening));
}

/* Gets the memory and the file that this rank needs, and returns its problem, if any. */
static uint64_t equip(unsigned writers)
{
    size_t pool_bytes = settings.buffer_bytes - (size_t)writers * CONVERTER_WRITER_BYTES;
    if (settings.mode == MODE_TRACE && !pool_create(pool_bytes))
        return problem_of(CANNOT_ALLOCATE, ENOMEM);
    int error = directory_place_journal();
    if (error)
        return problem_of(CANNOT_WRITE, error);
    struct journal_writer *writer = journal_writer_create(job.journal_path, settings.compress);
    if (!writer)
        return problem_of(CANNOT_WRITE, errno);
    clock_calibrate();
    open_journal(writer);
    return NO_PROBLEM;
}

static void discard_equipment(uint64_t own_problem)
{
    pool_shrink();
    if (own_problem)
        return;
    drain_close(ENDING_EXIT);
    directory_remove_journal();
    directory_leave();
}

static void start_flusher(unsigned writers)
{
    if (writers)
        live_start(job.journal_path, job.directory.path, writers);
    bool live = live_converter();
    int error = settings.sync_flush ? 0 : flusher_start(placement_bind);
    if (error && process.rank == 0)
        say("cannot start a thread (%s), so the application writes its own buffers",
            strerror(error));
    else if (settings.convert == CONVERT_LIVE && !live && !job.unshared &&
             settings.mode == MODE_TRACE && process.rank == 0)
        say("MPITRACE_CONVERT=live needs an MPITRACE_BUFFER of 6M or more, so the archive is "
            "written in MPI_Finalize");
    if (error)
        settings.sync_flush = true;
    if (settings.convert != CONVERT_LATER)
        settings.convert = live ? CONVERT_LIVE : CONVERT_FINALIZE;
}

static void start_recording(unsigned writers)
{
    process.starter = (pid_t)syscall(SYS_gettid);
    process.id = getpid();
    if (process.rank == 0)
        note_leave(NOTE_STARTED, job.directory.path);
    polls_start();
    comms_start(process.rank, process.ranks);
    if (settings.mode == MODE_TRACE && !job.without_mpi)
        calibrate_call_cost();
    if (process.rank == 0 && !job.without_mpi)
        redirect_explain_taken_routines();
    start_flusher(writers);
    settings_define();
    signals_install();
    /* Before the clocks' exchange, after which the ranks go on together. */
    NOTIFY_DATA_SOURCES(start);
    if (job.stage == JOB_TOGETHER && settings.mode == MODE_TRACE)
        clock_offset_measure();
    topology_close();
    selection_start();
    PUBLISH(process.started_ticks, now_ticks());
    recorder_set_state(RECORDER_RUNNING);
}

static void start_alone(void)
{
    settings_read(process.rank == 0);
    *settings.journal_directory = '\0';
    if (settings.mode == MODE_OFF) {
        give_up(NO_PROBLEM, false);
        return;
    }
    if (settings.convert != CONVERT_LATER)
        settings.convert = CONVERT_FINALIZE;
    job.stage = JOB_ALONE;
    int error = job.without_mpi ? directory_claim(false) : directory_join();
    uint64_t problem = error ? problem_of(CANNOT_WRITE, error) : equip(0);
    if (problem)
        give_up(problem, process.rank == 0);
    else
        start_recording(0);
}

/* Rank 0 reads the settings and claims the directory for all. False if there is nothing to do. */
static bool agree_on_plan(void)
{
    uint64_t problem = NO_PROBLEM;
    if (process.rank == 0) {
        MPI_Comm parent = MPI_COMM_NULL;
        PMPI_Comm_get_parent(&parent);
        settings_read(parent == MPI_COMM_NULL);
        int error = settings.mode == MODE_OFF ? 0 : directory_claim(parent != MPI_COMM_NULL);
        if (!error && settings.mode != MODE_OFF && process.ranks > 1)
            error = mark_set(job.directory.path, job.directory.job);
        if (error) {
            *settings.journal_directory = '\0';
            problem = problem_of(CANNOT_WRITE, error);
            settings.mode = MODE_OFF;
        }
    }
    exchange_broadcast(&settings, sizeof settings, MPI_COMM_WORLD);
    if (settings.mode == MODE_OFF) {
        give_up(problem, true);
        return false;
    }
    exchange_broadcast(&job.directory, sizeof job.directory, MPI_COMM_WORLD);
    return true;
}

static void start_together(void)
{
    if (!agree_on_plan())
        return;
    job.elsewhere = process.rank > 0 && !mark_is_visible(job.directory.path, job.directory.job);
    PMPI_Comm_dup(MPI_COMM_WORLD, &job.team);
    PMPI_Comm_set_errhandler(job.team, MPI_ERRORS_RETURN);
    job.stage = JOB_TOGETHER;
    bool traces = settings.mode == MODE_TRACE;
    bool needs_cpus = traces && !settings.sync_flush, describes_node = traces && process.rank == 0;
    if (needs_cpus || describes_node)
        topology_open(describes_node);
    unsigned writers = live_writers(needs_cpus && placement_find(job.team));

    uint64_t problem = equip(writers);
    uint64_t worst[] = {problem, job.elsewhere};
    exchange_reduce(worst, COUNT_OF(worst), MPI_MAX, job.team);
    if (process.rank == 0)
        mark_remove(job.directory.path, job.directory.job);
    if (worst[0]) {
        topology_close();
        discard_equipment(problem);
        PMPI_Comm_free(&job.team);
        give_up(worst[0], process.rank == 0);
        return;
    }
    job.unshared = worst[1];
    if (process.rank == 0)
        directory_note_nodes();
    shutdown_register();
    start_recording(job.unshared ? 0 : writers);
}

void startup_without_mpi(void)
{
    PRESERVE_APP_STATE(BLOCK_WRITE_SIGNALS);
    prepare_to_record();
    pthread_mutex_lock(&starting);
    if (job.stage == JOB_UNSTARTED) {
        job.without_mpi = true;
        process.ranks = 1;
        start_alone();
    }
    pthread_mutex_unlock(&starting);
}

/* A program that seemed to have no MPI has loaded it after all. As a job of one rank it is recorded
 * on; as one of several it has a directory of its own, and there is no joining the others. */
static void leave_mpi_unrecorded(int rank)
{
    if (job.stage == JOB_ALONE)
        shutdown_alone();
    give_up(NO_PROBLEM, false);
    if (rank == 0)
        say("MPI is not recorded: OpenMP regions ran before the program loaded it, under a "
            "launcher that mpitrace does not know; start MPI first, or set OMP_TOOL=disabled");
}

void startup_after_init(uint64_t init_ns)
{
    PRESERVE_APP_STATE(BLOCK_WRITE_SIGNALS);
    pthread_mutex_lock(&starting);
    int rank, ranks;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (!job.without_mpi) {
        process.rank = rank;
        process.ranks = ranks;
    }
    if (rank > 0 && launcher_says_first_rank())
        note_leave(NOTE_NOT_FIRST, program_invocation_short_name);
    /* A rank that a session has started already has its directory, so all must find it alike. */
    enum { BY_NONE, BY_SESSION, BY_OPENMP };
    uint64_t started = job.without_mpi              ? BY_OPENMP
                       : job.stage != JOB_UNSTARTED ? BY_SESSION
                                                    : BY_NONE;
    if (ranks > 1 && !roll_call(&started, init_ns, rank)) {
        if (job.stage == JOB_UNSTARTED)
            give_up(NO_PROBLEM, false);
    } else if (started == BY_OPENMP && ranks > 1) {
        leave_mpi_unrecorded(rank);
    } else if (job.stage == JOB_UNSTARTED && started) {
        start_alone();
    } else if (job.stage == JOB_UNSTARTED) {
        int level = MPI_THREAD_MULTIPLE;
        PMPI_Query_thread(&level);
        process.multiple = level == MPI_THREAD_MULTIPLE;
        start_together();
    }
    MPI_Group world;
    if (job.stage != JOB_OVER && PMPI_Comm_group(MPI_COMM_WORLD, &world) == MPI_SUCCESS)
        comms_add_world(0, world);
    __atomic_add_fetch(&job.sessions, 1, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&starting);
}

void startup_after_session(MPI_Group world)
{
    PRESERVE_APP_STATE(BLOCK_WRITE_SIGNALS);
    pthread_mutex_lock(&starting);
    /* Each session has a thread level of its own. */
    if (!process.multiple) {
        requests_empty_slots();
        process.multiple = true;
    }
    __atomic_add_fetch(&job.sessions, 1, __ATOMIC_RELAXED);
    int rank, ranks;
    PMPI_Group_rank(world, &rank);
    PMPI_Group_size(world, &ranks);
    if (job.without_mpi && ranks > 1) {
        leave_mpi_unrecorded(rank);
    } else if (job.stage == JOB_UNSTARTED) {
        process.rank = rank;
        process.ranks = ranks;
        start_alone();
    }
    pthread_mutex_unlock(&starting);
}
