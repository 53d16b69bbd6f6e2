/*
 * A simulated fleet: real leases, the real script, and a network and clocks
 * that a seed controls. Every step checks the budget.
 */

#ifndef FLEET_H
#define FLEET_H

#include "lease/apf_lease.h"


#define FLEET_MAX_REPLICAS 210


typedef struct {
    apf_lease_t lease;
    bool alive;
    bool cut_off;
    uint32_t load; /* the seats that it would fill */
    uint32_t in_use;

    uint64_t tick_ms;
    uint64_t awaited; /* a sequence number, or 0 */
    bool was_unlucky;
    bool is_founder; /* it has had no lease yet, and is expected */
    uint32_t excuse; /* the overshoot that the manual allows it */
} replica_t;


typedef struct {
    uint64_t seed;
    uint64_t random;
    uint64_t now_ms;
    uint32_t seats;
    uint32_t replicas;

    uint32_t delay_ms; /* at most, each way */
    uint32_t loss_percent;
    bool losses_repeat;      /* two in a row end a lease */
    uint32_t finish_percent; /* of the requests, in each step */

    bool server_is_down;
    int64_t clock_offset_ms;

    uint64_t troubled_ms;
    uint32_t lapses;

    replica_t members[FLEET_MAX_REPLICAS];
    uint32_t count;
} fleet_t;


/* server.c */

/* Starts it, or restarts it, empty. */
void server_start(void);
apf_grant_t server_renew(const apf_renewal_t *renewal, uint64_t clock_ms);


/* fleet.c */

/* Replaces the previous fleet with one that has no members yet. */
fleet_t *fleet_create(uint32_t seats, uint32_t replicas, uint64_t seed);

replica_t *fleet_add(fleet_t *fleet, uint32_t load);
void fleet_stop(fleet_t *fleet, replica_t *replica, bool cleanly);
void fleet_run(fleet_t *fleet, uint64_t ms);

uint32_t fleet_random(fleet_t *fleet, uint32_t count);
uint32_t fleet_capacity(const fleet_t *fleet, const replica_t *replica);
uint32_t fleet_total(const fleet_t *fleet);


#endif /* FLEET_H */
