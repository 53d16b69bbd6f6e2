/*
 * Sharing seats between priority levels.
 *
 * A level's lower seats are its own. All other seats form one lendable pool,
 * and each level with a waiter has a claim on it. The best claim is served
 * first: the one that leaves its level least full, measured against its
 * nominal seats. So a lender goes before any borrower, and spare seats split
 * by nominal seats. While the best claim is too wide to fit, the pool gathers
 * seats for it.
 */

#include "schedule/apf_internal.h"


/* Ranks of claims, in the order they are served. */
#define APF_RANK_OWN_SEATS 0
#define APF_RANK_NOMINAL   (UINT64_C(1) << 32)
#define APF_RANK_BY_TURNS  (UINT64_C(1) << 60) /* shares, but too few seats */
#define APF_RANK_NO_SHARES (UINT64_C(1) << 61)

#define APF_RATIO_BITS 32
#define APF_TURN_STEP  65536


static uint32_t
apf_excess(uint32_t value, uint32_t limit)
{
    return value > limit ? value - limit : 0;
}


static uint32_t
apf_least(uint32_t a, uint64_t b)
{
    return a < b ? a : (uint32_t) b;
}


static void
apf_borrow_set_caps(apf_level_state_t *level)
{
    const apf_queuing_t *queuing = &level->queuing;
    uint32_t nominal = level->seats.nominal;

    level->flow_cap = queuing->flow_seats ? queuing->flow_seats : APF_UNLIMITED;

    if (queuing->flow_seats_percent != 0) {
        uint64_t cap = (uint64_t) nominal * queuing->flow_seats_percent / 100;

        level->flow_cap = apf_least(APF_MAX_SEATS, cap ? cap : 1);
    }

    level->max_width = apf_least(level->flow_cap, nominal ? nominal : 1);
}


void
apf_borrow_divide(apf_scheduler_t *scheduler)
{
    apf_level_state_t *levels[APF_MAX_LEVELS];
    apf_seats_t *seats[APF_MAX_LEVELS] = { NULL };
    size_t count = 0;

    /* In the policy's order, which decides ties. */
    for (uint32_t i = 0; i < scheduler->level_count; i++) {
        apf_level_state_t *level = &scheduler->levels[i];

        if (level->id != 0) {
            size_t place = count++;

            for (; place > 0 && levels[place - 1]->order > level->order;
                 place--) {
                levels[place] = levels[place - 1];
                seats[place] = seats[place - 1];
            }

            levels[place] = level;
            seats[place] = &level->seats;
        }
    }

    (void) apf_seats_divide(scheduler->capacity, seats, count);

    scheduler->lendable = scheduler->capacity;
    scheduler->lendable_in_use = 0;

    for (size_t i = 0; i < count; i++) {
        scheduler->lendable -= seats[i]->lower;
        scheduler->lendable_in_use +=
            apf_excess(levels[i]->seats_in_use, seats[i]->lower);

        apf_borrow_set_caps(levels[i]);
    }
}


void
apf_borrow_set_use(apf_scheduler_t *scheduler, apf_level_state_t *level,
    uint32_t seats_in_use)
{
    uint32_t lower = level->seats.lower;

    scheduler->lendable_in_use += apf_excess(seats_in_use, lower)
                                  - apf_excess(level->seats_in_use, lower);
    scheduler->seats_in_use += seats_in_use - level->seats_in_use;
    level->seats_in_use = seats_in_use;
}


/* Whether the seats are there, whoever else may want them. */
static inline bool
apf_borrow_fits(const apf_scheduler_t *scheduler,
    const apf_level_state_t *level, uint32_t seats)
{
    uint32_t after = level->seats_in_use + seats;

    /* After a change of capacity, a level's own seats may still be in use. */
    if (scheduler->seats_in_use + seats > scheduler->capacity) {
        return false;
    }

    if (after <= level->seats.lower) {
        return true;
    }

    return after <= level->seats.upper
           && apf_least(seats, after - level->seats.lower)
                      + scheduler->lendable_in_use
                  <= scheduler->lendable;
}


static uint64_t
apf_borrow_rank(const apf_level_state_t *level, uint32_t seats)
{
    uint64_t after = level->seats_in_use + seats;

    /* Narrowest first: while a surplus drains, a wide one may not fit yet. */
    if (after <= level->seats.lower) {
        return APF_RANK_OWN_SEATS + seats;
    }

    if (level->seats.nominal != 0) {
        return APF_RANK_NOMINAL
               + (after << APF_RATIO_BITS) / level->seats.nominal;
    }

    return level->turn
           + (level->seats.shares ? APF_RANK_BY_TURNS : APF_RANK_NO_SHARES);
}


bool
apf_borrow_allows(const apf_scheduler_t *scheduler,
    const apf_level_state_t *level, uint32_t seats)
{
    const apf_heap_node_t *best = scheduler->claims.top;

    return apf_borrow_fits(scheduler, level, seats)
           && (best == NULL || apf_borrow_rank(level, seats) < best->key);
}


APF_DETOUR void
apf_borrow_claim(apf_scheduler_t *scheduler, apf_level_state_t *level)
{
    apf_queue_t *queue = apf_fair_next(level);

    if (queue == NULL) {
        apf_heap_remove(&scheduler->claims, &level->claim);
        return;
    }

    uint32_t seats = apf_ticket_width(queue->first);

    /* Once a seat stands idle for it, no other queue may overtake it. */
    if (seats > 1 && apf_borrow_fits(scheduler, level, 1)) {
        level->gathering = queue;
    }

    if (level->seats_in_use + seats > level->seats.upper) {
        apf_heap_remove(&scheduler->claims, &level->claim);
        return;
    }

    if (!apf_heap_holds(&level->claim) && level->turn < scheduler->turn) {
        level->turn = scheduler->turn;
    }

    uint64_t rank = apf_borrow_rank(level, seats);

    if (!apf_heap_holds(&level->claim) || level->claim.key != rank) {
        apf_heap_place(&scheduler->claims, &level->claim, rank);
    }
}


static void
apf_borrow_take_turn(apf_scheduler_t *scheduler, apf_level_state_t *level)
{
    uint32_t shares = level->seats.shares;

    scheduler->turn = level->turn;
    level->turn +=
        APF_TURN_STEP / apf_least(APF_TURN_STEP, shares ? shares : 1);
}


apf_ticket_t *
apf_borrow_next(apf_scheduler_t *scheduler, uint64_t now_ns)
{
    while (scheduler->claims.top != NULL) {
        apf_heap_node_t *best = scheduler->claims.top;
        apf_level_state_t *level =
            APF_CONTAINER(best, apf_level_state_t, claim);

        /* The best claim has no room for one seat only when no claim has. */
        if (!apf_borrow_fits(scheduler, level, 1)) {
            return NULL;
        }

        /* Since it was made, another queue may have come to the front. */
        apf_fair_tick(level, now_ns);
        apf_borrow_claim(scheduler, level);

        if (scheduler->claims.top != best) {
            continue;
        }

        apf_ticket_t *ticket = apf_fair_next(level)->first;

        if (!apf_borrow_fits(scheduler, level, apf_ticket_width(ticket))) {
            return NULL;
        }

        if (level->seats.nominal == 0) {
            apf_borrow_take_turn(scheduler, level);
        }

        return ticket;
    }

    return NULL;
}
