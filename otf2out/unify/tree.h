/* The processes that share a conversion, as a binomial tree, so that none has more than log2 of
 * them as neighbours. Each step is collective, takes place even after a failure, and passes it on.
 */
#ifndef MPITRACE_UNIFY_TREE_H
#define MPITRACE_UNIFY_TREE_H

#include "otf2out/common/peers.h"
#include "otf2out/journal/catalog.h"

struct tree {
    struct failure *failure;
    const struct peers *peers;
    int rank, size;
    int children;
    int child_ranks[31];
    id_vector child_entries[31]; /* where each child's entries are in this catalog */
};

/* Without peers, a tree of one, for which no function here calls MPI. */
void tree_init(struct tree *tree, const struct peers *peers, struct failure *failure);
void tree_free(struct tree *tree);

/* From the root to all. `bytes` may be null. */
void tree_broadcast(struct tree *tree, uint64_t *number, byte_vector *bytes);

/* The root gets the sum, or the largest. */
void tree_sum(struct tree *tree, uint64_t *number);
void tree_max(struct tree *tree, uint64_t *number);

/* The root's catalog becomes that of all, in order of rank. */
void tree_merge(struct tree *tree, struct catalog *catalog);

/* After that: the root has a value for each of its entries, and all get theirs, and the number. */
void tree_answer(struct tree *tree, uint64_t *number, number_vector *values);

#endif
