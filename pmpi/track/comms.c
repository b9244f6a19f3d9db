#include "pmpi/track/comms.h"

#include "pmpi/core/definitions.h"
#include "pmpi/core/recorder.h"
#include "pmpi/core/settings.h"
#include "pmpi/record/thread.h"

#include <pthread.h>
#include <stdlib.h>

enum { COUNT_BY_MEMBERS = 1, ADOPTED_TAG = 0x61646f70 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map worlds; /* groups of all ranks: MPI_COMM_WORLD's, and each session's */
static struct map counts, groups;

void comms_add_world(uintptr_t owner, MPI_Group group)
{
    pthread_mutex_lock(&lock);
    MPI_Group *world = recorder_insert(&worlds, (struct key){1, owner}, sizeof(void *));
    if (world)
        *world = group;
    pthread_mutex_unlock(&lock);
}

void comms_drop_world(uintptr_t owner)
{
    pthread_mutex_lock(&lock);
    MPI_Group *world = map_find(&worlds, (struct key){1, owner});
    if (world) {
        PMPI_Group_free(world);
        map_remove(&worlds, world);
    }
    pthread_mutex_unlock(&lock);
}

/* MPI_UNDEFINED for a process of another job. */
static void translate(MPI_Group group, int count, const int *ranks, int *world_ranks)
{
    for (int i = 0; i < count; i++)
        world_ranks[i] = MPI_UNDEFINED;
    pthread_mutex_lock(&lock);
    const MPI_Group *world = map_find(&worlds, (struct key){1, 0});
    if (!world)
        world = map_next(&worlds, NULL);
    if (world && count > 0)
        PMPI_Group_translate_ranks(group, count, ranks, *world, world_ranks);
    pthread_mutex_unlock(&lock);
}

/* To be freed. Quadratic in Open MPI, so the usual ways to make a communicator do without. */
static int *world_ranks_of(MPI_Group group, const int *ranks, int count)
{
    int *world_ranks = calloc(2 * (size_t)count + 1, sizeof *world_ranks);
    if (!world_ranks) {
        recorder_out_of_memory();
        return NULL;
    }
    int *own = world_ranks + count;
    for (int i = 0; i < count; i++)
        own[i] = ranks ? ranks[i] : i;
    translate(group, count, own, world_ranks);
    return world_ranks;
}

/* Fills in one side's leader, and returns a hash of its members if `all` are to be looked at. */
static uint64_t inspect_side(MPI_Comm comm, struct object_state *state, bool remote, bool all)
{
    MPI_Group group;
    if ((remote ? PMPI_Comm_remote_group : PMPI_Comm_group)(comm, &group) != MPI_SUCCESS)
        return 0;
    int count = !all ? 1 : remote ? state->object.peers : state->object.size;
    int *members = world_ranks_of(group, NULL, count);
    PMPI_Group_free(&group);
    if (!members)
        return 0;
    state->leaders[remote] = members[0];
    for (int i = 0; i < count; i++)
        state->object.outside |= members[i] == MPI_UNDEFINED;
    uint64_t hash = hash_text(0, (const char *)members, (size_t)count * sizeof *members);
    free(members);
    return hash;
}

/* The hash is the same from both sides of an intercommunicator. */
static uint64_t inspect(MPI_Comm comm, struct object_state *state, bool all)
{
    struct object *object = &state->object;
    int inter = 0;
    PMPI_Comm_test_inter(comm, &inter);
    PMPI_Comm_rank(comm, &object->rank);
    PMPI_Comm_size(comm, &object->size);
    object->inter = inter;
    object->peers = object->size;
    if (inter)
        PMPI_Comm_remote_size(comm, &object->peers);
    uint64_t hash = inspect_side(comm, state, false, all);
    return inter ? hash + inspect_side(comm, state, true, all) : hash;
}

enum { KEY_OF_WORLD, KEY_OF_SELF };

static struct object add(MPI_Comm comm, struct object_state state, const struct object *parent)
{
    struct object *object = &state.object;
    object->known = true;
    if (!object->outside)
        object->id = objects_next_id(OBJECT_COMM);
    objects_add(OBJECT_COMM, (uintptr_t)comm, state);
    if (object->outside || settings.mode != MODE_TRACE)
        return *object;
    enum comm_shape shape = state.key == KEY_OF_SELF              ? COMM_SELF
                            : !object->inter                      ? COMM_INTRA
                            : state.leaders[0] < state.leaders[1] ? COMM_INTER_SIDE_A
                                                                  : COMM_INTER_SIDE_B;
    bool has_parent = parent && parent->known && !parent->outside;
    DEFINE(DEFINE_COMM, object->id, state.key, has_parent ? parent->id + 1 : 0, shape,
           (uint64_t)object->rank, (uint64_t)object->size,
           object->inter ? (uint64_t)object->peers : 0);
    return *object;
}

static struct object_state predefined[2];

void comms_start(int rank, int ranks)
{
    predefined[KEY_OF_WORLD] = (struct object_state){
        .object = {.rank = rank, .size = ranks, .peers = ranks}, .key = KEY_OF_WORLD};
    predefined[KEY_OF_SELF] = (struct object_state){
        .object = {.size = 1, .peers = 1}, .key = KEY_OF_SELF, .leaders = {rank}};
    predefined[KEY_OF_WORLD].object = add(MPI_COMM_WORLD, predefined[KEY_OF_WORLD], NULL);
    predefined[KEY_OF_SELF].object = add(MPI_COMM_SELF, predefined[KEY_OF_SELF], NULL);
}

void comms_learn_handles(void)
{
    if (objects_state(OBJECT_COMM, (uintptr_t)MPI_COMM_WORLD).object.known)
        return;
    objects_add(OBJECT_COMM, (uintptr_t)MPI_COMM_WORLD, predefined[KEY_OF_WORLD]);
    objects_add(OBJECT_COMM, (uintptr_t)MPI_COMM_SELF, predefined[KEY_OF_SELF]);
}

struct parent comms_next_child(MPI_Comm comm, enum object_kind kind)
{
    struct parent parent = {0};
    struct object_state *state = objects_lock(OBJECT_COMM, (uintptr_t)comm);
    if (state) {
        parent.state = *state;
        parent.child_key = hash_number(hash_number(state->key, kind), state->children[kind]++);
        /* Every rank's MPI_COMM_SELF has one key, but what is made from it is the rank's own. */
        if (comm == MPI_COMM_SELF)
            parent.child_key = hash_number(parent.child_key, (uint64_t)state->leaders[0]);
    }
    objects_unlock();
    return parent;
}

void comms_take_back_child(MPI_Comm comm)
{
    struct object_state *state = objects_lock(OBJECT_COMM, (uintptr_t)comm);
    if (state)
        state->children[OBJECT_COMM]--;
    objects_unlock();
}

struct object comms_add_duplicate(MPI_Comm comm, const struct parent *parent)
{
    const struct object_state *from = &parent->state;
    if (!from->object.known)
        return from->object;
    struct object_state state = {.object = from->object,
                                 .key = parent->child_key,
                                 .leaders = {from->leaders[0], from->leaders[1]}};
    return add(comm, state, &from->object);
}

struct object comms_add_child(MPI_Comm comm, const struct parent *parent)
{
    if (!parent->state.object.known)
        return comms_adopt(comm);
    struct object_state state = {0};
    inspect(comm, &state, parent->state.object.outside);
    int leader = state.leaders[0];
    if (state.object.inter && state.leaders[1] < leader)
        leader = state.leaders[1];
    state.key = hash_number(parent->child_key, (uint64_t)leader);
    return add(comm, state, &parent->state.object);
}

uint32_t comms_count(struct key key)
{
    pthread_mutex_lock(&lock);
    uint32_t *count = recorder_insert(&counts, key, sizeof *count);
    uint32_t result = count ? ++*count : 0;
    pthread_mutex_unlock(&lock);
    return result;
}

struct object comms_add_by_members(MPI_Comm comm, uint64_t tag, const struct object *parent)
{
    struct object_state state = {0};
    uint64_t kind = hash_number(inspect(comm, &state, true), tag);
    state.key = hash_number(kind, comms_count((struct key){COUNT_BY_MEMBERS, kind}));
    return add(comm, state, parent);
}

struct object comms_adopt(MPI_Comm comm)
{
    if (comm == MPI_COMM_NULL || recorder_state() != RECORDER_RUNNING)
        return (struct object){0};
    COST_DETOUR(this_thread);
    return comms_add_by_members(comm, ADOPTED_TAG, NULL);
}

static void define_group(uint32_t id, const int *members, size_t count)
{
    uint64_t *numbers = malloc((count + 2) * sizeof *numbers);
    if (!numbers) {
        recorder_out_of_memory();
        return;
    }
    size_t used = 2;
    for (size_t i = 0; i < count; i++)
        if (members[i] >= 0)
            numbers[used++] = (uint64_t)members[i];
    numbers[0] = id;
    numbers[1] = used - 2;
    define((struct definition){DEFINE_GROUP, numbers, used, NULL, 0});
    free(numbers);
}

uint32_t comms_group_id(MPI_Group group, const int *ranks, int count)
{
    int *members = world_ranks_of(group, ranks, count);
    if (!members)
        return 0;
    size_t size = (size_t)count;
    struct key key = {1 + size, hash_text(0, (const char *)members, size * sizeof *members)};
    bool is_new;
    pthread_mutex_lock(&lock);
    uint32_t id_plus_1 = recorder_number(&groups, key, &is_new);
    if (is_new)
        define_group(id_plus_1 - 1, members, size);
    pthread_mutex_unlock(&lock);
    free(members);
    return id_plus_1 ? id_plus_1 - 1 : 0;
}
