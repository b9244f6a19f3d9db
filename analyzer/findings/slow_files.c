/* MPI-IO that takes much of the run. What helps depends on the routine and on the size of its
 * pieces. */
#include <fnmatch.h>

#include "analyzer/findings/rules.h"

#define WORTH_A_FINDING 0.1
enum { LARGE_PIECE_BYTES = 1 << 20 }; /* a usual stripe of a parallel file system */

enum pieces { SMALL = 1, LARGE = 2, ANY = SMALL | LARGE };

/* The first that fits decides. */
static const struct {
    const char *pattern;
    enum pieces pieces;
    const char *advice;
} remedies[] = {
    {"MPI_File_sync", ANY, "Each call forces the data out to the disks: flush less often"},
    {"MPI_File_@(open|close|delete)", ANY, "Use fewer files, and keep them open between steps"},
    {"MPI_File_@(set_size|preallocate)", ANY, "Size the file once, or let the writes extend it"},
    {"MPI_File_*_@(shared|ordered)*", ANY,
     "The shared file pointer makes the ranks take turns: compute offsets with MPI_Exscan, and use "
     "the _at_all form"},
    {"@(MPI_Wait*|MPI_Test*|MPI_File_*_end)", ANY,
     "It waits for file access: start that earlier, move less data, or stripe the file over more "
     "disks"},
    {"MPI_File_?(i)@(read|write)*_all*", SMALL,
     "The pieces are small: move more in each call, with a file view if they lie apart"},
    {"MPI_File_?(i)@(read|write)*", SMALL,
     "The pieces are small: join them, or use the collective form (_all) so that MPI does"},
    {"MPI_File_?(i)@(read|write)*_all*", LARGE,
     "The pieces are large already: move less data, or stripe the file over more disks and raise "
     "the cb_nodes hint"},
    {"MPI_File_?(i)@(read|write)*", LARGE,
     "The pieces are large already: move less data, or stripe the file over more disks"}};

static const char *advice_on(const char *routine, double piece_bytes)
{
    for (size_t i = 0; i < COUNT_OF(remedies); i++)
        if ((remedies[i].pieces & (piece_bytes < LARGE_PIECE_BYTES ? SMALL : LARGE)) &&
            fnmatch(remedies[i].pattern, routine, FNM_EXTMATCH) == 0)
            return remedies[i].advice;
    return "Call it less often";
}

static double file_cost(const struct search *search, uint32_t site)
{
    return search->explained[site] && site != search->late_rank_site
               ? 0
               : search->figures->sites[site].file_s;
}

static void weigh_file_access(struct search *search, const struct spread *spread)
{
    const struct result *result = search->result;
    if (!mpi_time_matters(search, spread->cost_s, WORTH_A_FINDING))
        return;
    double piece_bytes = ratio(spread->bytes, spread->calls);
    struct words size = words_of(" for %s, which is %s/s on a rank", bytes_text(piece_bytes).text,
                                 bytes_text(ratio(spread->bytes, spread->cost_s)).text);
    add_finding(search, FINDING_OF("slow_call", spread), "%s %s %s a call%s (%s). %s.",
                spread_text(result, spread).text, spread->site_count > 1 ? "take" : "takes",
                seconds_text(ratio(spread->cost_s, spread->calls)).text,
                piece_bytes > 0 ? size.text : "", cost_text(search, spread->cost_s).text,
                advice_on(routine_name_at(result, spread->site), piece_bytes));
    offer_speed_up(search, "call:", places_of_spread(search, spread), 2);
    if (spread->wait_s <= spread->cost_s)
        explain_spread(search, spread);
}

void find_slow_files(struct search *search)
{
    if (search->result->has.messages)
        weigh_routines(search, file_cost, weigh_file_access);
}
