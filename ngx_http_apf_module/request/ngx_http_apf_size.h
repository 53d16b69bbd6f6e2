/*
 * A request's width, and the files that decide it:
 *
 *     size       asks for seats, by "apf_seats" or by Kubernetes' rules
 *     measure    learns from the reply to a list what the next will cost
 *     linger     keeps a write's seats for the watchers that it wakes
 */

#ifndef NGX_HTTP_APF_SIZE_H
#define NGX_HTTP_APF_SIZE_H

#include "request/ngx_http_apf_request.h"

#include "size/apf_work.h"


typedef struct ngx_http_apf_meter_s ngx_http_apf_meter_t;


/* A list whose reply is to be measured. */
struct ngx_http_apf_list_s {
    apf_list_t            keys;
    uint32_t              expected_mib;
    ngx_http_apf_meter_t *meter; /* from the reply's header on */
};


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


/* ngx_http_apf_measure.c */

/* Call in a worker that has a zone with "kubernetes=on". */
void ngx_http_apf_measure_init(void);

/* Whether a watch has yet to begin on a collection that is known to be large.
 */
bool ngx_http_apf_burst_is_due(const ngx_http_apf_ctx_t *ctx);

/* Call when a watch's first events have paused, or else have run out of time.
 */
void ngx_http_apf_measure_burst(const ngx_http_apf_ctx_t *ctx, bool paused);


/* ngx_http_apf_linger.c */

/* Returns whether it has taken the ticket over, to give it back later. */
bool ngx_http_apf_linger(const ngx_http_apf_ctx_t *ctx, apf_ticket_t *ticket);


#endif /* NGX_HTTP_APF_SIZE_H */
