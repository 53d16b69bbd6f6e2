/*
 * Queues: finding a flow's, and keeping its counts as tickets come and go.
 *
 * A queue is active while it has a ticket. An idle one stays only as a debtor,
 * until its level's clock passes its charge or its record is needed.
 */

#include "schedule/apf_internal.h"


/* More than one, so that debtors expire faster than they appear. */
#define APF_EXPIRIES_PER_CLOSE 2


static apf_queue_t **
apf_queue_bucket(const apf_scheduler_t *scheduler,
    const apf_level_state_t *level, uint64_t key)
{
    uint64_t hash = (key + (uintptr_t) level) * APF_GOLDEN;

    return &scheduler->buckets[hash >> scheduler->bucket_shift];
}


static inline apf_queue_t *
apf_queue_find(const apf_scheduler_t *scheduler, const apf_level_state_t *level,
    uint64_t key)
{
    apf_queue_t *queue = *apf_queue_bucket(scheduler, level, key);

    while (queue != NULL && (queue->key != key || queue->level != level)) {
        queue = queue->next;
    }

    return queue;
}


static inline void
apf_queue_free(apf_scheduler_t *scheduler, apf_queue_t *queue)
{
    apf_queue_t **link = apf_queue_bucket(scheduler, queue->level, queue->key);

    while (*link != queue) {
        link = &(*link)->next;
    }

    *link = queue->next;

    /* Until here a rebuild must be able to find the bucket. */
    atomic_signal_fence(memory_order_seq_cst);
    queue->level = NULL;

    apf_pool_give(&scheduler->queues, queue);
}


static APF_DETOUR void
apf_queue_forget_smallest_debt(apf_scheduler_t *scheduler,
    apf_level_state_t *level)
{
    apf_heap_node_t *smallest = level->debtors.top;

    apf_heap_remove(&level->debtors, smallest);
    apf_queue_free(scheduler, APF_CONTAINER(smallest, apf_queue_t, turn));
}


static inline apf_queue_t *
apf_queue_create(apf_scheduler_t *scheduler, apf_level_state_t *level,
    uint64_t key)
{
    /* There are as many records as tickets, so one is free or a debtor. */
    if (apf_pool_left(&scheduler->queues) == 0) {
        apf_level_state_t *indebted = level;

        for (uint32_t i = 0; indebted->debtors.top == NULL; i++) {
            indebted = &scheduler->levels[i];
        }

        apf_queue_forget_smallest_debt(scheduler, indebted);
    }

    /* A free record is idle and in no heap. */
    apf_queue_t *queue = apf_pool_take(&scheduler->queues);
    apf_queue_t **bucket = apf_queue_bucket(scheduler, level, key);

    queue->level = level;
    queue->key = key;
    queue->charge_ns = level->clock_ns;
    queue->next = *bucket;

    atomic_signal_fence(memory_order_seq_cst);
    *bucket = queue;

    return queue;
}


static bool
apf_queue_is_lighter(const apf_queue_t *a, const apf_queue_t *b)
{
    if (a->waiting_seats != b->waiting_seats) {
        return a->waiting_seats < b->waiting_seats;
    }

    if (a->seats != b->seats) {
        return a->seats < b->seats;
    }

    return apf_before(a->charge_ns, b->charge_ns);
}


/* The shard in the flow's hand that has the least waiting work. */
static APF_DETOUR uint64_t
apf_queue_pick_shard(const apf_scheduler_t *scheduler,
    const apf_level_state_t *level, uint64_t flow)
{
    const apf_queue_t *lightest = NULL;
    uint32_t position = 0;

    do {
        uint32_t shard = apf_hand_card(flow, level->shards, position);
        const apf_queue_t *queue = apf_queue_find(scheduler, level, shard);

        if (queue == NULL) {
            return shard;
        }

        if (lightest == NULL || apf_queue_is_lighter(queue, lightest)) {
            lightest = queue;
        }
    } while (++position < level->hand_size);

    return lightest->key;
}


apf_queue_t *
apf_queue_open(apf_scheduler_t *scheduler, apf_level_state_t *level,
    uint64_t flow)
{
    uint64_t key =
        level->shards ? apf_queue_pick_shard(scheduler, level, flow) : flow;

    apf_queue_t *queue = apf_queue_find(scheduler, level, key);

    if (queue == NULL) {
        queue = apf_queue_create(scheduler, level, key);

    } else if (apf_queue_is_idle(queue)) {
        apf_heap_remove(&level->debtors, &queue->turn);

    } else {
        return queue;
    }

    level->active_queues++;

    return queue;
}


void
apf_queue_close_if_idle(apf_scheduler_t *scheduler, apf_queue_t *queue)
{
    if (!apf_queue_is_idle(queue)) {
        return;
    }

    apf_level_state_t *level = queue->level;

    if (apf_before(level->clock_ns, queue->charge_ns)) {
        apf_heap_place(&level->debtors, &queue->turn, queue->charge_ns);
        level->highest_debt_ns =
            apf_later(level->highest_debt_ns, queue->charge_ns);

    } else {
        apf_queue_free(scheduler, queue);
    }

    level->active_queues--;

    if (level->debtors.top == NULL) {
        return;
    }

    /* A level that falls idle forgives every debt. */
    if (level->active_queues == 0) {
        level->clock_ns = apf_later(level->clock_ns, level->highest_debt_ns);
    }

    for (int i = 0; i < APF_EXPIRIES_PER_CLOSE && level->debtors.top != NULL
                    && !apf_before(level->clock_ns, level->debtors.top->key);
         i++)
    {
        apf_queue_forget_smallest_debt(scheduler, level);
    }
}


void
apf_queue_add_waiter(apf_scheduler_t *scheduler, apf_ticket_t *ticket)
{
    apf_queue_t *queue = ticket->queue;

    apf_ring_append(&queue->first, ticket);
    queue->waiting++;
    queue->waiting_seats += ticket->seats;
    queue->level->waiting++;
    scheduler->waiting++;

    apf_backlog_note_length(queue);
}


void
apf_queue_remove_waiter(apf_scheduler_t *scheduler, apf_ticket_t *ticket)
{
    apf_queue_t *queue = ticket->queue;
    apf_level_state_t *level = queue->level;

    if (level->gathering == queue && queue->first == ticket) {
        level->gathering = NULL;
    }

    apf_ring_remove(&queue->first, ticket);
    queue->waiting--;
    queue->waiting_seats -= ticket->seats;
    level->waiting--;
    scheduler->waiting--;

    apf_backlog_note_length(queue);
}


void
apf_queue_take_seats(apf_scheduler_t *scheduler, apf_ticket_t *ticket)
{
    apf_level_state_t *level = ticket->level;

    apf_fair_charge(ticket->queue);
    ticket->queue->seats += ticket->seats;
    scheduler->running++;
    apf_borrow_set_use(scheduler, level, level->seats_in_use + ticket->seats);
}


void
apf_queue_return_seats(apf_scheduler_t *scheduler, apf_ticket_t *ticket)
{
    apf_level_state_t *level = ticket->level;

    apf_fair_charge(ticket->queue);
    ticket->queue->seats -= ticket->seats;
    scheduler->running--;
    apf_borrow_set_use(scheduler, level, level->seats_in_use - ticket->seats);
}


/* Goes by the records, since clearing all buckets would touch their memory. */
void
apf_queue_forget_all(apf_scheduler_t *scheduler)
{
    apf_pool_t *queues = &scheduler->queues;

    apf_pool_take_all(queues);

    for (uint32_t i = queues->touched; i-- > 0;) {
        apf_queue_t *queue = apf_pool_at(queues, i);

        if (queue->level != NULL) {
            *apf_queue_bucket(scheduler, queue->level, queue->key) = NULL;
            atomic_signal_fence(memory_order_seq_cst);
        }

        *queue = (apf_queue_t) { 0 };
        apf_pool_give(queues, queue);
    }
}
