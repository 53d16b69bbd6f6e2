/*
 * A request's passage, and the files that it passes through in order.
 *
 * On arrival the handler chooses the zone, and calls each step up to "admit":
 *
 *     handler
 *     forward    tells the backend who calls
 *     upload     reads the body first, so that a slow one holds no seat
 *     context    keeps what is known of it, across internal redirects
 *     describe   says who asks (identity, which "forward" uses too), for what
 *     classify   finds its schema, level and flow
 *     size       decides how many seats it takes
 *     admit      asks the scheduler, which says run, wait or refuse
 *
 * If it cannot run at once:
 *
 *     wait       parks it until there is a decision
 *     crowd      keeps waiters from using up a worker's connections
 *     refuse     answers 429
 *
 * From the response header on:
 *
 *     measure    learns from the reply to a list what the next will cost
 *     reply      names the schema and level in the header
 *     hold       decides when the backend is done
 *     drain      waits for a backend whose client has left
 *     release    gives the seats back
 *     linger     puts that off for a write, while it wakes its watchers
 *     variables  tell the log what happened
 *
 * A request that ends early, or is redirected, goes to "release" from any step.
 */

#ifndef NGX_HTTP_APF_REQUEST_H
#define NGX_HTTP_APF_REQUEST_H

#include "zone/ngx_http_apf_zone.h"

#include "size/apf_work.h"


typedef struct ngx_http_apf_wait_s ngx_http_apf_wait_t;
typedef struct ngx_http_apf_meter_s ngx_http_apf_meter_t;
typedef struct ngx_http_apf_burst_s ngx_http_apf_burst_t;


/* A list whose reply is to be measured. */
typedef struct {
    apf_list_t keys;
    uint32_t expected_mib;
    ngx_http_apf_meter_t *meter; /* from the reply's header on */
} ngx_http_apf_list_t;


/* What the module knows of a main request that it has classified. */
typedef struct {
    ngx_http_request_t *request;
    ngx_http_apf_zone_t *zone;

    const apf_schema_t *schema;
    apf_str_t user;           /* empty: anonymous */
    apf_str_t namespace_name; /* only for "flow=namespace" */
    uint64_t flow;

    /* The latest. Its ticket is NULL once that has been given back. */
    apf_decision_t decision;
    uint64_t earlier_wait_ns; /* for tickets before a redirect */

    ngx_http_apf_wait_t *wait;   /* from parking until it goes on */
    ngx_http_apf_burst_t *burst; /* while a watch sends its first events */

    /* The upstream's own, while the module's stands in its place. */
    void (*finalize_upstream)(ngx_http_request_t *r, ngx_int_t rc);

    bool dry_run;
    bool delayed;
    bool streaming; /* its ticket holds no seats any more */

    /* Only under "kubernetes=on". */
    bool watch;
    bool long_running;
    uint16_t topic; /* see apf_scheduler_stream() */
    uint32_t linger_ms;
    ngx_http_apf_list_t *list;
} ngx_http_apf_ctx_t;


struct ngx_http_apf_wait_s {
    ngx_event_t event; /* timed for the deadline, posted when settled */
    ngx_queue_t link;  /* in the zone's waiters */
    ngx_http_apf_ctx_t *ctx;
};


/* A request as the core sees it, with the way back for its callbacks. */
typedef struct {
    apf_request_t core;
    ngx_http_request_t *request;
} ngx_http_apf_description_t;


/* ngx_http_apf_handler.c */

/* Never returns NGX_OK. */
ngx_int_t ngx_http_apf_handler(ngx_http_request_t *r);


/* ngx_http_apf_forward.c */

/* NGX_OK, or the status with which to end the request. */
ngx_int_t ngx_http_apf_forward_identity(ngx_http_request_t *r,
    const ngx_http_apf_loc_conf_t *alcf);


/* ngx_http_apf_upload.c */

/* NGX_DECLINED if there is nothing to read; else the phase runs again after. */
ngx_int_t ngx_http_apf_read_upload(ngx_http_request_t *r,
    const ngx_http_apf_loc_conf_t *alcf, ngx_http_apf_ctx_t *ctx);


/* ngx_http_apf_context.c */

ngx_http_apf_ctx_t *ngx_http_apf_ctx_create(ngx_http_request_t *r);

/* The main request's, or NULL. */
ngx_http_apf_ctx_t *ngx_http_apf_ctx_find(ngx_http_request_t *r);


/* ngx_http_apf_describe.c, ngx_http_apf_identity.c */

ngx_int_t ngx_http_apf_describe(ngx_http_request_t *r,
    const ngx_http_apf_loc_conf_t *alcf,
    ngx_http_apf_description_t *description);

ngx_int_t ngx_http_apf_identify(ngx_http_request_t *r,
    const ngx_http_apf_loc_conf_t *alcf, apf_identity_t *identity);


/* ngx_http_apf_classify.c */

/* Sets the user, the schema and the flow. */
void ngx_http_apf_classify(ngx_http_apf_ctx_t *ctx, apf_request_t *request);

/* Sets the flow alone, once the user and the schema are set. */
void ngx_http_apf_find_flow(ngx_http_apf_ctx_t *ctx, apf_request_t *request);

/* The flow as it may be shown. Its data is NULL when memory runs out. */
apf_str_t ngx_http_apf_flow_name(const ngx_http_apf_ctx_t *ctx);


/* ngx_http_apf_size.c */

/*
 * Returns the seats to ask for, and notes what kind of request it is. If it
 * returns 0, they follow from the work: call ngx_http_apf_size_locked().
 */
uint32_t ngx_http_apf_size(ngx_http_apf_ctx_t *ctx,
    const ngx_http_apf_loc_conf_t *alcf, apf_request_t *request,
    apf_work_t *work);

uint32_t ngx_http_apf_size_locked(ngx_http_apf_ctx_t *ctx,
    const apf_work_t *work, uint64_t now_ns);


/* ngx_http_apf_admit.c */

/* Takes what ngx_http_apf_size() gave. Returns as the handler does. */
ngx_int_t ngx_http_apf_admit(ngx_http_apf_ctx_t *ctx,
    const apf_request_t *request, uint32_t seats, const apf_work_t *work);


/* ngx_http_apf_wait.c */

ngx_int_t ngx_http_apf_park(ngx_http_apf_ctx_t *ctx);

/* Forgets the wait, if there is one, and leaves the ticket to the caller. */
void ngx_http_apf_unpark(ngx_http_apf_ctx_t *ctx);

/* For a request that has ended, but that "post_action" keeps alive. */
void ngx_http_apf_abandon(ngx_http_apf_ctx_t *ctx);

/* Ends the wait. The reason counts only if the ticket is still undecided. */
void ngx_http_apf_settle_locked(ngx_http_apf_ctx_t *ctx, apf_reason_t reason,
    uint64_t now_ns);


/* ngx_http_apf_crowd.c */

/* Call when a request has been parked. It, or another, may be refused. */
void ngx_http_apf_spare_connections(ngx_http_apf_ctx_t *newcomer);


/* ngx_http_apf_refuse.c */

/* Logs and finalizes the request: NGX_DONE. In a dry run, NGX_DECLINED. */
ngx_int_t ngx_http_apf_refuse(ngx_http_apf_ctx_t *ctx);


/* ngx_http_apf_measure.c */

/* Call in a worker that has a zone with "kubernetes=on". */
void ngx_http_apf_measure_init(void);

/* Whether a watch of a collection known to be large has yet to begin. */
bool ngx_http_apf_burst_is_due(const ngx_http_apf_ctx_t *ctx);

/* Call when a watch's first events have paused, or have run out of time. */
void ngx_http_apf_measure_burst(const ngx_http_apf_ctx_t *ctx, bool paused);


/* ngx_http_apf_reply.c */

void ngx_http_apf_reply_init(void);


/* ngx_http_apf_hold.c */

/* Call with the response header, while the request has a ticket. */
void ngx_http_apf_hold(ngx_http_apf_ctx_t *ctx);

/* Undoes ngx_http_apf_hold(), and leaves the ticket to the caller. */
void ngx_http_apf_unhold(ngx_http_apf_ctx_t *ctx);


/* ngx_http_apf_drain.c */

/* Call as the upstream ends. It may take over its connection and the ticket. */
void ngx_http_apf_drain(ngx_http_apf_ctx_t *ctx);


/* ngx_http_apf_release.c */

/* Gives the ticket back, if there still is one. */
void ngx_http_apf_release(ngx_http_apf_ctx_t *ctx);

/* For whoever has taken a ticket over from its request. */
void ngx_http_apf_release_ticket(ngx_http_apf_zone_t *zone,
    apf_ticket_t *ticket, bool abandoned);

/* Gives back the seats of a request that stays open. */
void ngx_http_apf_release_to_stream(ngx_http_apf_ctx_t *ctx);


/* ngx_http_apf_linger.c */

/* Returns whether it has taken the ticket over, to give it back later. */
bool ngx_http_apf_linger(const ngx_http_apf_ctx_t *ctx, apf_ticket_t *ticket);


/* ngx_http_apf_variables.c */

ngx_int_t ngx_http_apf_add_variables(ngx_conf_t *cf);


#endif /* NGX_HTTP_APF_REQUEST_H */
