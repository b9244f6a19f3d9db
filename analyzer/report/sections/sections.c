#include "analyzer/report/sections/sections.h"

#include <string.h>

enum { OVERVIEW_ROWS = 8, TERMINAL_ROWS = 40, BROWSER_ROWS = 256 };

enum {
    NO_NEED,
    A_TRACE,
    NO_TRACE,
    MPI_CALLS,
    MPI_OR_OPENMP,
    TRACED_MPI,
    PROFILED_MPI,
    SITES,
    MESSAGE_RECORDS,
    WAITS,
    COLLECTIVES,
    ROOT_CAUSES,
    RETURNS,
    EFFICIENCY,
    INTERVALS,
    PHASES,
    MATRIX,
    FILES,
    NO_PREDICTION,
    PREDICTION,
    CORRECTION,
    LAST_CALLS,
    OPENMP,
    THREADS,
    SAMPLES,
    OFF_CPU,
    COUNTERS,
    A_BROWSER,
    DRAWN_SAMPLES
};

/* Why the input cannot meet a need, or NULL. */
static const char *reason_against(const struct page *page, int need)
{
    const struct result *result = page->result;
    const struct figures *figures = page->figures;
    const char *no_mpi = "there are no MPI calls", *no_replay = "the trace cannot be replayed";
    const struct {
        int first; /* a need that comes before this one */
        bool met;
        const char *reason;
    } needs[] = {
        [A_TRACE] = {NO_NEED, result->has.events,
                     "a profile has no events; trace with MPITRACE_MODE=trace"},
        [NO_TRACE] = {NO_NEED, !result->has.events, "only a profile has this estimate"},
        [MPI_CALLS] = {NO_NEED, result->routine_count, no_mpi},
        [MPI_OR_OPENMP] = {NO_NEED, result->routine_count || figures->openmp, no_mpi},
        [TRACED_MPI] = {A_TRACE, result->routine_count, no_mpi},
        [PROFILED_MPI] = {NO_TRACE, result->routine_count, no_mpi},
        [SITES] = {NO_NEED, result->has.call_sites, "the input does not say where calls were made"},
        [MESSAGE_RECORDS] = {TRACED_MPI, result->has.messages,
                             "the trace has no communication records"},
        [WAITS] = {MESSAGE_RECORDS, figures->site_wait_count, "no rank waited for another"},
        [COLLECTIVES] = {TRACED_MPI, figures->collective_count,
                         "there are no blocking collectives"},
        [ROOT_CAUSES] = {TRACED_MPI, figures->has_causes, no_replay},
        [RETURNS] = {TRACED_MPI, !is_mostly_stuck(page),
                     "most of the time went to calls that never returned"},
        [EFFICIENCY] = {RETURNS, figures->has_efficiency, no_replay},
        [INTERVALS] = {EFFICIENCY, figures->interval_count, "the run is too short"},
        [PHASES] = {TRACED_MPI, result->phase_count, "the program marks no phases (mpitrace.h)"},
        [MATRIX] = {TRACED_MPI, result->matrix_count,
                    "no rank sent to another, except in collectives, which the matrix leaves out"},
        [FILES] = {TRACED_MPI, result->file_count, "the trace records no MPI-IO"},
        [NO_PREDICTION] = {TRACED_MPI, !result->what_if,
                           "a predicted run has no tracer in it; leave out --what-if"},
        [PREDICTION] = {NO_NEED, result->what_if, "it goes with --what-if"},
        [CORRECTION] = {NO_PREDICTION, result->has.corrected && result->has.flush, no_replay},
        [LAST_CALLS] = {TRACED_MPI, result->last_call_count, "no rank was left in mid-run"},
        [OPENMP] = {NO_NEED, figures->openmp,
                    "no OpenMP was recorded; that takes a trace by mpitrace, and LLVM's or Intel's "
                    "runtime"},
        [THREADS] = {NO_NEED, result->thread_count,
                     "only a trace by mpitrace of a run that ended has it"},
        [SAMPLES] = {NO_NEED, figures->sampled, "the input has no samples; see MPITRACE_SAMPLE"},
        [OFF_CPU] = {SAMPLES, result->sampling.sees_off_cpu, "only mpitrace's samples tell that"},
        [COUNTERS] = {NO_NEED, result->counter_count,
                      result->run.windowed ? "the input has none that --from and --to can cut"
                                           : "the input has none; see MPITRACE_COUNTERS"},
        [A_BROWSER] = {figures->openmp ? NO_NEED : TRACED_MPI, page->view->audience == FOR_BROWSER,
                       "only --format html can draw it"},
        [DRAWN_SAMPLES] = {SAMPLES, page->view->audience == FOR_BROWSER,
                           "only --format html can draw it; --format folded has its data"}};
    const char *reason = NULL;
    for (; need != NO_NEED; need = needs[need].first)
        reason = needs[need].met ? reason : needs[need].reason;
    return reason;
}

static void add_timeline(const struct page *page)
{
    HEADING(page, "Timeline");
    document_add(page->document, ELEMENT_PICTURE, "timeline");
}

static void add_flame_graph(const struct page *page)
{
    HEADING(page, "Flame graph, summed over ranks and threads");
    document_add(page->document, ELEMENT_PICTURE, "flame");
}

static const struct report sections[] = {
    {"what-if", "the predicted run time, and what widens its range", add_what_if, PREDICTION, true},
    {"summary", "where the time goes, and whose fault it is", add_summary, MPI_CALLS, true},
    {"findings", "what is worth fixing, by what it would gain", add_findings, MPI_OR_OPENMP, true},
    {"last-calls", "where each rank of a hung or killed run was", add_last_calls, LAST_CALLS, true},
    {"efficiency", "load balance, serialisation, transfer and file I/O", add_efficiency, EFFICIENCY,
     false},
    {"intervals", "efficiency over time; set-up, the time loop and wind-down", add_intervals,
     INTERVALS, false},
    {"timeline", "calls, waits and messages over time (HTML only)", add_timeline, A_BROWSER, false},
    {"flame-graph", "the call tree by time, or by the waiting caused (HTML only)", add_flame_graph,
     DRAWN_SAMPLES, false},
    {"functions", "time outside MPI by function, and the waiting that each caused", add_functions,
     SAMPLES, true},
    {"routines", "time, calls and bytes per MPI routine", add_routines, MPI_CALLS, true},
    {"call-sites", "the same per source line", add_call_sites, SITES, true},
    {"waits", "waiting by kind: who waited, and for whom", add_waits, WAITS, true},
    {"wait-sites", "the line that waited and the line that was late", add_wait_sites, WAITS, true},
    {"wait-ranks", "waiting per pair of ranks", add_wait_ranks, WAITS, false},
    {"collectives", "waiting and transfer in each collective, and who came last", add_collectives,
     COLLECTIVES, true},
    {"causes", "the code that started the waits", add_causes, ROOT_CAUSES, false},
    {"critical-path", "what determines the run time", add_critical_path, ROOT_CAUSES, false},
    {"call-tree", "functions and MPI calls, from main down", add_call_tree, SAMPLES, false},
    {"callers", "the same from each function up to its callers", add_callers, SAMPLES, false},
    {"off-cpu", "time preempted or blocked, and where", add_off_cpu, OFF_CPU, false},
    {"counters", "page faults, cycles and the like, per rank and phase", add_counters, COUNTERS,
     false},
    {"ranks", "figures per rank", add_ranks, MPI_CALLS, false},
    {"nodes", "figures per node", add_nodes, TRACED_MPI, false},
    {"phases", "figures per marked phase", add_phases, PHASES, true},
    {"openmp", "parallel regions, what their threads wait for, and serial time", add_openmp, OPENMP,
     true},
    {"threads", "each thread's CPUs, CPU time and preemptions", add_threads, THREADS, false},
    {"matrix", "who sends how much to whom, outside collectives", add_matrix, MATRIX, false},
    {"sizes", "histograms of message sizes", add_sizes, MPI_CALLS, false},
    {"io", "MPI-IO rates per file", add_io, FILES, true},
    {"flush-skew", "what tracing did to the timings, and whether to trust them", add_flush_skew,
     CORRECTION, false},
    {"trace-size", "from a profile: how large a trace would be", add_trace_size, PROFILED_MPI,
     true},
    {"comms", "each communicator's ranks, and the line that made it", add_comms, TRACED_MPI,
     false}};
_Static_assert(COUNT_OF(sections) + MOST_FIGURE_SETS < MOST_REPORTS, "a view can hold them all");

/* Those of the figure sets follow the others, and have no functions of their own. */
static struct report reports[MOST_REPORTS];

const struct report *all_reports(void)
{
    memcpy(reports, sections, sizeof sections);
    for (const struct figure_set *const *set = figure_sets; *set; set++)
        reports[COUNT_OF(sections) + (*set)->number] =
            (struct report){(*set)->report, (*set)->summary, .in_overview = (*set)->in_overview};
    return reports;
}

static const struct figure_set *set_of(const struct report *report)
{
    return figure_sets[report - &reports[COUNT_OF(sections)]];
}

static const char *lack_of(const struct page *page, const struct report *report)
{
    if (report->add)
        return reason_against(page, report->need);
    return set_is_listed(page->figures, set_of(report)) ? NULL : "the input has no such figures";
}

struct cell share_of_run(const struct page *page, double time_s)
{
    return NUMBER(ratio(time_s, page->budget.total_s));
}

static void add_report(const struct page *page, const struct report *report)
{
    const struct element *before = page->document->last;
    if (report->add)
        report->add(page);
    else
        add_figure_set(page, set_of(report));
    add_comm_legend_for(page, &page->document->last->table);
    bool headed = false;
    for (struct element *element = before->next; element; element = element->next)
        if (element->kind == ELEMENT_HEADING) {
            element->minor = headed;
            headed = true;
        }
}

static void add_overview(const struct page *page)
{
    for (const struct report *report = all_reports(); report->name; report++)
        if (report->in_overview && !lack_of(page, report))
            add_report(page, report);
    if (!reason_against(page, TRACED_MPI))
        HEADING(page, "More: --report causes,critical-path,ranks,matrix,sizes,flush-skew; --top "
                      "all; --help");
}

struct document compose_report(const struct result *result, const struct view *view,
                               const struct findings *findings)
{
    struct document document = document_new(result, view);
    const struct figures *figures = figures_of(result, view->measured);
    struct page page = {&document,
                        result,
                        view,
                        figures,
                        findings,
                        budget_of(result, figures),
                        .overview = !view->report_count};
    page.rows = view->audience == FOR_PROGRAMS  ? SIZE_MAX
                : view->audience == FOR_BROWSER ? BROWSER_ROWS
                : page.overview                 ? OVERVIEW_ROWS
                                                : TERMINAL_ROWS;
    add_title(&page);
    if (page.overview)
        add_overview(&page);
    for (size_t i = 0; i < view->report_count; i++) {
        const struct report *report = view->reports[i];
        const char *lack = lack_of(&page, report);
        if (!lack)
            add_report(&page, report);
        else if (!view->all_reports)
            document_add(&document, ELEMENT_WARNING, "no %s report: %s.", report->name, lack);
    }
    return document;
}
