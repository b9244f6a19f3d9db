#include "otf2out/unify/tree.h"

#include <string.h>

enum { PIECE_BYTES = 256 << 10 };

struct envelope {
    struct failure failure;
    uint64_t number, bytes;
};

static void check(struct tree *tree, int code)
{
    if (code != 0)
        fail(tree->failure, "MPI error %d among the converting processes", code);
}

void tree_init(struct tree *tree, const struct peers *peers, struct failure *failure)
{
    *tree = (struct tree){.failure = failure, .peers = peers, .size = 1};
    if (!peers)
        return;
    tree->rank = peers->rank;
    tree->size = peers->size;
    for (int64_t step = 1; !(tree->rank & step) && tree->rank + step < tree->size; step *= 2)
        tree->child_ranks[tree->children++] = tree->rank + (int)step;
}

void tree_free(struct tree *tree)
{
    for (int i = 0; i < tree->children; i++)
        VECTOR_FREE(&tree->child_entries[i]);
}

static int parent(const struct tree *tree)
{
    return tree->rank & (tree->rank - 1);
}

static int piece_bytes(uint64_t left)
{
    return left < PIECE_BYTES ? (int)left : PIECE_BYTES;
}

static void send_to(struct tree *tree, int to, uint64_t number, const void *data, size_t bytes)
{
    struct envelope envelope = {*tree->failure, number, failed(tree->failure) ? 0 : bytes};
    check(tree, tree->peers->send(tree->peers, &envelope, sizeof envelope, to));
    for (uint64_t at = 0; at < envelope.bytes; at += PIECE_BYTES)
        check(tree, tree->peers->send(tree->peers, (const uint8_t *)data + at,
                                      piece_bytes(envelope.bytes - at), to));
}

/* Replaces the content of `bytes`, and returns the number. */
static uint64_t receive_from(struct tree *tree, int from, byte_vector *bytes)
{
    static uint8_t drain[PIECE_BYTES]; /* the sender must get rid of its message in any case */
    struct envelope envelope = {0};
    check(tree, tree->peers->receive(tree->peers, &envelope, sizeof envelope, from));
    if (failed(&envelope.failure))
        fail(tree->failure, "%s", envelope.failure.text);
    bytes->count = 0;
    bool has_room = allocated(tree->failure, VECTOR_REACH(bytes, envelope.bytes));
    for (uint64_t at = 0; at < envelope.bytes; at += PIECE_BYTES)
        check(tree, tree->peers->receive(tree->peers, has_room ? bytes->at + at : drain,
                                         piece_bytes(envelope.bytes - at), from));
    return envelope.number;
}

void tree_broadcast(struct tree *tree, uint64_t *number, byte_vector *bytes)
{
    byte_vector none = {0};
    if (!bytes)
        bytes = &none;
    if (tree->rank != 0)
        *number = receive_from(tree, parent(tree), bytes);
    for (int i = tree->children - 1; i >= 0; i--)
        send_to(tree, tree->child_ranks[i], *number, bytes->at, bytes->count);
}

void tree_sum(struct tree *tree, uint64_t *number)
{
    byte_vector none = {0};
    for (int i = 0; i < tree->children; i++)
        *number += receive_from(tree, tree->child_ranks[i], &none);
    if (tree->rank != 0)
        send_to(tree, parent(tree), *number, NULL, 0);
}

void tree_max(struct tree *tree, uint64_t *number)
{
    byte_vector none = {0};
    for (int i = 0; i < tree->children; i++) {
        uint64_t theirs = receive_from(tree, tree->child_ranks[i], &none);
        *number = theirs > *number ? theirs : *number;
    }
    if (tree->rank != 0)
        send_to(tree, parent(tree), *number, NULL, 0);
}

void tree_merge(struct tree *tree, struct catalog *catalog)
{
    byte_vector packed = {0};
    for (int i = 0; i < tree->children; i++) {
        receive_from(tree, tree->child_ranks[i], &packed);
        catalog_merge(catalog, packed.at, packed.count, &tree->child_entries[i]);
    }
    if (tree->rank != 0) {
        packed.count = 0;
        catalog_pack(catalog, &packed);
        send_to(tree, parent(tree), 0, packed.at, packed.count);
    }
    VECTOR_FREE(&packed);
}

void tree_answer(struct tree *tree, uint64_t *number, number_vector *values)
{
    struct failure *failure = tree->failure;
    byte_vector message = {0};
    if (tree->rank != 0) {
        *number = receive_from(tree, parent(tree), &message);
        size_t count = message.count / sizeof *values->at;
        if (count && allocated(failure, VECTOR_REACH(values, count)))
            memcpy(values->at, message.at, message.count);
    }
    for (int i = tree->children - 1; i >= 0; i--) {
        const id_vector *entries = &tree->child_entries[i];
        message.count = 0;
        for (size_t k = 0; k < entries->count && !failed(failure); k++)
            allocated(failure,
                      bytes_append(&message, &values->at[entries->at[k]], sizeof *values->at));
        send_to(tree, tree->child_ranks[i], *number, message.at, message.count);
    }
    VECTOR_FREE(&message);
}
