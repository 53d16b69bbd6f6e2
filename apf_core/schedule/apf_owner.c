/*
 * Owners: telling them of decisions, and clearing up after them.
 */

#include "schedule/apf_internal.h"


static void
apf_owner_wake(apf_scheduler_t *scheduler, apf_owner_t *owner)
{
    if (!owner->to_wake) {
        owner->to_wake = true;
        owner->next_to_wake = scheduler->first_to_wake;
        scheduler->first_to_wake = owner;
    }
}


void
apf_owner_notify(apf_scheduler_t *scheduler, apf_ticket_t *ticket)
{
    if (!ticket->parked) {
        return;
    }

    apf_owner_t *owner = &scheduler->owners[ticket->owner];

    /* An owner with decided tickets has been woken already. */
    if (owner->decided == NULL) {
        apf_owner_wake(scheduler, owner);
    }

    apf_ring_append(&owner->decided, ticket);
}


bool
apf_scheduler_next_to_wake(apf_scheduler_t *scheduler, uint16_t *owner)
{
    apf_owner_t *first = scheduler->first_to_wake;

    if (first == NULL) {
        return false;
    }

    scheduler->first_to_wake = first->next_to_wake;
    first->to_wake = false;
    *owner = (uint16_t) (first - scheduler->owners);

    return true;
}


apf_ticket_t *
apf_scheduler_decided(const apf_scheduler_t *scheduler, uint16_t owner)
{
    return scheduler->owners[owner].decided;
}


void
apf_scheduler_remove_owner(apf_scheduler_t *scheduler, uint16_t owner,
    uint64_t now_ns)
{
    /* It may have died between taking an owner to wake and waking it. */
    for (uint32_t i = 0; i < scheduler->owner_count; i++) {
        if (scheduler->owners[i].decided != NULL) {
            apf_owner_wake(scheduler, &scheduler->owners[i]);
        }
    }

    if (scheduler->owners[owner].tickets == 0) {
        return;
    }

    for (uint32_t i = 0; i < scheduler->tickets.touched; i++) {
        apf_ticket_t *ticket = apf_pool_at(&scheduler->tickets, i);

        if (ticket->owner == owner) {
            bool held_seats = ticket->state == APF_TICKET_RUNNING;

            apf_ticket_set_state(ticket, APF_TICKET_FREE);
            scheduler->stats.recovered_seats += held_seats ? ticket->seats : 0;
        }
    }

    apf_scheduler_rebuild(scheduler, now_ns);
}
