/*
 * The workers of one master, old and new: whether each is alive, and how to
 * wake it. All zones use one roster, which has shared memory of its own.
 */

#ifndef NGX_HTTP_APF_ROSTER_H
#define NGX_HTTP_APF_ROSTER_H

#include "ngx_http_apf.h"

#include "schedule/apf_records.h"

#include <pthread.h>
#include <stdatomic.h>


/*
 * A worker's slot in the master's table, plus APF_MAX_OWNERS for each worker
 * that has had that slot. Never 0, and the top bit is free.
 */
typedef uint32_t ngx_http_apf_worker_t;

/* A set of bells, one bit each. */
typedef uint32_t ngx_http_apf_bells_t;

#define NGX_HTTP_APF_BELLS 32


typedef struct {
    pthread_mutex_t life;
    _Atomic ngx_http_apf_worker_t worker;   /* the slot's latest */
    _Atomic ngx_http_apf_worker_t departed; /* the same, once known dead */
    _Atomic ngx_pid_t pid;
} ngx_http_apf_member_t;


typedef struct {
    _Atomic uint32_t changes; /* counts arrivals and departures */
    ngx_http_apf_member_t members[NGX_MAX_PROCESSES];
} ngx_http_apf_roster_t;


/* These are set once this process has joined. */
extern ngx_http_apf_roster_t *ngx_http_apf_roster;
extern const ngx_fd_t *ngx_http_apf_bell_fds;
extern ngx_http_apf_worker_t ngx_http_apf_self;


ngx_int_t ngx_http_apf_roster_declare(ngx_conf_t *cf);

ngx_int_t ngx_http_apf_roster_join(ngx_cycle_t *cycle);

/* Makes no system call. */
bool ngx_http_apf_is_alive(ngx_http_apf_worker_t worker);

/* The next living worker after this one, round the slots; 0 if none. */
ngx_http_apf_worker_t ngx_http_apf_neighbour(ngx_pid_t *pid);

void ngx_http_apf_ring(ngx_http_apf_bells_t bells);


/* The scheduler knows a worker by its slot. */
static ngx_inline uint16_t
ngx_http_apf_slot(ngx_http_apf_worker_t worker)
{
    return worker % APF_MAX_OWNERS;
}


static ngx_inline ngx_http_apf_bells_t
ngx_http_apf_bell(uint16_t slot)
{
    return UINT32_C(1) << slot % NGX_HTTP_APF_BELLS;
}


#endif /* NGX_HTTP_APF_ROSTER_H */
