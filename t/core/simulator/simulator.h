/*
 * Random policies and random calls, from a seed.
 */

#ifndef SIMULATOR_H
#define SIMULATOR_H

#include "support/sim.h"


/* Besides the built-in two. */
#define SIM_WRITTEN_LEVELS 5


/* One call, chosen ahead so that a worker can die while it makes it. */
typedef struct {
    enum {
        SIM_ADMIT,
        SIM_SETTLE,
        SIM_RELEASE,
        SIM_STREAM,
        SIM_SET_CAPACITY,
        SIM_CONFIGURE,
        SIM_REMOVE_OWNER
    } kind;

    sim_ask_t ask; /* its owner makes the call */
    sim_request_t *request;
    const apf_policy_t *policy;
    apf_reason_t reason;
    bool abandoned;
    uint16_t topic;
    uint32_t capacity;
    uint32_t backlog;
} sim_call_t;


typedef struct {
    sim_level_t levels[SIM_WRITTEN_LEVELS];
    size_t count;
    uint32_t seats;
    uint32_t backlog;
} sim_config_t;


/* policies.c */

void sim_config_invent(sim_t *sim, sim_config_t *config);
void sim_config_edit(sim_t *sim, sim_config_t *config);


/* deaths.c */

/*
 * Kills a process at a random store of the call, and recovers. Each store up to
 * that one is tried as the last too. Returns how many were.
 */
uint32_t sim_die_in(sim_t *sim, const sim_call_t *call);


#endif /* SIMULATOR_H */
