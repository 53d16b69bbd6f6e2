/*
 * A write's seats, kept while the backend tells its watchers. The request ends
 * as usual, and a timer takes over its ticket. That is still this worker's, so
 * a death or a fast shutdown frees it with the rest.
 */

#include "request/ngx_http_apf_request.h"


typedef struct {
    ngx_event_t timer;
    ngx_http_apf_zone_t *zone;
    apf_ticket_t *ticket;
    bool abandoned;
} ngx_http_apf_linger_t;


/* nginx's debug log takes the data of every timer for a connection. */
static ngx_connection_t ngx_http_apf_no_connection = { .fd = -1 };


static void
ngx_http_apf_linger_handler(ngx_event_t *ev)
{
    ngx_http_apf_linger_t *linger =
        APF_CONTAINER(ev, ngx_http_apf_linger_t, timer);

    ngx_http_apf_release_ticket(linger->zone, linger->ticket,
        linger->abandoned);
    ngx_free(linger);
}


bool
ngx_http_apf_linger(const ngx_http_apf_ctx_t *ctx, apf_ticket_t *ticket)
{
    if (ctx->decision.state != APF_TICKET_RUNNING || ctx->streaming) {
        return false;
    }

    ngx_http_apf_linger_t *linger =
        ngx_calloc(sizeof(ngx_http_apf_linger_t), ngx_cycle->log);
    if (linger == NULL) {
        return false;
    }

    linger->zone = ctx->zone;
    linger->ticket = ticket;
    linger->abandoned = ctx->request->connection->error;

    linger->timer.handler = ngx_http_apf_linger_handler;
    linger->timer.data = &ngx_http_apf_no_connection;
    linger->timer.log = ngx_cycle->log;

    ngx_add_timer(&linger->timer, ctx->linger_ms);

    return true;
}
