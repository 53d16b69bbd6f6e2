/*
 * How the parts of the scheduler call each other.
 */

#ifndef APF_INTERNAL_H
#define APF_INTERNAL_H

#include "base/apf_inline.h"
#include "schedule/apf_scheduler.h"

#include <stdatomic.h>


/*
 * The compiler may move no store across this one, so whenever a process dies,
 * a state is backed by the fields that it needs.
 */
static inline void
apf_ticket_set_state(apf_ticket_t *ticket, apf_ticket_state_t state)
{
    atomic_signal_fence(memory_order_seq_cst);
    ticket->state = (uint8_t) state;
    atomic_signal_fence(memory_order_seq_cst);
}


/* The seats that a ticket would take if it started now. */
static inline uint32_t
apf_ticket_width(const apf_ticket_t *ticket)
{
    uint32_t max_width = ticket->level->max_width;

    return ticket->seats < max_width ? ticket->seats : max_width;
}


static inline void
apf_ring_append(apf_ticket_t **first, apf_ticket_t *ticket)
{
    if (*first == NULL) {
        *first = ticket;
        ticket->prev = ticket;
    }

    apf_ticket_t *last = (*first)->prev;

    ticket->prev = last;
    last->next = ticket;
    ticket->next = *first;
    (*first)->prev = ticket;
}


static inline void
apf_ring_remove(apf_ticket_t **first, apf_ticket_t *ticket)
{
    ticket->prev->next = ticket->next;
    ticket->next->prev = ticket->prev;

    if (*first == ticket) {
        *first = ticket->next == ticket ? NULL : ticket->next;
    }
}


static inline bool
apf_queue_is_idle(const apf_queue_t *queue)
{
    return queue->waiting == 0 && queue->seats == 0;
}


/* apf_hand.c */

/* The shard at a position of a flow's hand. Each position has another. */
uint32_t apf_hand_card(uint64_t flow, uint32_t shards, uint32_t position);


/* apf_queue.c */

/* The queue for a flow's next ticket. Close it if no ticket joins after all. */
apf_queue_t *apf_queue_open(apf_scheduler_t *scheduler,
    apf_level_state_t *level, uint64_t flow);
void apf_queue_close_if_idle(apf_scheduler_t *scheduler, apf_queue_t *queue);

void apf_queue_add_waiter(apf_scheduler_t *scheduler, apf_ticket_t *ticket);
void apf_queue_remove_waiter(apf_scheduler_t *scheduler, apf_ticket_t *ticket);

void apf_queue_take_seats(apf_scheduler_t *scheduler, apf_ticket_t *ticket);
void apf_queue_return_seats(apf_scheduler_t *scheduler, apf_ticket_t *ticket);

void apf_queue_forget_all(apf_scheduler_t *scheduler);


/* apf_fair.c */

void apf_fair_reset(apf_level_state_t *level, uint64_t now_ns);

/* Call before anything in the level changes. */
void apf_fair_tick(apf_level_state_t *level, uint64_t now_ns);

/* Call before a queue's seats change. */
void apf_fair_charge(apf_queue_t *queue);

/* Call after a queue's seats or first ticket changed. */
void apf_fair_rank(apf_queue_t *queue);

/* The queue to serve next, or NULL. */
apf_queue_t *apf_fair_next(apf_level_state_t *level);

void apf_fair_served(apf_queue_t *queue, uint32_t seats);
void apf_fair_finished(const apf_ticket_t *ticket, bool abandoned,
    uint64_t now_ns);


/* apf_borrow.c */

/* Divides the capacity anew. Call apf_borrow_claim() for each level next. */
void apf_borrow_divide(apf_scheduler_t *scheduler);

void apf_borrow_set_use(apf_scheduler_t *scheduler, apf_level_state_t *level,
    uint32_t seats_in_use);

/* Whether the level may take these seats now, ahead of all that wait. */
bool apf_borrow_allows(const apf_scheduler_t *scheduler,
    const apf_level_state_t *level, uint32_t seats);

/* Call after a level's seats or queues changed. */
void apf_borrow_claim(apf_scheduler_t *scheduler, apf_level_state_t *level);

/* The waiting ticket that starts now, or NULL. */
apf_ticket_t *apf_borrow_next(apf_scheduler_t *scheduler, uint64_t now_ns);


/* apf_backlog.c */

void apf_backlog_note_length(apf_queue_t *queue);

/* The waiter to refuse now that this one has joined, or NULL. */
apf_ticket_t *apf_backlog_victim(apf_scheduler_t *scheduler,
    apf_ticket_t *newcomer);

bool apf_backlog_has_room_for_seatless(const apf_scheduler_t *scheduler);


/* apf_ticket.c */

/* Starts every waiting ticket that may start. */
void apf_dispatch(apf_scheduler_t *scheduler, uint64_t now_ns);

/* Each decides a ticket that is in no queue's ring and in no gauge. */
void apf_ticket_exempt(apf_scheduler_t *scheduler, apf_ticket_t *ticket,
    uint64_t now_ns);
void apf_ticket_refuse(apf_scheduler_t *scheduler, apf_ticket_t *ticket,
    apf_reason_t reason, uint64_t now_ns);


/* apf_owner.c */

/* Hands a decided ticket to its owner, if that is waiting to hear. */
void apf_owner_notify(apf_scheduler_t *scheduler, apf_ticket_t *ticket);


#endif /* APF_INTERNAL_H */
