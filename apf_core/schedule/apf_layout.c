/*
 * How a block of memory is divided between the scheduler's records.
 */

#include "schedule/apf_scheduler.h"


#define APF_MIN_TICKETS 256
#define APF_MAX_TICKETS (UINT32_C(1) << 24)

/* Series and notes each get one part in so many. */
#define APF_SERIES_PARTS 16
#define APF_NOTE_PARTS   14

/* A waiting request may be a flow of its own, with a queue and a bucket. */
#define APF_REQUEST_BYTES                                                      \
    (sizeof(apf_ticket_t) + sizeof(apf_queue_t) + sizeof(apf_queue_t *))


uint32_t
apf_scheduler_tickets_for(size_t bytes)
{
    size_t fixed_bytes = sizeof(apf_scheduler_t) + bytes / APF_SERIES_PARTS
                         + bytes / APF_NOTE_PARTS;

    if (bytes < fixed_bytes + APF_MIN_TICKETS * APF_REQUEST_BYTES) {
        return 0;
    }

    size_t tickets = (bytes - fixed_bytes) / APF_REQUEST_BYTES;

    return tickets < APF_MAX_TICKETS ? (uint32_t) tickets : APF_MAX_TICKETS;
}


/* Returns the memory that follows the pool. */
static char *
apf_pool_init(apf_pool_t *pool, char *memory, size_t count, size_t record_bytes)
{
    pool->records = memory;
    pool->record_bytes = (uint32_t) record_bytes;
    pool->capacity =
        count < APF_MAX_TICKETS ? (uint32_t) count : APF_MAX_TICKETS;

    return apf_pool_at(pool, pool->capacity);
}


apf_scheduler_t *
apf_scheduler_create(void *memory, size_t bytes)
{
    uint32_t tickets = apf_scheduler_tickets_for(bytes);

    if (tickets == 0) {
        return NULL;
    }

    apf_scheduler_t *scheduler = memory;
    char *p = (char *) (scheduler + 1);

    p = apf_pool_init(&scheduler->tickets, p, tickets, sizeof(apf_ticket_t));
    p = apf_pool_init(&scheduler->queues, p, tickets, sizeof(apf_queue_t));
    p = apf_pool_init(&scheduler->stats.series, p,
        bytes / APF_SERIES_PARTS / sizeof(apf_series_t), sizeof(apf_series_t));
    p = apf_pool_init(&scheduler->stats.notes, p,
        bytes / APF_NOTE_PARTS / sizeof(apf_note_t), sizeof(apf_note_t));

    /* The largest power of two that is no more than the tickets. */
    scheduler->buckets = (void *) p;
    scheduler->bucket_shift = (uint32_t) __builtin_clzll(tickets) + 1;

    scheduler->version = 1;
    scheduler->level_count = 1;

    return scheduler;
}
