/*
 * The scheduler: who runs, who waits and who is refused.
 *
 * It has no clock and no lock. The caller keeps others out, passes a time that
 * never goes back, and afterwards wakes each owner that
 * apf_scheduler_next_to_wake() names.
 */

#ifndef APF_SCHEDULER_H
#define APF_SCHEDULER_H

#include "schedule/apf_records.h"


/*
 * Where one schema's requests go. An owner keeps one for each schema, with the
 * ids set and the rest zeroed; the scheduler fills it in as the zone changes.
 */
typedef struct {
    uint64_t schema_id;
    uint64_t level_id;
    uint64_t version;
    apf_level_state_t *level;
    apf_series_t *series;
} apf_route_t;


typedef struct {
    apf_route_t *route;
    void *request;
    uint64_t flow;  /* a hash that callers cannot predict */
    uint32_t seats; /* 1 to APF_MAX_SEATS */
    uint16_t owner;
    bool watch;
    bool dry_run;
    apf_details_t details;
} apf_arrival_t;


/* An exempt request has no ticket if memory is short, a refused one never. */
typedef struct {
    apf_ticket_t *ticket;
    apf_ticket_state_t state;
    apf_reason_t reason;
    uint32_t seats;
    uint32_t retry_after_s;
    uint64_t waited_ns;
} apf_decision_t;


/* apf_layout.c */

/* The requests that a block of this size can hold; 0 if it is too small. */
uint32_t apf_scheduler_tickets_for(size_t bytes);

/* The memory must be zeroed and aligned for any type. Configure it next. */
apf_scheduler_t *apf_scheduler_create(void *memory, size_t bytes);


/* apf_ticket.c */

void apf_scheduler_admit(apf_scheduler_t *scheduler,
    const apf_arrival_t *arrival, uint64_t now_ns, apf_decision_t *decision);

/*
 * Ends the wait of a parked ticket. One that has been decided keeps that
 * decision; one that still waits is refused for the given reason.
 */
void apf_scheduler_settle(apf_scheduler_t *scheduler, apf_ticket_t *ticket,
    apf_reason_t reason, uint64_t now_ns, apf_decision_t *decision);

/* Frees a ticket in any state. Abandoned: its client left while it ran. */
void apf_scheduler_release(apf_scheduler_t *scheduler, apf_ticket_t *ticket,
    bool abandoned, uint64_t now_ns);

/*
 * Frees the seats of a request that stays open, and counts it as a stream and
 * a watcher of the topic. Returns the ticket, or NULL if it had to be freed.
 */
apf_ticket_t *apf_scheduler_stream(apf_scheduler_t *scheduler,
    apf_ticket_t *ticket, uint16_t topic, uint64_t now_ns);


/* apf_owner.c */

/* Takes an owner that has newly decided tickets, or returns false. */
bool apf_scheduler_next_to_wake(apf_scheduler_t *scheduler, uint16_t *owner);

/* One of the owner's decided tickets, to settle; NULL if there is none. */
apf_ticket_t *apf_scheduler_decided(const apf_scheduler_t *scheduler,
    uint16_t owner);

/* Frees all that a dead or departing owner holds. */
void apf_scheduler_remove_owner(apf_scheduler_t *scheduler, uint16_t owner,
    uint64_t now_ns);


/* apf_backlog.c */

/* The higher, the sooner a waiter should give way. 0 if it does not wait. */
uint64_t apf_ticket_crowding(const apf_ticket_t *ticket);


/* apf_configure.c */

/*
 * Adopts a policy's levels, whose seats are divided from the capacity. The
 * tickets of a level that is gone follow their schema, or go to catch-all.
 */
void apf_scheduler_configure(apf_scheduler_t *scheduler,
    const apf_policy_t *policy, uint32_t capacity, uint32_t backlog,
    uint64_t now_ns);

/* Any number will do, even fewer seats than are held: those drain. */
void apf_scheduler_set_capacity(apf_scheduler_t *scheduler, uint32_t capacity,
    uint64_t now_ns);

/* NULL if there is no such level. */
apf_level_state_t *apf_scheduler_level(apf_scheduler_t *scheduler, uint64_t id);


/* apf_rebuild.c */

/* Remakes all that follows from the tickets. Flows' debts are forgotten. */
void apf_scheduler_rebuild(apf_scheduler_t *scheduler, uint64_t now_ns);


#endif /* APF_SCHEDULER_H */
