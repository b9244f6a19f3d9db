/* The batches that the team's processes exchange. All must make the same exchanges in the same
 * order, from the main thread. In a team of one, any thread may. */
#ifndef MPITRACE_BASE_MAIL_H
#define MPITRACE_BASE_MAIL_H

#include <stdbool.h>

#include "otf2out/common/team.h"
#include "otf2out/common/vector.h"

/* Items of one size on their way to other processes, or to this one. */
struct mail {
    size_t item_bytes;
    struct vector *outboxes;
    struct vector inbox; /* in order of sender, then of posting */
};

struct mail mail_open(size_t item_bytes);
/* Replaces the inbox and empties the outboxes. Returns whether any process sent anything. */
bool mail_exchange(struct mail *mail);
void mail_close(struct mail *mail);

/* Moves the other processes' items behind the leader's own, in order of process. */
#define MAIL_GATHER(v) mail_gather(&(v)->raw, ITEM_BYTES(v))
void mail_gather(struct vector *items, size_t item_bytes);

#define MAIL_POST(mail, process, type)                                                             \
    ((type *)vector_extend(&(mail)->outboxes[process], 1, sizeof(type)))
/* Each item of the inbox. */
#define FOR_MAIL(type, item, mail)                                                                 \
    FOR_EACH (item, (const type *)(mail)->inbox.data, (mail)->inbox.count)

#endif
