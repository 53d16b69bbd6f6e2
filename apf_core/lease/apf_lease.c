/*
 * Writing a renewal, accepting its answer, and the capacity that follows.
 */

#include "lease/apf_lease.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>


const char *const apf_link_state_names[APF_LINK_STATES] = {
    [APF_LINK_STARTING] = "starting",
    [APF_LINK_UP] = "up",
    [APF_LINK_DOWN] = "down",
    [APF_LINK_SLOW] = "slow",
    [APF_LINK_DENIED] = "denied",
    [APF_LINK_REFUSED] = "refused",
};


void
apf_lease_configure(apf_lease_t *lease, uint32_t seats, uint32_t replicas)
{
    lease->seats = seats;
    lease->replicas = replicas;

    if (replicas == 0) {
        lease->sequence++;
        lease->expires_ns = 0;
        lease->link = APF_LINK_STARTING;
    }
}


uint32_t
apf_lease_capacity(const apf_lease_t *lease, uint64_t now_ns)
{
    if (apf_lease_is_valid(lease, now_ns)) {
        return lease->granted < lease->seats ? lease->granted : lease->seats;
    }

    return lease->replicas != 0 ? lease->seats / lease->replicas : lease->seats;
}


static apf_renewal_t
apf_lease_write(apf_lease_t *lease, uint32_t held, uint32_t wanted,
    bool leaving)
{
    apf_renewal_t renewal = { .sequence = ++lease->sequence };

    (void) snprintf(renewal.id, sizeof(renewal.id), "%016" PRIx64, lease->id);
    (void) snprintf(renewal.numbers, sizeof(renewal.numbers),
        "%" PRIu64 " %u %u %u %u %d %d", lease->sequence, held, wanted,
        lease->seats, lease->replicas, APF_LEASE_MS, leaving);

    return renewal;
}


apf_renewal_t
apf_lease_renew(apf_lease_t *lease, uint32_t seats_in_use, uint32_t wanted,
    uint64_t now_ns)
{
    uint32_t capacity = apf_lease_capacity(lease, now_ns);

    /* Or a reload that raises the seats again would revive the surplus. */
    lease->granted = capacity;
    lease->held = capacity > seats_in_use ? capacity : seats_in_use;

    apf_renewal_t renewal = apf_lease_write(lease, lease->held, wanted, false);

    /* Should this process die here, no earlier answer gets this time. */
    atomic_signal_fence(memory_order_seq_cst);
    lease->sent_ns = now_ns;

    return renewal;
}


bool
apf_lease_has_seats_to_return(const apf_lease_t *lease, uint32_t seats_in_use,
    uint64_t now_ns)
{
    return seats_in_use < lease->held
           && apf_lease_capacity(lease, now_ns) < lease->held;
}


apf_renewal_t
apf_lease_give_up(apf_lease_t *lease)
{
    lease->expires_ns = 0;

    return apf_lease_write(lease, 0, 0, true);
}


bool
apf_lease_accept(apf_lease_t *lease, uint64_t sequence, apf_grant_t grant)
{
    if (sequence != lease->sequence) {
        return false;
    }

    lease->granted = grant.granted;
    lease->fleet_size = grant.fleet_size;
    lease->budget = grant.budget;

    atomic_signal_fence(memory_order_seq_cst);
    lease->expires_ns = lease->sent_ns + APF_LEASE_MS * APF_NS_PER_MS;

    return true;
}
