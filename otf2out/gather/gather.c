#include "otf2out/gather/gather.h"

#include "otf2out/common/files.h"
#include "otf2out/format/journal.h"
#include "otf2out/gather/nodes.h"
#include "otf2out/gather/parcel.h"
#include "otf2out/unify/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>

/* One process's part. Its own failure is kept from the tree until the end, so that a disk that
 * fails on one node does not keep the others' journals from being saved. */
struct carrier {
    struct gathering *gathering;
    const char *directory;
    bool sees_directory;
    struct tree tree;
    struct failure failure;
};

static uint64_t largest(struct carrier *carrier, uint64_t number)
{
    tree_max(&carrier->tree, &number);
    tree_broadcast(&carrier->tree, &number, NULL);
    return number;
}

static void begin(struct carrier *carrier, struct gathering *gathering, const char *directory,
                  const struct peers *team)
{
    *gathering = (struct gathering){0};
    *carrier = (struct carrier){.gathering = gathering, .directory = directory};
    tree_init(&carrier->tree, team, &gathering->failure);
}

static void count_sharers(struct carrier *carrier, bool sees_directory)
{
    const struct tree *tree = &carrier->tree;
    int from_first_blind =
        (int)largest(carrier, sees_directory ? 0 : (uint64_t)(tree->size - tree->rank));
    carrier->sees_directory = sees_directory;
    carrier->gathering->unshared = from_first_blind > 0;
    carrier->gathering->sharers = tree->size - from_first_blind;
}

static void carry(struct carrier *carrier, const char *path, uint32_t rank, enum original original)
{
    struct failure *failure = &carrier->failure;
    if (!failed(failure))
        carrier->gathering->journals +=
            carrier->sees_directory
                ? parcel_copy(path, rank, original, carrier->directory, failure)
                : parcel_send(path, rank, original, carrier->tree.peers, failure);
}

/* The first process hears one sender after the other, so its memory does not grow with the job. */
static void end(struct carrier *carrier)
{
    struct gathering *gathering = carrier->gathering;
    struct tree *tree = &carrier->tree;
    if (tree->rank >= gathering->sharers)
        parcel_send_no_more(tree->peers);
    for (int sender = gathering->sharers; tree->rank == 0 && sender < tree->size; sender++)
        parcel_receive_all(carrier->directory, sender, tree->peers, &carrier->failure);
    struct utsname here;
    if (failed(&carrier->failure) && uname(&here) == 0)
        fail(&gathering->failure, "on %s: %s", here.nodename, carrier->failure.text);
    tree_sum(tree, &gathering->journals);
    tree_broadcast(tree, &gathering->journals, NULL);
    tree_free(tree);
}

void gather_own(struct gathering *gathering, const char *directory, bool sees_directory,
                const char *journal_path, const struct peers *team)
{
    struct carrier carrier;
    begin(&carrier, gathering, directory, team);
    count_sharers(&carrier, sees_directory);
    if (journal_path)
        carry(&carrier, journal_path, (uint32_t)carrier.tree.rank, ORIGINAL_CLOSED);
    end(&carrier);
}

/* The note lies on the node of the run's rank 0, which may be any process's now. */
static void share_note(struct carrier *carrier, bool has_note)
{
    struct tree *tree = &carrier->tree;
    struct path *folder = &carrier->gathering->folder;
    int holder =
        tree->size - (int)largest(carrier, has_note ? (uint64_t)(tree->size - tree->rank) : 0);
    if (holder > 0 && holder == tree->rank)
        tree->peers->send(tree->peers, folder, sizeof *folder, 0);
    else if (holder > 0 && holder < tree->size && tree->rank == 0)
        tree->peers->receive(tree->peers, folder, sizeof *folder, holder);
    byte_vector text = {0};
    if (tree->rank == 0)
        allocated(tree->failure, bytes_append(&text, folder->text, strlen(folder->text) + 1));
    tree_broadcast(tree, &(uint64_t){0}, &text);
    snprintf(folder->text, sizeof folder->text, "%s", failed(tree->failure) ? "" : (char *)text.at);
    VECTOR_FREE(&text);
}

/* If no mark can be set then no archive can be written either, and the conversion will say why. */
static void find_sharers(struct carrier *carrier)
{
    bool is_first = carrier->tree.rank == 0;
    uint64_t mark = unique_number() | 1;
    if (carrier->tree.size == 1 || (is_first && mark_set(carrier->directory, mark) != 0))
        mark = 0;
    tree_broadcast(&carrier->tree, &mark, NULL);
    count_sharers(carrier, is_first || !mark || mark_is_visible(carrier->directory, mark));
    if (is_first && mark)
        mark_remove(carrier->directory, mark);
}

/* Of a team's processes on one node, the one that gets the lock does it. Returns that lock. */
static int carry_folder(struct carrier *carrier, const char *folder, enum original original)
{
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (carrier->tree.size > 1 && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return lock;
    id_vector ranks = {0};
    folder_list_ranks(folder, &ranks, &carrier->failure);
    FOR_EACH (rank, ranks.at, ranks.count) {
        char name[64];
        snprintf(name, sizeof name, JOURNAL_FILE_FORMAT, *rank);
        struct path path = path_join(folder, name, &carrier->failure);
        carry(carrier, path.text, *rank, original);
    }
    VECTOR_FREE(&ranks);
    if (original != ORIGINAL_STAYS)
        rmdir(folder);
    return lock;
}

static bool is_same_folder(const char *one, const char *other)
{
    char real_one[PATH_MAX], real_other[PATH_MAX];
    return realpath(one, real_one) && realpath(other, real_other) &&
           strcmp(real_one, real_other) == 0;
}

static bool is_finished(const char *directory)
{
    return folder_output_stamp(directory) && !folder_has_journal_folder(directory);
}

void gather_from_nodes(struct gathering *gathering, const char *directory, const char *from,
                       const struct peers *team)
{
    struct carrier carrier;
    begin(&carrier, gathering, directory, team);
    struct path journals = path_join(directory, JOURNAL_FOLDER, &gathering->failure), noted;
    const char *folder = gathering->folder.text;
    path_refresh(journals.text);
    /* What other nodes still have would replace a whole archive by a part. */
    if (largest(&carrier, carrier.tree.rank == 0 && is_finished(directory))) {
        gathering->sharers = 1;
        return;
    }
    bool has_note = on_nodes_read(directory, &noted);
    gathering->folder = from ? path_join(from, "", &gathering->failure) : noted;
    share_note(&carrier, has_note && !from);
    bool has_journals = largest(&carrier, folder_has_journal_folder(directory));
    if (carrier.tree.rank == 0 && (has_journals || from) && !is_finished(directory))
        folder_make(journals.text, &carrier.failure);
    find_sharers(&carrier);
    if (carrier.tree.rank == 0 && gathering->unshared && *folder && !from)
        on_nodes_write(directory, folder);

    int locks[] = {-1, -1};
    if (*folder && !is_same_folder(folder, journals.text))
        locks[0] = carry_folder(&carrier, folder, from ? ORIGINAL_STAYS : ORIGINAL_UNKNOWN);
    /* Rank 0's node has journals in its own directory, and after sessions every node has. These
     * stay: if the nodes share them after all, they are the only ones. */
    bool is_of_this_run = !*folder || is_same_folder(folder, journals.text) ||
                          (has_note && strcmp(noted.text, folder) == 0);
    if (!carrier.sees_directory && is_of_this_run)
        locks[1] = carry_folder(&carrier, journals.text, ORIGINAL_STAYS);
    /* The job may have ended meanwhile, and taken the folder away from the copies. */
    if (failed(&carrier.failure) && carrier.sees_directory && is_finished(directory))
        carrier.failure = (struct failure){0};
    end(&carrier);
    FOR_EACH (lock, locks, COUNT_OF(locks))
        if (*lock >= 0)
            close(*lock);
}
