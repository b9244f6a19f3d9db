#include "analyzer/base/mail.h"

#include <stdlib.h>

#include "analyzer/base/memory.h"

enum { PIECE_BYTES = 1 << 30 }; /* MPI counts are ints */

struct mail mail_open(size_t item_bytes)
{
    return (struct mail){.item_bytes = item_bytes,
                         .outboxes = allocate(team_size(), sizeof(struct vector))};
}

struct notice {
    uint64_t items; /* for this receiver */
    uint64_t items_to_all;
};

typedef VECTOR(struct parcel) parcel_vector;

static void add_parcels(parcel_vector *parcels, bool outgoing, char *data, size_t bytes, int peer)
{
    for (size_t done = 0; done < bytes; done += PIECE_BYTES) {
        int piece = bytes - done < PIECE_BYTES ? (int)(bytes - done) : PIECE_BYTES;
        *VECTOR_PUSH(parcels) = (struct parcel){outgoing, data + done, piece, peer};
    }
}

static bool exchange_over_mpi(struct mail *mail)
{
    int size = (int)team_size();
    struct notice *sent = allocate(2 * (size_t)size, sizeof *sent);
    struct notice *received = sent + size;
    uint64_t outgoing = 0, incoming = 0, anywhere = 0;
    for (int peer = 0; peer < size; peer++)
        outgoing += mail->outboxes[peer].count;
    for (int peer = 0; peer < size; peer++)
        sent[peer] = (struct notice){mail->outboxes[peer].count, outgoing};
    team_tell_each(&sent->items, &received->items, 2);
    for (int peer = 0; peer < size; peer++) {
        incoming += received[peer].items;
        anywhere += received[peer].items_to_all;
    }

    parcel_vector parcels = {0};
    char *into = vector_extend(&mail->inbox, incoming, mail->item_bytes);
    for (int peer = 0; peer < size; peer++) {
        struct vector *outbox = &mail->outboxes[peer];
        size_t bytes = received[peer].items * mail->item_bytes;
        add_parcels(&parcels, false, into, bytes, peer);
        add_parcels(&parcels, true, outbox->data, outbox->count * mail->item_bytes, peer);
        into += bytes;
        outbox->count = 0;
    }
    team_deliver(parcels.at, parcels.count);
    VECTOR_FREE(&parcels);
    free(sent);
    return anywhere > 0;
}

bool mail_exchange(struct mail *mail)
{
    mail->inbox.count = 0;
    if (team_size() > 1)
        return exchange_over_mpi(mail);
    struct vector emptied = mail->inbox;
    mail->inbox = mail->outboxes[0];
    mail->outboxes[0] = emptied;
    return mail->inbox.count > 0;
}

void mail_gather(struct vector *items, size_t item_bytes)
{
    if (team_size() == 1)
        return;
    uint64_t *counts = allocate(team_size(), sizeof *counts), incoming = 0;
    counts[team_self()] = team_self() == LEADER ? 0 : items->count;
    team_sum(counts, team_size());
    FOR_EACH (count, counts, team_size())
        incoming += *count;

    parcel_vector parcels = {0};
    if (team_self() == LEADER) {
        char *into = vector_extend(items, incoming, item_bytes);
        for (uint32_t peer = 0; peer < team_size(); into += counts[peer++] * item_bytes)
            add_parcels(&parcels, false, into, counts[peer] * item_bytes, (int)peer);
    } else {
        add_parcels(&parcels, true, items->data, items->count * item_bytes, LEADER);
    }
    team_deliver(parcels.at, parcels.count);
    if (team_self() != LEADER)
        vector_free(items);
    VECTOR_FREE(&parcels);
    free(counts);
}

void mail_close(struct mail *mail)
{
    for (uint32_t peer = 0; peer < team_size(); peer++)
        vector_free(&mail->outboxes[peer]);
    free(mail->outboxes);
    vector_free(&mail->inbox);
}
