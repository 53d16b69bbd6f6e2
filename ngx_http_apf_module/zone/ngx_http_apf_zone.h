/*
 * A zone: one policy, private to each process, and one scheduler in memory
 * that old and new workers share.
 *
 * The master never touches a scheduler once workers have it. The first worker
 * of a new configuration hands it the new policy, so a reload that fails has
 * changed nothing.
 */

#ifndef NGX_HTTP_APF_ZONE_H
#define NGX_HTTP_APF_ZONE_H

#include "zone/ngx_http_apf_roster.h"

#include "classify/apf_classifier.h"
#include "lease/apf_demand.h"
#include "lease/apf_lease.h"
#include "schedule/apf_scheduler.h"
#include "size/apf_sizes.h"


#define NGX_HTTP_APF_SECRET_BYTES 192
#define NGX_HTTP_APF_MAX_CAUSES   8


/* What workers share of a zone's place in a fleet; see fleet/. */
typedef struct {
    apf_lease_t lease;
    apf_demand_t demand;
    uint64_t name_hash; /* of the latest configuration's fleet */

    ngx_http_apf_worker_t talker;
    uint64_t talker_generation;
    uint64_t talked_ns;

    /* Hashes of the causes that were logged since the link was last up. */
    uint64_t logged_causes[NGX_HTTP_APF_MAX_CAUSES];
    uint32_t logged_count;
} ngx_http_apf_membership_t;


/* The start of a zone's memory. */
typedef struct {
    _Atomic uint32_t lock; /* see ngx_http_apf_lock.c */

    uint64_t last_generation; /* the master's count of configurations */
    uint64_t generation;      /* the one that the scheduler has */

    apf_scheduler_t *scheduler;
    u_char secret[NGX_HTTP_APF_SECRET_BYTES]; /* keys flows' hashes */

    apf_sizes_t *sizes;
    uint64_t sizes_secret; /* keys the hashes of lists and topics */

    /* By slot, the workers that may own tickets; 0 for none. */
    uint32_t slot_count;
    ngx_http_apf_worker_t workers[APF_MAX_OWNERS];

    ngx_http_apf_membership_t membership;
} ngx_http_apf_shared_t;


struct ngx_http_apf_zone_s {
    /* First in any version, to tell whether this code made the record. */
    ngx_module_t *module;

    ngx_str_t name;
    size_t bytes;
    uint64_t max_wait_ms;
    uint32_t backlog; /* APF_UNLIMITED until the default is known */
    bool kubernetes;

    apf_policy_t policy;
    apf_classifier_t *classifier;
    apf_route_t *routes; /* by the index of the schema */

    ngx_http_apf_shared_t *shared;
    apf_scheduler_t *scheduler; /* only under the lock */
    uint64_t generation;
    ngx_http_apf_zone_t *predecessor; /* only until a reload is committed */

    /* This worker's requests that wait. */
    ngx_queue_t waiters;
    ngx_uint_t waiter_count;

    ngx_http_apf_fleet_t *fleet; /* NULL without "apf_fleet" */
};


/* ngx_http_apf_layout.c */

/* Memory that a reload keeps, unless its size or layout changes. */
ngx_shm_zone_t *ngx_http_apf_shared_memory_add(ngx_conf_t *cf, ngx_str_t name,
    size_t bytes);

/* Whether the cycle has memory of this name, in any size and layout. */
bool ngx_http_apf_shared_memory_exists(ngx_cycle_t *cycle, ngx_str_t name);


/* ngx_http_apf_zone.c */

/* The requests, running and waiting, that a zone of this size can hold. */
uint32_t ngx_http_apf_zone_room(size_t bytes);

/* Asks nginx for the memory of a zone whose policy is finished. */
ngx_int_t ngx_http_apf_zone_declare(ngx_conf_t *cf, ngx_http_apf_zone_t *zone);

ngx_http_apf_zone_t *ngx_http_apf_zone_find(ngx_http_apf_main_conf_t *amcf,
    apf_str_t name);

/* The cycle's zones, of which there may be none. */
ngx_http_apf_zone_t **ngx_http_apf_zones(ngx_cycle_t *cycle, ngx_uint_t *count);


/* ngx_http_apf_listen.c */

/* From now on this worker hears of decisions, and of other workers' deaths. */
ngx_int_t ngx_http_apf_listen(ngx_log_t *log);


/* ngx_http_apf_lock.c */

/* Returns the time, in nanoseconds, to pass to the scheduler and to unlock. */
uint64_t ngx_http_apf_lock(ngx_http_apf_zone_t *zone);

/* Also wakes whoever has tickets that were decided meanwhile. */
void ngx_http_apf_unlock(ngx_http_apf_zone_t *zone, uint64_t now_ns);

/* Frees what the worker in a slot holds, and takes it off the zone's list. */
void ngx_http_apf_vacate_locked(ngx_http_apf_zone_t *zone, uint16_t slot,
    uint64_t now_ns);

/* Frees what dead workers hold. */
void ngx_http_apf_roll_call_locked(ngx_http_apf_zone_t *zone, uint64_t now_ns);


/*
 * A zone's only call back to its requests, in request/ngx_http_apf_wait.c.
 * It arranges for this worker's decided requests to go on.
 */
void ngx_http_apf_collect_locked(ngx_http_apf_zone_t *zone, uint64_t now_ns);


#endif /* NGX_HTTP_APF_ZONE_H */
