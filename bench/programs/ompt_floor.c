/* The least that any OpenMP tool can do, as a preload library: one clock reading in each callback
 * that libmpitrace takes for regions, loops and barriers. */
#include "work.h"

#include <omp-tools.h>
#include <stddef.h>

static _Thread_local volatile uint64_t last_ticks __attribute__((tls_model("initial-exec")));

static void on_event(void)
{
    last_ticks = ticks();
}

static int initialize(ompt_function_lookup_t look_up, int device, ompt_data_t *data)
{
    (void)device, (void)data;
    static const ompt_callbacks_t events[] = {
        ompt_callback_parallel_begin, ompt_callback_parallel_end, ompt_callback_implicit_task,
        ompt_callback_work, ompt_callback_sync_region_wait};
    ompt_set_callback_t set = (ompt_set_callback_t)look_up("ompt_set_callback");
    for (size_t i = 0; i < sizeof events / sizeof *events; i++)
        set(events[i], on_event);
    return 1;
}

static void finalize(ompt_data_t *data)
{
    (void)data;
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    (void)version, (void)runtime;
    static ompt_start_tool_result_t tool = {.initialize = initialize, .finalize = finalize};
    return &tool;
}
