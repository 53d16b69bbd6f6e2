/*
 * A replica's half of a lease on the seats of a fleet. The server's half, with
 * the rule that divides them, is apf_renew.lua.
 *
 * A renewal says what the replica holds: the seats that it may use or, while a
 * surplus drains, does use. Only the answer to the latest renewal counts, and
 * its lease runs from when that was sent. So whatever is late or lost, a
 * replica with a lease uses no more than the server has on record for it.
 *
 * As with the scheduler, the caller keeps others out and supplies the time.
 */

#ifndef APF_LEASE_H
#define APF_LEASE_H

#include "schedule/apf_stats.h"


#define APF_RENEW_MS 250
#define APF_LEASE_MS 2000

/* How long to wait for an answer. */
#define APF_ANSWER_MS 1000


typedef enum {
    APF_LINK_STARTING,
    APF_LINK_UP,
    APF_LINK_DOWN,
    APF_LINK_SLOW,
    APF_LINK_DENIED,
    APF_LINK_REFUSED,
    APF_LINK_STATES
} apf_link_state_t;

extern const char *const apf_link_state_names[APF_LINK_STATES];


typedef struct {
    uint64_t id; /* random, and the same for as long as the zone lasts */

    /* As configured. Without a fleet, replicas is 0. */
    uint32_t seats;
    uint32_t replicas;

    /* The latest renewal. */
    uint64_t sequence;
    uint64_t sent_ns;
    uint32_t held;

    /* The latest answer. */
    uint64_t expires_ns;
    uint32_t granted;
    uint32_t fleet_size;
    uint32_t budget; /* the fewest seats that any replica is configured with */

    apf_link_state_t link;
} apf_lease_t;


/*
 * The script's arguments. They are few because Redis hangs up on a long command
 * from a stranger, without saying that it wants a password.
 */
typedef struct {
    uint64_t sequence;
    char id[sizeof("0123456789abcdef")];
    char numbers[96];
} apf_renewal_t;


/* What the script returns. */
typedef struct {
    uint32_t granted;
    uint32_t fleet_size;
    uint32_t budget;
} apf_grant_t;


static inline bool
apf_lease_is_valid(const apf_lease_t *lease, uint64_t now_ns)
{
    return now_ns < lease->expires_ns;
}


/* A valid lease stays so, unless the zone leaves its fleet. */
void apf_lease_configure(apf_lease_t *lease, uint32_t seats, uint32_t replicas);

/* The seats that the replica may use now. */
uint32_t apf_lease_capacity(const apf_lease_t *lease, uint64_t now_ns);

apf_renewal_t apf_lease_renew(apf_lease_t *lease, uint32_t seats_in_use,
    uint32_t wanted, uint64_t now_ns);

/*
 * Whether it holds fewer seats than it last said. No replica can use those
 * until the server knows, so after an answer this calls for a renewal at once.
 */
bool apf_lease_has_seats_to_return(const apf_lease_t *lease,
    uint32_t seats_in_use, uint64_t now_ns);

/* Gives all seats back. None may be in use. */
apf_renewal_t apf_lease_give_up(apf_lease_t *lease);

/* Returns false, and changes nothing, if a later renewal has been made. */
bool apf_lease_accept(apf_lease_t *lease, uint64_t sequence, apf_grant_t grant);


#endif /* APF_LEASE_H */
