/* The run over time, and how much of it is the time loop. */
#include "analyzer/report/sections/sections.h"

#define WORTH_A_SENTENCE 0.1 /* of the run, outside the loop */

static struct words part_text(const struct page *page, double time_s)
{
    return words_of("%s (%s)", seconds_text(time_s).text,
                    percent_text(ratio(time_s, page->figures->wall_s)).text);
}

static struct words parts_text(const struct page *page)
{
    const struct time_loop *loop = page->figures->time_loop;
    return words_of(
        "%s%s time loop takes %s%s",
        loop->setup_s > 0
            ? words_of("After %s of set-up, ", part_text(page, loop->setup_s).text).text
            : "",
        loop->setup_s > 0 ? "the" : "The", part_text(page, loop->loop_s).text,
        loop->wind_down_s > 0
            ? words_of(", and wind-down %s", part_text(page, loop->wind_down_s).text).text
            : "");
}

void say_what_recurs(const struct page *page)
{
    const struct time_loop *loop = page->figures->time_loop;
    if (loop && page->figures->has_efficiency &&
        loop->setup_s + loop->wind_down_s >= WORTH_A_SENTENCE * page->figures->wall_s)
        SAY(page, "%s. The loop's efficiency is %s; --loop reports on it alone.",
            parts_text(page).text, percent_text(loop->parallel).text);
}

static void plot_intervals(const struct page *page)
{
    const struct interval *all = page->figures->intervals;
    size_t count = page->figures->interval_count;
    double *edges = result_alloc(page->document->memory, count + 1, sizeof *edges);
    for (size_t i = 0; i < count; i++)
        edges[i] = all[i].start_s;
    edges[count] = all[count - 1].end_s;
    struct plot *plot = document_add_plot(
        page->document, "Efficiency over time",
        (struct plot){PLOT_OVER_TIME, "Seconds after the first event", count, .x = edges});
    plot_add_curve(page->document, plot, "Efficiency", &all->parallel, sizeof *all);
    plot_add_curve(page->document, plot, "Load balance", &all->load_balance, sizeof *all);
    plot_add_curve(page->document, plot, "Communication", &all->communication, sizeof *all);
}

void add_intervals(const struct page *page)
{
    static const char *const parts[] = {
        [PART_SETUP] = "set-up", [PART_LOOP] = "loop", [PART_WIND_DOWN] = "wind-down"};
    const struct column columns[] = {DECLARED(interval, part),
                                     COLUMN(TEXT, "", NULL),
                                     DECLARED(interval, start_s),
                                     DECLARED(interval, end_s),
                                     DECLARED(interval, steps),
                                     DECLARED(interval, step_s),
                                     DECLARED(interval, busiest_rank),
                                     DECLARED(interval, load_balance),
                                     DECLARED(interval, communication),
                                     DECLARED(interval, parallel),
                                     COLUMN(BAR, "", NULL),
                                     {0}};
    const struct time_loop *loop = page->figures->time_loop;
    HEADING(page, "Over time");
    if (loop)
        SAY(page, "%s. It has %s of %s on average, counted by %s.", parts_text(page).text,
            counted((double)loop->steps, "step").text,
            seconds_text(loop->loop_s / (double)loop->steps).text,
            call_text(page->result, loop->site).text);
    else
        SAY(page, "No one time loop was found, so the run is cut into equal intervals.");
    plot_intervals(page);
    struct table *table = add_table(page, "intervals", columns);
    FOR_EACH (interval, page->figures->intervals, page->figures->interval_count) {
        /* Unix times leave no room for the bar. */
        ADD_ROW(table, TEXT(parts[interval->part]),
                NUMBER_IF(!page->view->unix_time, interval->parallel));
        FILL_ROW(page, table, interval, interval);
    }
}
