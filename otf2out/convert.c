/* The order of a conversion. Each process writes the events of its journals with their own ids.
 * Then five messages pass along each edge of the team's tree: definitions up, global ids down,
 * "written" up, "published" down, and "journals deleted" up. */
#include "otf2out/convert.h"

#include "otf2out/archive/part.h"
#include "otf2out/archive/writer.h"
#include "otf2out/common/files.h"
#include "otf2out/common/text.h"
#include "otf2out/format/profile.h"
#include "otf2out/output/folder.h"
#include "otf2out/output/library.h"
#include "otf2out/output/lock.h"
#include "otf2out/profile/profile.h"
#include "otf2out/unify/tree.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct converter {
    struct failure failure;
    struct path draft;
    struct stream stream;
};

/* One process's share of the work. */
struct conversion {
    struct failure *failure;
    const char *directory, *draft;
    bool keep_journal;
    uint64_t earlier_output; /* on the root: the stamp of what was there at the start */
    unsigned waited_ms;      /* for ranks to end */
    time_t began;            /* by the file system's clock */
    struct tree tree;
    struct catalog catalog;
    VECTOR(struct part) parts;
};

void converter_prepare(const char *directory)
{
    struct failure ignored = {0}; /* the conversion will meet it again */
    struct path draft = path_join(directory, JOB_DRAFT, &ignored);
    folder_make_for_locations(draft.text, &ignored);
}

struct converter *converter_open(const char *journal_path, const char *directory, unsigned writers)
{
    struct converter *converter = calloc(1, sizeof *converter);
    if (!converter)
        return NULL;
    converter->draft = path_join(directory, JOB_DRAFT, &converter->failure);
    stream_open(&converter->stream, journal_path, converter->draft.text, writers,
                &converter->failure);
    return converter;
}

bool converter_step(struct converter *converter)
{
    library_enter(&converter->failure);
    bool progressed = stream_step(&converter->stream);
    library_leave();
    return progressed;
}

static void conversion_begin(struct conversion *conversion, const char *directory,
                             const struct peers *team, bool keep_journal, struct failure *failure)
{
    *conversion = (struct conversion){
        .failure = failure, .directory = directory, .draft = "", .keep_journal = keep_journal};
    tree_init(&conversion->tree, team, failure);
    catalog_init(&conversion->catalog, failure);
    if (conversion->tree.rank == 0)
        conversion->earlier_output = folder_output_stamp(directory);
    library_enter(failure);
}

static bool conversion_end(struct conversion *conversion, struct conversion_result *result)
{
    library_leave();
    FOR_EACH (part, conversion->parts.at, conversion->parts.count)
        part_free(part);
    VECTOR_FREE(&conversion->parts);
    catalog_free(&conversion->catalog);
    tree_free(&conversion->tree);
    if (failed(conversion->failure)) {
        *result = (struct conversion_result){.journals_kept = true};
        char *text = text_printable(conversion->failure->text);
        snprintf(result->error, sizeof result->error, "%s", text ? text : "out of memory");
        free(text);
    }
    return !failed(conversion->failure);
}

static void add_part(struct conversion *conversion, struct stream *stream)
{
    if (!failed(conversion->failure) && stream->definitions.facts.ranks &&
        allocated(conversion->failure, VECTOR_APPEND(&conversion->parts, (struct part){0})))
        part_contribute(&conversion->parts.at[conversion->parts.count - 1], stream,
                        &conversion->catalog);
}

static uint64_t write_own_files(struct conversion *conversion, const char *root_folder,
                                const number_vector *answers, uint64_t largest_list)
{
    bool has_files = conversion->parts.count && conversion->parts.at[0].threads.count;
    if (failed(conversion->failure) || !has_files)
        return 0;
    if (!path_exists(root_folder)) {
        fail(conversion->failure,
             "%.300s is not shared by all nodes: have the launcher run mpitrace-recover on each",
             conversion->directory);
        folder_discard(conversion->draft);
    }
    uint64_t bytes = 0;
    FOR_EACH (part, conversion->parts.at, conversion->parts.count)
        bytes += part_write_definitions(part, &conversion->catalog, answers->at, conversion->draft,
                                        largest_list);
    return bytes;
}

static uint64_t write_root_files(struct conversion *conversion, const struct job *job,
                                 const char *folder, struct conversion_result *result)
{
    struct failure *failure = conversion->failure;
    struct places places = {0};
    job_describe_losses(job, result->losses, sizeof result->losses);
    places_resolve(&places, job->catalog, result->losses, sizeof result->losses);
    result->profile = job->profile;
    result->ranks = (uint32_t)job->ranks.count;
    FOR_EACH (rank, job->ranks.at, job->ranks.count)
        result->missing_ranks += !rank->entry;

    uint64_t bytes = 0, largest_list = job_largest_list(job);
    struct path path =
        path_join(folder, job->profile ? PROFILE_FILE_NAME : ARCHIVE_NAME ".otf2", failure);
    if (job->profile) {
        profile_write(job, &places, path.text, result->summary, sizeof result->summary);
    } else {
        folder_make_for_locations(conversion->draft, failure);
        for (uint32_t rank = 0; rank < job->ranks.count && !failed(failure); rank++)
            if (!job->ranks.at[rank].entry)
                bytes += part_write_missing(rank, conversion->draft, largest_list, failure);
        global_write(job, &places, folder);
        struct path definitions = path_join(folder, ARCHIVE_NAME ".def", failure);
        bytes += file_bytes(definitions.text);
    }
    places_free(&places);
    return bytes + file_bytes(path.text);
}

static void report_existing_output(const char *directory, struct conversion_result *result)
{
    *result = (struct conversion_result){.journals_kept = folder_has_journal_folder(directory)};
    result->bytes = folder_output_bytes(directory, &result->profile);
}

/* Returns whether the journals are to be deleted. */
static bool publish(struct conversion *conversion, const struct job *job,
                    struct conversion_result *result)
{
    const char *directory = conversion->directory;
    int lock = folder_lock(directory);
    uint64_t output = folder_output_stamp(directory);
    /* Another conversion has finished meanwhile. It may have taken journals away from this one,
     * or have seen more of a running job. */
    bool overtaken = output && output != conversion->earlier_output &&
                     (job->running || !folder_has_journal_folder(directory));
    /* The output was made from journals that have gone since, or have stayed on other nodes. */
    bool was_profile, is_poorer = output && result->missing_ranks &&
                                  result->bytes < folder_output_bytes(directory, &was_profile);
    bool retire = false;
    if (overtaken || is_poorer) {
        *conversion->failure = (struct failure){0};
        report_existing_output(directory, result);
    } else {
        folder_publish(directory, conversion->draft, job->profile, conversion->failure);
        retire = !failed(conversion->failure) && !conversion->keep_journal && job->all_sound &&
                 !job->running;
        result->journals_kept = !retire;
    }
    if (retire) {
        folder_retire_journals(directory);
        folder_discard_drafts(directory);
    }
    folder_unlock(lock);
    folder_discard(conversion->draft);
    return retire;
}

static void delete_journals(struct conversion *conversion)
{
    FOR_EACH (part, conversion->parts.at, conversion->parts.count)
        folder_delete_journal(conversion->directory, part->journal_path);
    tree_sum(&conversion->tree, &(uint64_t){0});
    if (conversion->tree.rank == 0)
        folder_remove_journal_folders(conversion->directory);
}

enum verdict { VERDICT_FAILED, VERDICT_KEEP, VERDICT_DELETE };

static void unify_and_publish(struct conversion *conversion, struct conversion_result *result)
{
    struct failure *failure = conversion->failure;
    struct tree *tree = &conversion->tree;
    bool is_root = tree->rank == 0;
    struct job job = {0};
    number_vector answers = {0};
    uint64_t largest_list = 0, verdict = VERDICT_FAILED;
    struct path root_folder = path_join(conversion->draft, DRAFT_ROOT, failure);

    tree_merge(tree, &conversion->catalog);
    if (is_root) {
        job_assemble(&job, &conversion->catalog);
        job_answer(&job, &answers);
        largest_list = job_largest_list(&job);
        folder_make(conversion->draft, failure);
        folder_make(root_folder.text, failure);
    }
    tree_answer(tree, &largest_list, &answers);
    uint64_t bytes = write_own_files(conversion, root_folder.text, &answers, largest_list);
    if (is_root && !failed(failure))
        bytes += write_root_files(conversion, &job, root_folder.text, result);
    tree_sum(tree, &bytes);
    if (is_root) {
        result->bytes = bytes;
        bool retired = publish(conversion, &job, result);
        verdict = failed(failure) ? VERDICT_FAILED : retired ? VERDICT_DELETE : VERDICT_KEEP;
    }
    tree_broadcast(tree, &verdict, NULL);

    if (verdict != VERDICT_FAILED)
        *failure = (struct failure){0};
    if (verdict == VERDICT_DELETE)
        delete_journals(conversion);
    VECTOR_FREE(&answers);
    VECTOR_FREE(&job.ranks);
}

bool converter_finish(struct converter *converter, const char *directory, const struct peers *team,
                      bool keep_journal, struct conversion_result *result)
{
    struct failure own_failure = {0};
    struct failure *failure = converter ? &converter->failure : &own_failure;
    struct conversion_result report = {0};
    struct conversion conversion;
    conversion_begin(&conversion, directory, team, keep_journal, failure);
    struct path draft = path_join(directory, JOB_DRAFT, failure);
    conversion.draft = draft.text;
    if (converter) {
        stream_finish(&converter->stream);
        add_part(&conversion, &converter->stream);
        stream_free(&converter->stream);
    }
    unify_and_publish(&conversion, &report);
    bool succeeded = conversion_end(&conversion, &report);
    if (result)
        *result = report;
    free(converter);
    return succeeded;
}

static void convert_journal(struct conversion *conversion, uint32_t rank)
{
    struct path path = path_of_journal(conversion->directory, rank, conversion->failure);
    struct stream stream;
    stream_open(&stream, path.text, conversion->draft, 1, conversion->failure);
    /* Asked first: a rank that ends while its journal is being read may have written more. */
    enum journal_use use = journal_reader_await_end(&stream.reader, &conversion->waited_ms);
    stream_finish(&stream);

    struct rank_facts *facts = &stream.definitions.facts;
    if (facts->ranks && facts->rank != rank)
        fail(conversion->failure, "%.400s is the journal of rank %u", path.text,
             (unsigned)facts->rank);
    if (!failed(conversion->failure))
        facts->running = (uint64_t)journal_reader_running(&stream.reader, use, facts->ending != 0,
                                                          conversion->began);
    add_part(conversion, &stream);
    stream_free(&stream);
}

/* The root's plan is the draft's name in the directory, then the ranks that have a journal. */
enum { PLAN_NAME_BYTES = 32 };

/* Leaves it empty if all is done already. Returns the draft's lock. */
static int make_plan(struct conversion *conversion, struct path *draft, byte_vector *plan)
{
    struct failure *failure = conversion->failure;
    const char *directory = conversion->directory;
    id_vector ranks = {0};
    folder_list_journals(directory, &ranks, failure);
    if (ranks.count == 0 && !folder_output_stamp(directory))
        fail(failure, "%.400s holds no journals", directory);
    int lock = failed(failure)
                   ? -1
                   : folder_begin_recovery(directory, ranks.count ? draft : NULL, failure);
    if (ranks.count && !failed(failure)) {
        char name[PLAN_NAME_BYTES] = "";
        snprintf(name, sizeof name, "%s", strrchr(draft->text, '/') + 1);
        allocated(failure, bytes_append(plan, name, sizeof name) &&
                               bytes_append(plan, ranks.at, ranks.count * sizeof *ranks.at));
    }
    VECTOR_FREE(&ranks);
    return lock;
}

bool convert_directory(const char *directory, const struct peers *team, bool keep_journal,
                       struct conversion_result *result)
{
    struct failure failure = {0};
    struct conversion conversion;
    *result = (struct conversion_result){0};
    conversion_begin(&conversion, directory, team, keep_journal, &failure);
    uint64_t process = (uint64_t)conversion.tree.rank, processes = (uint64_t)conversion.tree.size;

    struct path draft = {""};
    byte_vector plan = {0};
    int lock = process == 0 ? make_plan(&conversion, &draft, &plan) : -1;
    uint64_t journals =
        plan.count && !failed(&failure) ? (plan.count - PLAN_NAME_BYTES) / sizeof(uint32_t) : 0;
    tree_broadcast(&conversion.tree, &journals, &plan);
    if (journals) {
        if (!failed(&failure))
            draft = path_join(directory, (const char *)plan.at, &failure);
        conversion.draft = draft.text;
        path_refresh(draft.text);
        struct path journal_folder = path_join(directory, JOURNAL_FOLDER, &failure);
        path_refresh(journal_folder.text);
        conversion.began = file_system_time(draft.text);
        for (uint64_t i = journals * process / processes;
             i < journals * (process + 1) / processes && !failed(&failure); i++) {
            uint32_t rank;
            memcpy(&rank, plan.at + PLAN_NAME_BYTES + i * sizeof rank, sizeof rank);
            convert_journal(&conversion, rank);
        }
        unify_and_publish(&conversion, result);
    } else if (process == 0) {
        folder_discard(draft.text);
        report_existing_output(directory, result);
    }
    folder_unlock(lock);
    VECTOR_FREE(&plan);
    return conversion_end(&conversion, result);
}
