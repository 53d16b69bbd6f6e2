/*
 * The scheduler's records. All of them lie in one flat block of memory, which
 * every process that shares it must map at the same address.
 *
 * A ticket is a request's place in the zone. It moves one way:
 *
 *     WAITING --> RUNNING --> STREAMING --> FREE
 *        |           `--------------------> FREE
 *        `------> REFUSED ----------------> FREE
 *     EXEMPT -----------------> STREAMING or FREE
 *
 * A reload can also make a waiter EXEMPT.
 *
 * Anyone who holds the lock may end a wait. Every other move is the owner's,
 * unless the owner is dead. Only a RUNNING ticket holds seats.
 *
 * Tickets and the levels' settings are the truth. Queues, lists, heaps and
 * gauges follow from them, and apf_scheduler_rebuild() makes them anew, so a
 * process may die at any point inside the lock.
 */

#ifndef APF_RECORDS_H
#define APF_RECORDS_H

#include "policy/apf_policy.h"
#include "schedule/apf_heap.h"
#include "schedule/apf_pool.h"
#include "schedule/apf_stats.h"


#define APF_MAX_OWNERS 1024
#define APF_TOPICS     16384


typedef struct apf_ticket_s apf_ticket_t;
typedef struct apf_queue_s apf_queue_t;
typedef struct apf_level_state_s apf_level_state_t;
typedef struct apf_owner_s apf_owner_t;


typedef enum {
    APF_TICKET_FREE,
    APF_TICKET_WAITING,
    APF_TICKET_RUNNING,
    APF_TICKET_EXEMPT,
    APF_TICKET_STREAMING,
    APF_TICKET_REFUSED
} apf_ticket_state_t;


struct apf_ticket_s {
    /* A ring: its queue's while it waits, then its owner's until settled. */
    apf_ticket_t *next;
    apf_ticket_t *prev;

    apf_level_state_t *level;
    apf_queue_t *queue; /* while it waits or runs */
    apf_series_t *series;
    apf_note_t *note; /* NULL when notes have run out */
    void *request;    /* in the owner's memory */

    uint64_t schema_id;
    uint64_t flow;
    uint64_t arrived_ns;
    uint64_t started_ns;

    uint32_t seats; /* wanted while it waits, held while it runs */
    uint16_t owner;
    uint16_t topic; /* what a stream watches; 0: nothing */
    uint8_t state;  /* apf_ticket_state_t */
    uint8_t reason; /* apf_reason_t, once refused */
    bool parked;    /* the owner waits to hear the decision */
    bool watch;
    bool dry_run;
};


/* One flow or one shard. It exists while it has tickets or a debt. */
struct apf_queue_s {
    apf_queue_t *next;        /* in its hash bucket */
    apf_level_state_t *level; /* NULL: a free record */
    uint64_t key;             /* the flow, or the shard's index */

    apf_heap_node_t turn; /* in the level's ready queues, or its debtors */
    apf_heap_node_t size; /* in the level's longest queues */

    apf_ticket_t *first;
    uint64_t waiting_seats;
    uint32_t waiting;
    uint32_t seats; /* held */

    uint64_t charge_ns;        /* seats * time; wraps */
    uint64_t charged_until_ns; /* a reading of the level's contended_ns */
    bool head_start;
};


struct apf_level_state_s {
    /* Settings. */
    uint64_t id; /* 0: a free record */
    apf_queuing_t queuing;
    apf_seats_t seats; /* divided from the scheduler's capacity */
    bool blocked;      /* can never have a seat */
    uint32_t order;    /* its place in the policy */

    /* What the settings come to. */
    uint32_t shards; /* 0: a queue per flow */
    uint32_t hand_size;
    uint32_t queue_length;
    uint32_t flow_cap;
    uint32_t max_width;

    uint32_t seats_in_use;
    uint32_t waiting;
    uint32_t active_queues; /* with a ticket */

    /* apf_fair.c */
    apf_heap_t ready;
    apf_heap_t debtors;
    apf_queue_t *gathering;
    uint64_t clock_ns;
    uint64_t highest_debt_ns;
    uint64_t contended_ns;
    uint64_t ticked_ns;
    uint64_t typical_ns;
    int32_t typical_log; /* 0 until a request has ended */

    /* apf_borrow.c */
    apf_heap_node_t claim;
    uint64_t turn;

    /* apf_backlog.c */
    apf_heap_t longest;

    apf_retry_t retry;
};


/* A process that makes requests. */
struct apf_owner_s {
    apf_owner_t *next_to_wake;
    apf_ticket_t *decided; /* parked tickets that no longer wait */
    uint32_t tickets;
    bool to_wake;
};


typedef struct {
    uint64_t version; /* changes with the levels and series; see apf_route_t */

    uint32_t capacity;
    uint32_t backlog;
    uint32_t seats_in_use;
    uint32_t waiting;
    uint32_t running;  /* tickets that hold seats */
    uint32_t seatless; /* exempt and streaming tickets */

    /* apf_borrow.c */
    apf_heap_t claims;
    uint32_t lendable;
    uint32_t lendable_in_use;
    uint64_t turn;

    apf_pool_t tickets;
    apf_pool_t queues;
    apf_queue_t **buckets;
    uint32_t bucket_shift;

    /* These bound the part of each array below that has been touched. */
    uint32_t level_count;
    uint32_t owner_count;
    uint32_t topic_count;

    apf_owner_t *first_to_wake;
    apf_stats_t stats;

    apf_level_state_t levels[APF_MAX_LEVELS]; /* the first is catch-all */
    apf_owner_t owners[APF_MAX_OWNERS];
    uint32_t watchers[APF_TOPICS];
} apf_scheduler_t;


#endif /* APF_RECORDS_H */
