/*
 * A zone on a fake clock. It plays the workers around the real scheduler,
 * remembers what each was told, and checks every promise after each call.
 */

#ifndef SIM_H
#define SIM_H

#include "schedule/apf_scheduler.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>


#define SIM_OWNERS  4
#define SIM_LEVELS  8 /* records, and the schemas that lead to them */
#define SIM_TICKETS 1024
#define SIM_TOPICS  4

/* The flows, in each level, whose service is compared. */
#define SIM_GAP_FLOWS 6

#define SIM_MS(count) ((uint64_t) (count) *APF_NS_PER_MS)
#define SIM_S(count)  ((uint64_t) (count) *APF_NS_PER_S)

#define SIM_PER_FLOW(length)                                                   \
    {                                                                          \
        .queue_length = (length)                                               \
    }
#define SIM_SHARDED                                                            \
    {                                                                          \
        .queues = 64, .hand_size = 8, .queue_length = 50                       \
    }


/* Schema N leads to the Nth of these. "catch-all" replaces the built-in. */
typedef struct {
    const char *name;
    uint32_t shares;
    uint32_t lendable_percent;
    uint32_t borrowing_limit_percent;
    apf_queuing_t queuing;
} sim_level_t;


typedef struct {
    uint16_t owner;
    uint32_t schema;
    uint32_t flow;
    uint32_t seats; /* 0: one */
    uint64_t run_ns;
    bool dry_run;
} sim_ask_t;


typedef struct {
    sim_ask_t ask;
    apf_ticket_t *ticket;     /* NULL: a free record */
    apf_ticket_state_t state; /* at the last check */
    bool parked;
    uint32_t seats;
    uint64_t arrived_ns;
    uint64_t started_ns;
} sim_request_t;


/* What sim_gap.c knows of one level since the zone was last rebuilt. */
typedef struct {
    uint32_t held[SIM_GAP_FLOWS];
    bool backlogged[SIM_GAP_FLOWS];
    int64_t gained_ns[SIM_GAP_FLOWS][SIM_GAP_FLOWS];
    uint32_t most_seats;
    uint64_t longest_ns;
    uint64_t typical_ns; /* at its highest */
} sim_gap_t;


/* Plain data, so a copy of it and of the block is a snapshot. */
typedef struct {
    apf_scheduler_t *scheduler;
    size_t bytes;
    uint64_t now_ns;
    uint64_t seed;
    uint64_t random;
    uint64_t step;

    apf_route_t routes[SIM_OWNERS][SIM_LEVELS];
    bool woken[SIM_OWNERS];
    apf_decision_t decision; /* the latest */

    uint64_t checked_ns;
    uint64_t checked_version;
    sim_gap_t gaps[SIM_LEVELS];

    sim_request_t requests[SIM_TICKETS]; /* by the index of the ticket */
} sim_t;


/* A level's tickets, counted. */
typedef struct {
    uint32_t seats;
    uint32_t waiting;
    uint32_t startable; /* first in a queue that is below its cap */
    bool started;       /* since the last check */
} sim_tally_t;


#define sim_expect(sim, condition)                                             \
    ((condition) ? (void) 0 : sim_fail(sim, #condition, __FILE__, __LINE__))


/* sim_zone.c */

/* Replaces the previous zone with one that has no policy yet. */
sim_t *sim_create(uint32_t tickets, uint64_t seed);

/* A zone with room for every request, and with these levels. */
sim_t *sim_start(uint32_t seats, const sim_level_t *levels, size_t count);

void sim_fail(const sim_t *sim, const char *what, const char *file, int line);

/* From 0 to count - 1. */
uint64_t sim_random(sim_t *sim, uint64_t count);
uint64_t sim_flow_hash(const sim_t *sim, uint32_t flow);

/* The caller frees it. */
apf_policy_t sim_policy(uint32_t seats, const sim_level_t *levels,
    size_t count);

void sim_adopt_routes(sim_t *sim, uint16_t owner, const apf_policy_t *policy);
void sim_reload(sim_t *sim, uint32_t seats, uint32_t backlog,
    const sim_level_t *levels, size_t count);
void sim_set_capacity(sim_t *sim, uint32_t capacity);

apf_level_state_t *sim_level(sim_t *sim, const char *name);

apf_arrival_t sim_arrival(sim_t *sim, sim_ask_t ask);

/* NULL if it got no ticket. */
sim_request_t *sim_admit(sim_t *sim, sim_ask_t ask);
void sim_admit_many(sim_t *sim, uint32_t count, sim_ask_t ask);

void sim_settle(sim_t *sim, sim_request_t *request, apf_reason_t reason);
void sim_release(sim_t *sim, sim_request_t *request, bool abandoned);
void sim_stream(sim_t *sim, sim_request_t *request, uint16_t topic);

/* If the owner was woken, it settles all its decided tickets. */
void sim_wake(sim_t *sim, uint16_t owner);

void sim_remove_owner(sim_t *sim, uint16_t owner);

/* The running request that is due first, or NULL. */
sim_request_t *sim_next_to_end(sim_t *sim);


/* sim_check.c, sim_promises.c and sim_gap.c */

/* Call after each call of the scheduler. */
void sim_check(sim_t *sim);

void sim_check_promises(sim_t *sim, const sim_tally_t *tallies, bool calm);
void sim_check_gaps(sim_t *sim);


#endif /* SIM_H */
