/*
 * "Exact": the tickets are those that the workers hold, and every count, list
 * and gauge is what the tickets add up to.
 */

#include "support/sim.h"


#define SIM_SERIES 64


typedef struct {
    uint32_t waiting;
    uint32_t waiting_seats;
    uint32_t executing;
    uint32_t executing_seats;
    uint32_t streams;
} sim_gauges_t;


typedef struct {
    sim_tally_t levels[SIM_LEVELS];
    sim_gauges_t series[SIM_SERIES + 1]; /* the last is the overflow */
    uint32_t queue_seats[SIM_TICKETS];
    uint32_t states[APF_TICKET_REFUSED + 1];
    uint32_t owned[SIM_OWNERS];
    uint32_t decided[SIM_OWNERS];
    uint32_t watchers[SIM_TOPICS];
    uint32_t notes;
    bool refused; /* a waiter was, since the last check */
} sim_census_t;


static size_t
sim_index(const apf_pool_t *pool, const void *record)
{
    return ((const char *) record - pool->records) / pool->record_bytes;
}


/* Others may end a wait. Nothing else changes behind the owner's back. */
static void
sim_follow(sim_t *sim, sim_request_t *request, sim_census_t *census)
{
    const apf_ticket_t *ticket = request->ticket;

    sim_expect(sim, ticket->owner == request->ask.owner);
    sim_expect(sim, ticket->parked == request->parked);
    sim_expect(sim, ticket->level->id != 0);

    if (request->state != APF_TICKET_WAITING) {
        sim_expect(sim, ticket->state == request->state);
        sim_expect(sim, ticket->seats == request->seats);
        return;
    }

    sim_expect(sim, ticket->state != APF_TICKET_STREAMING);

    request->state = ticket->state;
    request->seats = ticket->seats;
    request->started_ns = sim->now_ns;
    census->refused |= ticket->state == APF_TICKET_REFUSED;

    if (ticket->state == APF_TICKET_RUNNING) {
        uint32_t nominal = ticket->level->seats.nominal;

        sim_expect(sim, ticket->seats >= 1);
        sim_expect(sim, ticket->seats <= (nominal ? nominal : 1));
        sim_expect(sim, ticket->queue->seats <= ticket->level->flow_cap);
        census->levels[ticket->level - sim->scheduler->levels].started = true;
    }
}


static void
sim_count(sim_t *sim, const apf_ticket_t *ticket, sim_census_t *census)
{
    const apf_scheduler_t *scheduler = sim->scheduler;

    sim_tally_t *level = &census->levels[ticket->level - scheduler->levels];
    sim_gauges_t *gauges = &census->series[SIM_SERIES];

    if (ticket->series != &scheduler->stats.overflow) {
        gauges =
            &census
                 ->series[sim_index(&scheduler->stats.series, ticket->series)];
    }

    census->states[ticket->state]++;
    census->owned[ticket->owner]++;
    census->notes += ticket->note != NULL;
    census->decided[ticket->owner] +=
        ticket->parked && ticket->state != APF_TICKET_WAITING;

    if (ticket->state == APF_TICKET_WAITING) {
        level->waiting++;
        gauges->waiting++;
        gauges->waiting_seats += ticket->seats;

    } else if (ticket->state == APF_TICKET_STREAMING) {
        gauges->streams++;
        census->watchers[ticket->topic]++;

    } else if (ticket->state != APF_TICKET_REFUSED) {
        gauges->executing++;
        gauges->executing_seats += ticket->seats;
    }

    if (ticket->state == APF_TICKET_RUNNING) {
        level->seats += ticket->seats;
        census->queue_seats[sim_index(&scheduler->queues, ticket->queue)] +=
            ticket->seats;
    }
}


static void
sim_check_waiters(sim_t *sim, const apf_queue_t *queue, sim_tally_t *tally)
{
    const apf_level_state_t *level = queue->level;
    const apf_ticket_t *ticket = queue->first;
    uint64_t seats = 0;

    for (uint32_t i = 0; i < queue->waiting; i++, ticket = ticket->next) {
        sim_expect(sim, ticket->state == APF_TICKET_WAITING);
        sim_expect(sim, ticket->queue == queue && ticket->level == level);
        sim_expect(sim, level->shards != 0 || ticket->flow == queue->key);
        sim_expect(sim,
            i == 0 || ticket->prev->arrived_ns <= ticket->arrived_ns);
        seats += ticket->seats;
    }

    sim_expect(sim, ticket == queue->first && seats == queue->waiting_seats);

    uint32_t width =
        ticket->seats < level->max_width ? ticket->seats : level->max_width;
    bool startable = queue->seats + width <= level->flow_cap;

    sim_expect(sim, apf_heap_holds(&queue->turn) == startable);
    tally->startable += startable;
}


static void
sim_check_queues(sim_t *sim, sim_census_t *census)
{
    const apf_scheduler_t *scheduler = sim->scheduler;

    uint32_t active[SIM_LEVELS] = { 0 };
    uint32_t used = 0;
    uint32_t waiting = 0;

    for (uint32_t i = 0; i < scheduler->queues.touched; i++) {
        const apf_queue_t *queue = apf_pool_at(&scheduler->queues, i);

        sim_expect(sim, queue->seats == census->queue_seats[i]);

        if (queue->level == NULL) {
            continue;
        }

        size_t level = queue->level - scheduler->levels;

        used++;
        waiting += queue->waiting;
        active[level] += queue->waiting + queue->seats != 0;

        if (queue->waiting != 0) {
            sim_check_waiters(sim, queue, &census->levels[level]);

        } else {
            /* An idle queue is a debtor, or its record would be lost. */
            sim_expect(sim, apf_heap_holds(&queue->turn) == !queue->seats);
        }
    }

    sim_expect(sim, used == scheduler->queues.used);
    sim_expect(sim, waiting == scheduler->waiting);

    for (uint32_t i = 0; i < scheduler->level_count; i++) {
        const apf_level_state_t *level = &scheduler->levels[i];

        sim_expect(sim, level->active_queues == active[i]);
        sim_expect(sim, level->seats_in_use == census->levels[i].seats);
        sim_expect(sim, level->waiting == census->levels[i].waiting);
    }
}


static void
sim_check_buckets(sim_t *sim)
{
    const apf_scheduler_t *scheduler = sim->scheduler;

    uint32_t left = scheduler->queues.used;

    for (size_t i = 0; i <= UINT64_MAX >> scheduler->bucket_shift; i++) {
        for (apf_queue_t *queue = scheduler->buckets[i]; queue != NULL;
             queue = queue->next)
        {
            sim_expect(sim, queue->level != NULL && left != 0);
            left--;
        }
    }

    sim_expect(sim, left == 0);
}


static void
sim_check_series(sim_t *sim, const apf_series_t *series,
    const sim_gauges_t *gauges)
{
    uint64_t outcomes = series->dispatched + series->waiting;

    for (size_t reason = 0; reason < APF_REASON_COUNT; reason++) {
        outcomes += series->rejected[reason];
    }

    sim_expect(sim, series->arrived == outcomes);
    sim_expect(sim, series->waiting == gauges->waiting);
    sim_expect(sim, series->waiting_seats == gauges->waiting_seats);
    sim_expect(sim, series->executing == gauges->executing);
    sim_expect(sim, series->executing_seats == gauges->executing_seats);
    sim_expect(sim, series->streams == gauges->streams);
}


static void
sim_check_stats(sim_t *sim, const sim_census_t *census)
{
    const apf_stats_t *stats = &sim->scheduler->stats;
    const sim_gauges_t none = { 0 };

    sim_expect(sim, stats->notes.used == census->notes);
    sim_check_series(sim, &stats->overflow, &census->series[SIM_SERIES]);

    for (uint32_t i = 0; i < stats->series.touched; i++) {
        const apf_series_t *series = apf_pool_at(&stats->series, i);

        if (series->schema_id != 0) {
            sim_check_series(sim, series, &census->series[i]);

        } else {
            sim_expect(sim, !memcmp(&census->series[i], &none, sizeof(none)));
        }
    }

    for (size_t topic = 1; topic < SIM_TOPICS; topic++) {
        sim_expect(sim,
            sim->scheduler->watchers[topic] == census->watchers[topic]);
    }
}


/* No decision is left with an owner that sleeps on. */
static void
sim_check_owners(sim_t *sim, const sim_census_t *census)
{
    uint16_t owner;

    while (apf_scheduler_next_to_wake(sim->scheduler, &owner)) {
        sim->woken[owner] = true;
    }

    for (owner = 0; owner < SIM_OWNERS; owner++) {
        apf_ticket_t *first = apf_scheduler_decided(sim->scheduler, owner);
        apf_ticket_t *ticket = first;

        for (uint32_t i = 0; i < census->decided[owner]; i++) {
            sim_expect(sim, ticket != NULL && (i == 0 || ticket != first));
            sim_expect(sim, ticket->owner == owner && sim->woken[owner]);
            ticket = ticket->next;
        }

        sim_expect(sim, ticket == first);
        sim_expect(sim, (first == NULL) == (census->decided[owner] == 0));
        sim_expect(sim,
            sim->scheduler->owners[owner].tickets == census->owned[owner]);
    }
}


void
sim_check(sim_t *sim)
{
    const apf_scheduler_t *scheduler = sim->scheduler;

    sim_census_t census = { 0 };
    uint32_t used = 0;

    sim_expect(sim, scheduler->level_count <= SIM_LEVELS);
    sim_expect(sim, scheduler->stats.series.capacity <= SIM_SERIES);

    for (uint32_t i = 0; i < scheduler->tickets.touched; i++) {
        const apf_ticket_t *ticket = apf_pool_at(&scheduler->tickets, i);
        sim_request_t *request = &sim->requests[i];

        sim_expect(sim,
            (ticket->state == APF_TICKET_FREE) == (request->ticket == NULL));

        if (request->ticket != NULL) {
            used++;
            sim_follow(sim, request, &census);
            sim_count(sim, ticket, &census);
        }
    }

    sim_expect(sim, scheduler->tickets.used == used);
    sim_expect(sim, scheduler->waiting == census.states[APF_TICKET_WAITING]);
    sim_expect(sim, scheduler->running == census.states[APF_TICKET_RUNNING]);
    sim_expect(sim, scheduler->seatless
                        == census.states[APF_TICKET_EXEMPT]
                               + census.states[APF_TICKET_STREAMING]);

    sim_check_queues(sim, &census);
    sim_check_buckets(sim);
    sim_check_stats(sim, &census);
    sim_check_owners(sim, &census);
    sim_check_promises(sim, census.levels,
        !census.refused && scheduler->version == sim->checked_version);
    sim_check_gaps(sim);

    sim->checked_ns = sim->now_ns;
    sim->checked_version = scheduler->version;
}
