/*
 * The bound on a zone's waiters, and who gives way at it: the newest request
 * of the longest queue in the level with the most waiters.
 */

#include "schedule/apf_internal.h"


/* For refused tickets, which stay until their owners settle them. */
#define APF_SPARE_TICKETS 64

/* Exempt requests and streams may take one ticket in so many. */
#define APF_SEATLESS_PARTS 4


void
apf_backlog_note_length(apf_queue_t *queue)
{
    apf_heap_t *longest = &queue->level->longest;

    if (queue->waiting == 0) {
        apf_heap_remove(longest, &queue->size);

    } else {
        apf_heap_place(longest, &queue->size, UINT32_MAX - queue->waiting);
    }
}


/* Whether so many would be left if every seat had a ticket of its own. */
static bool
apf_backlog_has_tickets(const apf_scheduler_t *scheduler, uint32_t count)
{
    return apf_pool_left(&scheduler->tickets) + scheduler->running
           >= scheduler->capacity + count;
}


bool
apf_backlog_has_room_for_seatless(const apf_scheduler_t *scheduler)
{
    return scheduler->seatless
               < scheduler->tickets.capacity / APF_SEATLESS_PARTS
           && apf_backlog_has_tickets(scheduler, APF_SPARE_TICKETS);
}


uint64_t
apf_ticket_crowding(const apf_ticket_t *ticket)
{
    if (ticket->state != APF_TICKET_WAITING) {
        return 0;
    }

    return (uint64_t) ticket->level->waiting << 32 | ticket->queue->waiting;
}


apf_ticket_t *
apf_backlog_victim(apf_scheduler_t *scheduler, apf_ticket_t *newcomer)
{
    if (scheduler->waiting <= scheduler->backlog
        && apf_backlog_has_tickets(scheduler, APF_SPARE_TICKETS))
    {
        return NULL;
    }

    /* Another's ticket would come back too late. */
    if (!apf_backlog_has_tickets(scheduler, 0)) {
        return newcomer;
    }

    apf_level_state_t *fullest = newcomer->level;

    for (uint32_t i = 0; i < scheduler->level_count; i++) {
        if (scheduler->levels[i].waiting > fullest->waiting) {
            fullest = &scheduler->levels[i];
        }
    }

    apf_queue_t *longest =
        APF_CONTAINER(fullest->longest.top, apf_queue_t, size);
    apf_ticket_t *newest = longest->first->prev;

    /* On a tie, whoever has waited already keeps the place. */
    return apf_ticket_crowding(newest) > apf_ticket_crowding(newcomer)
               ? newest
               : newcomer;
}
