/*
 * A ticket's life, from arrival to release. See apf_records.h for its states.
 *
 * Every entry point leaves no ticket waiting that could start.
 */

#include "schedule/apf_internal.h"


static inline void
apf_ticket_enter(apf_ticket_t *ticket, apf_ticket_state_t state)
{
    apf_ticket_set_state(ticket, state);
    apf_stats_gauge(ticket, +1);
}


static inline void
apf_ticket_start(apf_scheduler_t *scheduler, apf_ticket_t *ticket,
    uint64_t now_ns)
{
    ticket->seats = apf_ticket_width(ticket);
    ticket->started_ns = now_ns;
    apf_ticket_enter(ticket, APF_TICKET_RUNNING);

    apf_queue_take_seats(scheduler, ticket);
    apf_stats_started(ticket, now_ns);
}


void
apf_ticket_exempt(apf_scheduler_t *scheduler, apf_ticket_t *ticket,
    uint64_t now_ns)
{
    ticket->seats = 1;
    ticket->started_ns = now_ns;
    apf_ticket_enter(ticket, APF_TICKET_EXEMPT);

    scheduler->seatless++;
    apf_stats_started(ticket, now_ns);
    apf_owner_notify(scheduler, ticket);
}


APF_DETOUR APF_FAST_PATH void
apf_ticket_refuse(apf_scheduler_t *scheduler, apf_ticket_t *ticket,
    apf_reason_t reason, uint64_t now_ns)
{
    ticket->reason = (uint8_t) reason;
    apf_ticket_set_state(ticket, APF_TICKET_REFUSED);

    /* A dry run goes ahead while it waits, so to end early is to have run. */
    if (ticket->dry_run && reason == APF_REASON_CANCELLED) {
        apf_stats_started(ticket, now_ns);

    } else {
        apf_stats_refused(&scheduler->stats, ticket, now_ns);
    }

    apf_owner_notify(scheduler, ticket);
}


/* Puts a queue and its level in their new places after a change. */
static inline void
apf_reorder(apf_scheduler_t *scheduler, apf_queue_t *queue)
{
    apf_level_state_t *level = queue->level;

    if (level->waiting != 0 || level->ready.top != NULL) {
        apf_fair_rank(queue);
        apf_borrow_claim(scheduler, level);
    }

    apf_queue_close_if_idle(scheduler, queue);
}


static void
apf_ticket_leave_queue(apf_scheduler_t *scheduler, apf_ticket_t *ticket)
{
    apf_stats_gauge(ticket, -1);
    apf_queue_remove_waiter(scheduler, ticket);
}


APF_DETOUR void
apf_dispatch(apf_scheduler_t *scheduler, uint64_t now_ns)
{
    apf_ticket_t *ticket;

    while ((ticket = apf_borrow_next(scheduler, now_ns)) != NULL) {
        apf_ticket_leave_queue(scheduler, ticket);
        apf_ticket_start(scheduler, ticket, now_ns);
        apf_fair_served(ticket->queue, ticket->seats);
        apf_reorder(scheduler, ticket->queue);
        apf_owner_notify(scheduler, ticket);
    }
}


static void
apf_ticket_refuse_waiter(apf_scheduler_t *scheduler, apf_ticket_t *ticket,
    apf_reason_t reason, uint64_t now_ns)
{
    apf_fair_tick(ticket->level, now_ns);
    apf_ticket_leave_queue(scheduler, ticket);
    apf_reorder(scheduler, ticket->queue);
    apf_ticket_refuse(scheduler, ticket, reason, now_ns);

    /* Seats may have been gathering for it. */
    apf_dispatch(scheduler, now_ns);
}


static APF_DETOUR void
apf_ticket_wait(apf_scheduler_t *scheduler, apf_ticket_t *ticket,
    uint64_t now_ns)
{
    apf_queue_t *queue = ticket->queue;

    apf_ticket_enter(ticket, APF_TICKET_WAITING);
    apf_queue_add_waiter(scheduler, ticket);
    apf_stats_queued(ticket);

    if (queue->first == ticket) {
        apf_reorder(scheduler, queue);
        apf_dispatch(scheduler, now_ns);
    }

    if (ticket->state == APF_TICKET_WAITING) {
        apf_ticket_t *victim = apf_backlog_victim(scheduler, ticket);

        if (victim != NULL) {
            apf_ticket_refuse_waiter(scheduler, victim, APF_REASON_QUEUE_FULL,
                now_ns);
        }
    }

    ticket->parked = ticket->state == APF_TICKET_WAITING;
}


/* Starts, queues or refuses a new ticket of a limited level. */
static inline void
apf_ticket_place(apf_scheduler_t *scheduler, apf_ticket_t *ticket,
    uint64_t now_ns)
{
    apf_level_state_t *level = ticket->level;
    uint32_t seats = apf_ticket_width(ticket);

    apf_fair_tick(level, now_ns);

    apf_queue_t *queue = apf_queue_open(scheduler, level, ticket->flow);

    ticket->queue = queue;

    if (level->ready.top == NULL && queue->first == NULL
        && queue->seats + seats <= level->flow_cap
        && apf_borrow_allows(scheduler, level, seats))
    {
        apf_ticket_start(scheduler, ticket, now_ns);
        return;
    }

    bool queues = level->queuing.kind == APF_LEVEL_QUEUE && !level->blocked;

    if (queues && queue->waiting < level->queue_length) {
        apf_ticket_wait(scheduler, ticket, now_ns);
        return;
    }

    apf_queue_close_if_idle(scheduler, queue);
    apf_ticket_refuse(scheduler, ticket,
        queues ? APF_REASON_QUEUE_FULL : APF_REASON_CONCURRENCY_LIMIT, now_ns);
}


static inline void
apf_ticket_drop_note(apf_scheduler_t *scheduler, apf_ticket_t *ticket)
{
    apf_note_t *note = ticket->note;

    if (note != NULL) {
        ticket->note = NULL;
        apf_pool_give(&scheduler->stats.notes, note);
    }
}


static inline void
apf_ticket_free(apf_scheduler_t *scheduler, apf_ticket_t *ticket)
{
    apf_ticket_set_state(ticket, APF_TICKET_FREE);
    apf_ticket_drop_note(scheduler, ticket);
    scheduler->owners[ticket->owner].tickets--;
    apf_pool_give(&scheduler->tickets, ticket);
}


static inline void
apf_ticket_tell(const apf_ticket_t *ticket, uint64_t now_ns,
    apf_decision_t *decision)
{
    decision->state = ticket->state;
    decision->reason = ticket->reason;
    decision->seats = ticket->state == APF_TICKET_RUNNING ? ticket->seats
                      : ticket->state == APF_TICKET_EXEMPT
                          ? 0
                          : apf_ticket_width(ticket);
    decision->waited_ns = now_ns - ticket->arrived_ns;
    decision->retry_after_s = 0;

    if (ticket->state == APF_TICKET_REFUSED
        && ticket->reason != APF_REASON_CANCELLED)
    {
        decision->retry_after_s =
            apf_retry_after(&ticket->level->retry, now_ns);
    }
}


/* Tells the owner, and frees a ticket that has no further use. */
static inline void
apf_ticket_hand_over(apf_scheduler_t *scheduler, apf_ticket_t *ticket,
    uint64_t now_ns, apf_decision_t *decision)
{
    apf_ticket_tell(ticket, now_ns, decision);
    decision->ticket = ticket;

    if (ticket->state == APF_TICKET_REFUSED) {
        decision->ticket = NULL;
        apf_ticket_free(scheduler, ticket);
    }
}


/* An old worker may name a level that is gone, and knows no later policy. */
static apf_level_state_t *
apf_route_level(apf_scheduler_t *scheduler, const apf_route_t *route)
{
    apf_level_state_t *level = apf_scheduler_level(scheduler, route->level_id);

    for (uint32_t i = 0; !level && i < scheduler->stats.series.touched; i++) {
        const apf_series_t *series = apf_pool_at(&scheduler->stats.series, i);

        if (series->schema_id == route->schema_id) {
            level = apf_scheduler_level(scheduler, series->level_id);
        }
    }

    return level ? level : &scheduler->levels[0];
}


static APF_DETOUR void
apf_route_resolve(apf_scheduler_t *scheduler, apf_route_t *route)
{
    route->level = apf_route_level(scheduler, route);
    route->series =
        apf_stats_series(&scheduler->stats, route->schema_id, route->level->id);
    route->version = scheduler->version;
}


static inline void
apf_ticket_fill(apf_scheduler_t *scheduler, apf_ticket_t *ticket,
    const apf_arrival_t *arrival, uint64_t now_ns)
{
    ticket->level = arrival->route->level;
    ticket->series = arrival->route->series;
    ticket->request = arrival->request;
    ticket->schema_id = arrival->route->schema_id;
    ticket->flow = arrival->flow;
    ticket->arrived_ns = now_ns;
    ticket->seats = arrival->seats;
    ticket->owner = arrival->owner;
    ticket->reason = APF_REASON_NONE;
    ticket->parked = false;
    ticket->watch = arrival->watch;
    ticket->dry_run = arrival->dry_run;

    apf_stats_arrived(&scheduler->stats, ticket, &arrival->details);
}


/* With no ticket to spare, the request is counted and answered at once. */
static APF_DETOUR void
apf_admit_without_ticket(apf_scheduler_t *scheduler,
    const apf_arrival_t *arrival, uint64_t now_ns, apf_decision_t *decision)
{
    apf_ticket_t ticket = { .state = APF_TICKET_EXEMPT };

    apf_ticket_fill(scheduler, &ticket, arrival, now_ns);

    if (ticket.level->queuing.kind == APF_LEVEL_EXEMPT) {
        atomic_signal_fence(memory_order_seq_cst);
        apf_stats_started(&ticket, now_ns);

    } else {
        apf_ticket_refuse(scheduler, &ticket, APF_REASON_QUEUE_FULL, now_ns);
    }

    apf_ticket_drop_note(scheduler, &ticket);
    apf_ticket_tell(&ticket, now_ns, decision);
    decision->ticket = NULL;
}


APF_FAST_PATH void
apf_scheduler_admit(apf_scheduler_t *scheduler, const apf_arrival_t *arrival,
    uint64_t now_ns, apf_decision_t *decision)
{
    if (arrival->route->version != scheduler->version) {
        apf_route_resolve(scheduler, arrival->route);
    }

    bool exempt = arrival->route->level->queuing.kind == APF_LEVEL_EXEMPT;

    apf_ticket_t *ticket =
        !exempt || apf_backlog_has_room_for_seatless(scheduler)
            ? apf_pool_take(&scheduler->tickets)
            : NULL;

    if (ticket == NULL) {
        apf_admit_without_ticket(scheduler, arrival, now_ns, decision);
        return;
    }

    if (arrival->owner >= scheduler->owner_count) {
        scheduler->owner_count = arrival->owner + 1U;
    }

    scheduler->owners[arrival->owner].tickets++;
    apf_ticket_fill(scheduler, ticket, arrival, now_ns);

    if (exempt) {
        apf_ticket_exempt(scheduler, ticket, now_ns);

    } else {
        apf_ticket_place(scheduler, ticket, now_ns);
    }

    apf_ticket_hand_over(scheduler, ticket, now_ns, decision);
}


static APF_DETOUR void
apf_ticket_unpark(apf_scheduler_t *scheduler, apf_ticket_t *ticket,
    apf_reason_t reason, uint64_t now_ns)
{
    ticket->parked = false;

    if (ticket->state == APF_TICKET_WAITING) {
        apf_ticket_refuse_waiter(scheduler, ticket, reason, now_ns);

    } else {
        apf_ring_remove(&scheduler->owners[ticket->owner].decided, ticket);
    }
}


void
apf_scheduler_settle(apf_scheduler_t *scheduler, apf_ticket_t *ticket,
    apf_reason_t reason, uint64_t now_ns, apf_decision_t *decision)
{
    apf_ticket_unpark(scheduler, ticket, reason, now_ns);
    apf_ticket_hand_over(scheduler, ticket, now_ns, decision);
}


/* Undoes all that the ticket's state stands for, but leaves the state. */
static inline void
apf_ticket_finish(apf_scheduler_t *scheduler, apf_ticket_t *ticket,
    bool abandoned, uint64_t now_ns)
{
    /* A grant that the owner never took up says nothing of service times. */
    bool ran = !ticket->parked;

    if (ticket->parked) {
        apf_ticket_unpark(scheduler, ticket, APF_REASON_CANCELLED, now_ns);
    }

    apf_stats_gauge(ticket, -1);

    if (ticket->state == APF_TICKET_RUNNING) {
        apf_fair_tick(ticket->level, now_ns);

        if (ran) {
            apf_fair_finished(ticket, abandoned, now_ns);
        }

        apf_queue_return_seats(scheduler, ticket);
        apf_reorder(scheduler, ticket->queue);
        apf_stats_finished(ticket, now_ns);

    } else if (ticket->state == APF_TICKET_EXEMPT) {
        scheduler->seatless--;
        apf_stats_finished(ticket, now_ns);

    } else if (ticket->state == APF_TICKET_STREAMING) {
        scheduler->seatless--;
        scheduler->watchers[ticket->topic] -= ticket->topic != 0;
    }
}


APF_FAST_PATH void
apf_scheduler_release(apf_scheduler_t *scheduler, apf_ticket_t *ticket,
    bool abandoned, uint64_t now_ns)
{
    apf_ticket_finish(scheduler, ticket, abandoned, now_ns);
    apf_ticket_free(scheduler, ticket);

    if (scheduler->claims.top != NULL) {
        apf_dispatch(scheduler, now_ns);
    }
}


apf_ticket_t *
apf_scheduler_stream(apf_scheduler_t *scheduler, apf_ticket_t *ticket,
    uint16_t topic, uint64_t now_ns)
{
    if (!apf_backlog_has_room_for_seatless(scheduler)) {
        apf_scheduler_release(scheduler, ticket, false, now_ns);
        return NULL;
    }

    apf_ticket_finish(scheduler, ticket, false, now_ns);

    if (topic >= scheduler->topic_count) {
        scheduler->topic_count = topic + 1U;
    }

    ticket->topic = topic;
    apf_ticket_enter(ticket, APF_TICKET_STREAMING);

    apf_ticket_drop_note(scheduler, ticket);
    scheduler->seatless++;
    scheduler->watchers[topic] += topic != 0;

    apf_dispatch(scheduler, now_ns);

    return ticket;
}
