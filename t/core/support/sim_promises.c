/*
 * "Bounded", "Isolated" and "Busy", worked out from the tickets and the levels'
 * seats. A change of capacity takes no seat back, so the first two are asked of
 * each start rather than of each moment.
 */

#include "support/sim.h"


/* Whether the level could hold so many more seats and break no promise. */
static bool
sim_fits(const sim_t *sim, const sim_tally_t *tallies, size_t index,
    uint32_t more)
{
    const apf_scheduler_t *scheduler = sim->scheduler;
    const apf_seats_t *own = &scheduler->levels[index].seats;

    uint64_t held = 0;
    uint64_t held_or_kept = 0;
    uint32_t after = tallies[index].seats + more;

    for (size_t i = 0; i < scheduler->level_count; i++) {
        const apf_level_state_t *level = &scheduler->levels[i];

        uint32_t seats = i == index ? after : tallies[i].seats;
        uint32_t kept = level->id != 0 ? level->seats.lower : 0;

        held += seats;
        held_or_kept += seats > kept ? seats : kept;
    }

    return held <= scheduler->capacity && after <= own->upper
           && (after <= own->lower || held_or_kept <= scheduler->capacity);
}


/* The width of the level's next request. */
static uint32_t
sim_next_width(const apf_level_state_t *level)
{
    const apf_queue_t *queue =
        level->gathering ? level->gathering
                         : APF_CONTAINER(level->ready.top, apf_queue_t, turn);

    return queue->first->seats < level->max_width ? queue->first->seats
                                                  : level->max_width;
}


/* Whether a level with no worse a claim awaits room for a wide request. */
static bool
sim_another_gathers(const sim_t *sim, const sim_tally_t *tallies, size_t index,
    uint64_t after)
{
    const apf_level_state_t *levels = sim->scheduler->levels;

    for (size_t i = 0; i < sim->scheduler->level_count; i++) {
        if (i == index || tallies[i].startable == 0) {
            continue;
        }

        uint32_t width = sim_next_width(&levels[i]);
        uint64_t wanted = tallies[i].seats + width;

        if (width > 1 && wanted <= levels[i].seats.upper
            && !sim_fits(sim, tallies, i, width)
            && (wanted <= levels[i].seats.lower
                || wanted * levels[index].seats.nominal
                       <= after * levels[i].seats.nominal))
        {
            return true;
        }
    }

    return false;
}


static void
sim_check_busy(sim_t *sim, const sim_tally_t *tallies, size_t index)
{
    const apf_level_state_t *level = &sim->scheduler->levels[index];

    uint32_t width = sim_next_width(level);
    uint32_t after = tallies[index].seats + width;

    if (sim_fits(sim, tallies, index, width)) {
        sim_expect(sim, after > level->seats.lower);
        sim_expect(sim, sim_another_gathers(sim, tallies, index, after));
    }
}


void
sim_check_promises(sim_t *sim, const sim_tally_t *tallies, bool calm)
{
    const apf_scheduler_t *scheduler = sim->scheduler;

    uint32_t seats = 0;
    bool borrowed = false;
    bool lender_waits = false;

    for (size_t i = 0; i < scheduler->level_count; i++) {
        const apf_level_state_t *level = &scheduler->levels[i];

        seats += tallies[i].seats;

        if (tallies[i].started) {
            sim_expect(sim, sim_fits(sim, tallies, i, 0));
            borrowed |= tallies[i].seats > level->seats.nominal;
        }

        if (tallies[i].startable != 0) {
            sim_check_busy(sim, tallies, i);
            lender_waits |= tallies[i].seats + sim_next_width(level)
                            <= level->seats.nominal;

        } else {
            sim_expect(sim, !apf_heap_holds(&level->claim));
        }
    }

    sim_expect(sim, scheduler->seats_in_use == seats);

    /* Unless it is calm, the lender's next may have changed since the start. */
    sim_expect(sim, !(calm && borrowed && lender_waits));
}
