/*
 * Remaking queues, lists and gauges from the tickets: after a death inside the
 * lock, when an owner is removed, and when queues change shape. It trusts only
 * what apf_records.h calls the truth, so it may itself be cut short.
 */

#include "schedule/apf_internal.h"


static void
apf_level_reset(apf_level_state_t *level, uint64_t now_ns)
{
    const apf_queuing_t *queuing = &level->queuing;

    /* The settings may be half-written; what is used must still be sane. */
    level->shards = queuing->queues;
    level->hand_size = queuing->hand_size < queuing->queues ? queuing->hand_size
                                                            : queuing->queues;
    level->queue_length = queuing->queue_length;

    /*
     * A flow at its cap would block all who share a shard with it, so each
     * flow gets a queue of its own, as long as its whole hand.
     */
    if (level->shards != 0
        && (queuing->flow_seats != 0 || queuing->flow_seats_percent != 0))
    {
        uint64_t length = (uint64_t) level->hand_size * level->queue_length;

        level->shards = 0;
        level->queue_length =
            length < UINT32_MAX ? (uint32_t) length : UINT32_MAX;
    }

    level->seats_in_use = 0;
    level->waiting = 0;
    level->active_queues = 0;
    level->claim.parent = NULL;
    level->longest = (apf_heap_t) { 0 };

    apf_fair_reset(level, now_ns);
}


static void
apf_scheduler_reset(apf_scheduler_t *scheduler, uint64_t now_ns)
{
    scheduler->version++;
    scheduler->seats_in_use = 0;
    scheduler->waiting = 0;
    scheduler->running = 0;
    scheduler->seatless = 0;
    scheduler->claims = (apf_heap_t) { 0 };
    scheduler->first_to_wake = NULL;

    memset(scheduler->owners, 0, scheduler->owner_count * sizeof(apf_owner_t));
    memset(scheduler->watchers, 0, scheduler->topic_count * sizeof(uint32_t));

    for (uint32_t i = 0; i < scheduler->level_count; i++) {
        apf_level_reset(&scheduler->levels[i], now_ns);
    }

    apf_queue_forget_all(scheduler);
    apf_borrow_divide(scheduler);
    apf_stats_reindex(&scheduler->stats);
}


/* A note that points to itself is marked as some ticket's. */
static void
apf_notes_rebuild(apf_scheduler_t *scheduler)
{
    apf_pool_t *notes = &scheduler->stats.notes;

    apf_pool_take_all(notes);

    for (uint32_t i = 0; i < notes->touched; i++) {
        ((apf_note_t *) apf_pool_at(notes, i))->next = NULL;
    }

    for (uint32_t i = 0; i < scheduler->tickets.touched; i++) {
        apf_ticket_t *ticket = apf_pool_at(&scheduler->tickets, i);

        if (ticket->state != APF_TICKET_FREE && ticket->note != NULL) {
            ticket->note->next = ticket->note;
        }
    }

    for (uint32_t i = notes->touched; i-- > 0;) {
        apf_note_t *note = apf_pool_at(notes, i);

        if (note->next != note) {
            apf_pool_give(notes, note);
        }
    }
}


static void
apf_ticket_restore_decided(apf_scheduler_t *scheduler, apf_ticket_t *ticket)
{
    apf_stats_gauge(ticket, +1);
    apf_owner_notify(scheduler, ticket);

    if (ticket->state == APF_TICKET_RUNNING) {
        ticket->queue = apf_queue_open(scheduler, ticket->level, ticket->flow);
        apf_queue_take_seats(scheduler, ticket);

    } else if (ticket->state == APF_TICKET_EXEMPT) {
        scheduler->seatless++;

    } else if (ticket->state == APF_TICKET_STREAMING) {
        scheduler->seatless++;
        scheduler->watchers[ticket->topic] += ticket->topic != 0;
    }
}


static void
apf_ticket_restore_waiter(apf_scheduler_t *scheduler, apf_ticket_t *ticket,
    uint64_t now_ns)
{
    apf_level_state_t *level = ticket->level;

    if (level->queuing.kind == APF_LEVEL_EXEMPT) {
        apf_ticket_exempt(scheduler, ticket, now_ns);
        return;
    }

    if (level->blocked) {
        apf_ticket_refuse(scheduler, ticket, APF_REASON_CONCURRENCY_LIMIT,
            now_ns);
        return;
    }

    /* It keeps its place even if queues have become shorter, or none. */
    ticket->queue = apf_queue_open(scheduler, level, ticket->flow);
    apf_stats_gauge(ticket, +1);
    apf_queue_add_waiter(scheduler, ticket);

    if (ticket->queue->first == ticket) {
        apf_fair_rank(ticket->queue);
    }
}


static apf_ticket_t *
apf_tickets_merge(apf_ticket_t *a, apf_ticket_t *b)
{
    apf_ticket_t *merged = NULL;
    apf_ticket_t **tail = &merged;

    while (a != NULL && b != NULL) {
        apf_ticket_t **earlier = a->arrived_ns <= b->arrived_ns ? &a : &b;

        *tail = *earlier;
        tail = &(*tail)->next;
        *earlier = *tail;
    }

    *tail = a ? a : b;

    return merged;
}


/* Restores all but the waiters, and returns those in order of arrival. */
static apf_ticket_t *
apf_tickets_restore(apf_scheduler_t *scheduler)
{
    /* A merge sort in place: runs[i] is empty or holds 2^i tickets. */
    apf_ticket_t *runs[32] = { NULL };

    apf_pool_take_all(&scheduler->tickets);

    for (uint32_t i = scheduler->tickets.touched; i-- > 0;) {
        apf_ticket_t *ticket = apf_pool_at(&scheduler->tickets, i);

        if (ticket->state == APF_TICKET_FREE) {
            apf_pool_give(&scheduler->tickets, ticket);
            continue;
        }

        scheduler->owners[ticket->owner].tickets++;

        if (ticket->level == NULL) {
            ticket->level = &scheduler->levels[0];
        }

        if (ticket->state != APF_TICKET_WAITING) {
            apf_ticket_restore_decided(scheduler, ticket);
            continue;
        }

        size_t run = 0;

        for (ticket->next = NULL; runs[run] != NULL; run++) {
            ticket = apf_tickets_merge(ticket, runs[run]);
            runs[run] = NULL;
        }

        runs[run] = ticket;
    }

    apf_ticket_t *waiters = NULL;

    for (size_t run = 0; run < APF_COUNT(runs); run++) {
        waiters = apf_tickets_merge(waiters, runs[run]);
    }

    return waiters;
}


void
apf_scheduler_rebuild(apf_scheduler_t *scheduler, uint64_t now_ns)
{
    apf_scheduler_reset(scheduler, now_ns);
    apf_notes_rebuild(scheduler);

    apf_ticket_t *next;

    for (apf_ticket_t *ticket = apf_tickets_restore(scheduler); ticket != NULL;
         ticket = next)
    {
        next = ticket->next;
        apf_ticket_restore_waiter(scheduler, ticket, now_ns);
    }

    apf_stats_reconcile(&scheduler->stats);

    for (uint32_t i = 0; i < scheduler->level_count; i++) {
        apf_borrow_claim(scheduler, &scheduler->levels[i]);
    }

    apf_dispatch(scheduler, now_ns);
}
