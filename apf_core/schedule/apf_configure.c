/*
 * Taking on a new policy or capacity while requests wait and run.
 *
 * Levels keep their records by name. A change of seats alone, or none at all,
 * leaves the queues and their debts as they are.
 */

#include "schedule/apf_internal.h"


apf_level_state_t *
apf_scheduler_level(apf_scheduler_t *scheduler, uint64_t id)
{
    for (uint32_t i = 0; i < scheduler->level_count; i++) {
        if (scheduler->levels[i].id == id) {
            return &scheduler->levels[i];
        }
    }

    return NULL;
}


void
apf_scheduler_set_capacity(apf_scheduler_t *scheduler, uint32_t capacity,
    uint64_t now_ns)
{
    bool capped = false;

    scheduler->capacity = capacity;
    apf_borrow_divide(scheduler);

    for (uint32_t i = 0; i < scheduler->level_count; i++) {
        apf_level_state_t *level = &scheduler->levels[i];

        apf_fair_tick(level, now_ns);
        capped |= level->waiting != 0 && level->flow_cap != APF_UNLIMITED;
    }

    /* Caps and widths follow the seats, and with them who may be served. */
    for (uint32_t i = 0; capped && i < scheduler->queues.touched; i++) {
        apf_queue_t *queue = apf_pool_at(&scheduler->queues, i);

        if (queue->waiting != 0 && queue->seats != 0) {
            apf_fair_rank(queue);
        }
    }

    for (uint32_t i = 0; i < scheduler->level_count; i++) {
        apf_borrow_claim(scheduler, &scheduler->levels[i]);
    }

    apf_dispatch(scheduler, now_ns);
}


/* Frees the levels that the policy lacks, and leaves their tickets none. */
static bool
apf_levels_remove(apf_scheduler_t *scheduler, const apf_policy_t *policy)
{
    bool gone[APF_MAX_LEVELS] = { false };
    bool any = false;

    for (uint32_t i = 1; i < scheduler->level_count; i++) {
        uint64_t id = scheduler->levels[i].id;

        gone[i] = id != 0 && apf_policy_level(policy, id) == NULL;
        any |= gone[i];
    }

    for (uint32_t i = 0; any && i < scheduler->tickets.touched; i++) {
        apf_ticket_t *ticket = apf_pool_at(&scheduler->tickets, i);

        if (ticket->state != APF_TICKET_FREE
            && gone[ticket->level - scheduler->levels]) {
            ticket->level = NULL;
        }
    }

    atomic_signal_fence(memory_order_seq_cst);

    for (uint32_t i = 1; i < scheduler->level_count; i++) {
        if (gone[i]) {
            scheduler->levels[i].id = 0;
        }
    }

    return any;
}


static apf_level_state_t *
apf_level_add(apf_scheduler_t *scheduler, bool catch_all)
{
    uint32_t i = catch_all ? 0 : 1;

    while (scheduler->levels[i].id != 0) {
        i++;
    }

    if (i >= scheduler->level_count) {
        scheduler->level_count = i + 1;
    }

    scheduler->levels[i] = (apf_level_state_t) { 0 };

    return &scheduler->levels[i];
}


/* Returns whether any level is new or queues differently. */
static bool
apf_levels_update(apf_scheduler_t *scheduler, const apf_policy_t *policy)
{
    bool reshaped = false;
    bool anyone_lends = false;

    for (size_t i = 0; i < policy->level_count; i++) {
        const apf_seats_t *seats = &policy->levels[i]->seats;

        anyone_lends |= seats->lower < seats->nominal;
    }

    for (uint32_t i = 0; i < policy->level_count; i++) {
        const apf_level_t *wanted = policy->levels[i];
        apf_level_state_t *level =
            apf_scheduler_level(scheduler, wanted->object.id);

        if (level == NULL) {
            level = apf_level_add(scheduler, wanted == policy->catch_all_level);
        }

        bool blocked = wanted->seats.shares == 0
                       && (wanted->seats.upper == 0 || !anyone_lends);

        reshaped |=
            level->id == 0 || level->blocked != blocked
            || memcmp(&level->queuing, &wanted->queuing, sizeof(apf_queuing_t))
                   != 0;

        level->queuing = wanted->queuing;
        level->seats = wanted->seats;
        level->blocked = blocked;
        level->order = i;

        atomic_signal_fence(memory_order_seq_cst);
        level->id = wanted->object.id;
    }

    return reshaped;
}


static void
apf_ticket_rehome(apf_scheduler_t *scheduler, apf_ticket_t *ticket,
    const apf_policy_t *policy)
{
    const apf_schema_t *schema = apf_policy_schema(policy, ticket->schema_id);
    apf_level_state_t *level = &scheduler->levels[0];

    if (schema != NULL && schema->level != NULL) {
        level = apf_scheduler_level(scheduler, schema->level->object.id);
    }

    ticket->level = level;

    if (ticket->series == &scheduler->stats.overflow) {
        return;
    }

    apf_series_t *series =
        apf_stats_series(&scheduler->stats, ticket->schema_id, level->id);

    if (series != ticket->series) {
        series->arrived += ticket->state == APF_TICKET_WAITING;
        atomic_signal_fence(memory_order_seq_cst);

        apf_stats_gauge(ticket, -1);
        ticket->series = series;
        apf_stats_gauge(ticket, +1);
    }
}


/* Frees the series that the policy has no name for and no ticket uses. */
static bool
apf_series_remove(apf_scheduler_t *scheduler, const apf_policy_t *policy)
{
    bool any = false;

    for (uint32_t i = 0; i < scheduler->stats.series.touched; i++) {
        apf_series_t *series = apf_pool_at(&scheduler->stats.series, i);

        if (series->schema_id == 0
            || series->waiting + series->executing + series->streams != 0)
        {
            continue;
        }

        const apf_schema_t *schema =
            apf_policy_schema(policy, series->schema_id);

        uint64_t level_id =
            schema && schema->level ? schema->level->object.id : 0;

        if (level_id == series->level_id) {
            continue;
        }

        /* Its successor shows old workers where the schema now leads. */
        if (level_id != 0) {
            (void) apf_stats_series(&scheduler->stats, series->schema_id,
                level_id);
        }

        series->schema_id = 0;
        any = true;
    }

    return any;
}


void
apf_scheduler_configure(apf_scheduler_t *scheduler, const apf_policy_t *policy,
    uint32_t capacity, uint32_t backlog, uint64_t now_ns)
{
    bool removed = apf_levels_remove(scheduler, policy);
    bool reshaped = apf_levels_update(scheduler, policy);

    for (uint32_t i = 0; removed && i < scheduler->tickets.touched; i++) {
        apf_ticket_t *ticket = apf_pool_at(&scheduler->tickets, i);

        if (ticket->state != APF_TICKET_FREE && ticket->level == NULL) {
            apf_ticket_rehome(scheduler, ticket, policy);
        }
    }

    bool renamed = apf_series_remove(scheduler, policy);

    scheduler->backlog = backlog;

    if (removed || reshaped || renamed) {
        scheduler->capacity = capacity;
        apf_scheduler_rebuild(scheduler, now_ns);

    } else {
        apf_scheduler_set_capacity(scheduler, capacity, now_ns);
    }
}
