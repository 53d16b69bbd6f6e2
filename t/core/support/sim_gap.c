/*
 * "Fair": over any time in which two flows both wait, neither gains more seat
 * time on the other than the bound in docs/scheduling.md.
 */

#include "support/sim.h"


typedef struct {
    uint32_t held[SIM_GAP_FLOWS];
    bool waits[SIM_GAP_FLOWS];
} sim_flows_t;


static uint64_t
sim_most(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}


static void
sim_gap_advance(sim_t *sim, sim_gap_t *gap)
{
    int64_t elapsed_ns = (int64_t) (sim->now_ns - sim->checked_ns);
    int64_t bound_ns =
        (int64_t) (2 * gap->most_seats
                   * (8 * gap->typical_ns + 2 * gap->longest_ns));

    for (size_t a = 0; a < SIM_GAP_FLOWS; a++) {
        for (size_t b = 0; b < SIM_GAP_FLOWS; b++) {
            int64_t *gained_ns = &gap->gained_ns[a][b];

            /* The most that a has gained on b in any span that ends now. */
            *gained_ns += elapsed_ns * ((int64_t) gap->held[a] - gap->held[b]);

            if (*gained_ns < 0 || !gap->backlogged[a] || !gap->backlogged[b]) {
                *gained_ns = 0;
            }

            sim_expect(sim, *gained_ns <= bound_ns);
        }
    }
}


void
sim_check_gaps(sim_t *sim)
{
    const apf_scheduler_t *scheduler = sim->scheduler;

    sim_flows_t flows[SIM_LEVELS] = { 0 };

    if (scheduler->version != sim->checked_version) {
        memset(sim->gaps, 0, sizeof(sim->gaps));
    }

    for (uint32_t i = 0; i < scheduler->tickets.touched; i++) {
        const sim_request_t *request = &sim->requests[i];

        if (request->ticket == NULL) {
            continue;
        }

        size_t level = request->ticket->level - scheduler->levels;
        sim_gap_t *gap = &sim->gaps[level];
        bool runs = request->state == APF_TICKET_RUNNING;
        uint32_t flow = request->ask.flow;

        if (runs) {
            gap->longest_ns = sim_most(gap->longest_ns, request->ask.run_ns);
        }

        if (flow < SIM_GAP_FLOWS) {
            flows[level].held[flow] += runs ? request->seats : 0;
            flows[level].waits[flow] |= request->state == APF_TICKET_WAITING;
        }
    }

    for (size_t i = 0; i < scheduler->level_count; i++) {
        const apf_level_state_t *level = &scheduler->levels[i];

        sim_gap_t *gap = &sim->gaps[i];
        bool covered = level->shards == 0 && level->flow_cap == APF_UNLIMITED;

        gap->most_seats = sim_most(gap->most_seats, level->seats_in_use);
        gap->typical_ns = sim_most(gap->typical_ns, level->typical_ns);
        sim_gap_advance(sim, gap);

        for (size_t flow = 0; flow < SIM_GAP_FLOWS; flow++) {
            gap->held[flow] = flows[i].held[flow];
            gap->backlogged[flow] = covered && flows[i].waits[flow];
        }
    }
}
