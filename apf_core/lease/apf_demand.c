/*
 * Summing a zone's traffic into its demand for seats.
 */

#include "lease/apf_demand.h"


/* Requests that came and went may double the lease, and add this many. */
#define APF_DEMAND_STEP 8


/* Sums over the series. */
typedef struct {
    uint64_t started;
    uint64_t hindered;
    uint64_t waiting_seats;
} apf_traffic_t;


static uint64_t
apf_lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}


static uint64_t
apf_greater(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}


/* A sum falls when a reload removes a series. */
static uint64_t
apf_growth(uint64_t before, uint64_t after)
{
    return after > before ? after - before : 0;
}


/* Whether its requests may be held up by a limit that no lease would raise. */
static bool
apf_level_has_fixed_limit(const apf_level_state_t *level)
{
    return level->blocked || level->queuing.flow_seats != 0;
}


static apf_traffic_t
apf_traffic_sum(const apf_scheduler_t *scheduler)
{
    apf_traffic_t sum = { 0 };
    uint64_t limited[APF_MAX_LEVELS];
    size_t limited_count = 0;

    for (uint32_t i = 0; i < scheduler->level_count; i++) {
        if (apf_level_has_fixed_limit(&scheduler->levels[i])) {
            limited[limited_count++] = scheduler->levels[i].id;
        }
    }

    for (uint32_t i = 0; i <= scheduler->stats.series.touched; i++) {
        const apf_series_t *series =
            i == 0 ? &scheduler->stats.overflow
                   : apf_pool_at(&scheduler->stats.series, i - 1);
        bool counts = true;

        sum.started += series->dispatched;
        sum.waiting_seats += series->waiting_seats;

        for (size_t j = 0; counts && j < limited_count; j++) {
            counts = limited[j] != series->level_id;
        }

        for (size_t j = 0; counts && j < APF_HISTOGRAM_BUCKETS; j++) {
            sum.hindered += series->queue_length.counts[j];
        }

        if (counts) {
            sum.hindered += series->rejected[APF_REASON_CONCURRENCY_LIMIT];
        }
    }

    return sum;
}


/* The capacity at which all that is here now would run. */
static uint64_t
apf_demand_present(const apf_scheduler_t *scheduler, uint64_t waiting_seats)
{
    uint64_t total = 0;
    uint64_t tightest = 0;

    for (uint32_t i = 0; i < scheduler->level_count; i++) {
        const apf_level_state_t *level = &scheduler->levels[i];

        if (level->id == 0) {
            continue;
        }

        uint64_t seats = level->seats_in_use;

        if (level->waiting != 0
            && (level->ready.top != NULL || !apf_level_has_fixed_limit(level)))
        {
            seats += waiting_seats * level->waiting / scheduler->waiting;
        }

        /* Where others do not lend, a level gets only a part of each seat. */
        uint64_t reach = apf_lesser(level->seats.upper,
            (uint64_t) level->seats.lower + scheduler->lendable);

        if (reach != 0) {
            tightest = apf_greater(tightest,
                (seats * scheduler->capacity + reach - 1) / reach);
        }

        total += seats;
    }

    return apf_greater(total, tightest);
}


uint32_t
apf_demand_read(apf_demand_t *demand, const apf_scheduler_t *scheduler)
{
    apf_traffic_t traffic = apf_traffic_sum(scheduler);

    uint64_t capacity = scheduler->capacity;
    uint64_t started = apf_growth(demand->started, traffic.started);
    uint64_t hindered = apf_growth(demand->hindered, traffic.hindered);
    uint64_t wanted = apf_demand_present(scheduler, traffic.waiting_seats);

    /* A quarter more, so that steady traffic does not wait at each ripple. */
    wanted += (wanted + 3) / 4;

    if (hindered != 0) {
        wanted = apf_greater(wanted,
            capacity + apf_lesser(hindered, capacity + APF_DEMAND_STEP));
    }

    /* A peak between readings is not seen, so let go slowly under traffic. */
    uint64_t had = apf_lesser(demand->wanted, capacity);

    wanted = apf_greater(wanted,
        apf_greater(had / 2, apf_lesser(had * 7 / 8, started)));

    *demand = (apf_demand_t) {
        .started = traffic.started,
        .hindered = traffic.hindered,
        .wanted = (uint32_t) apf_lesser(wanted, APF_MAX_SEATS),
    };

    return demand->wanted;
}
