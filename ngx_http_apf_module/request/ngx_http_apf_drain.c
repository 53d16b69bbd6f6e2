/*
 * A backend that works on after its client has left.
 *
 * Even with "*_ignore_client_abort on", nginx closes the backend's connection
 * once it fails to pass a part of the answer on. So the connection and the
 * ticket are taken over here, and the request ends as usual. The rest of the
 * answer is discarded, and the backend's close gives the seats back.
 */

#include "request/ngx_http_apf_request.h"


#define NGX_HTTP_APF_DRAIN_BUFFER_BYTES 16384


typedef struct {
    ngx_http_apf_zone_t *zone;
    apf_ticket_t *ticket;
} ngx_http_apf_drain_t;


/* Returns whether more may come. */
static bool
ngx_http_apf_drain_discard(ngx_connection_t *c)
{
    u_char buffer[NGX_HTTP_APF_DRAIN_BUFFER_BYTES];
    ssize_t n = c->recv(c, buffer, sizeof(buffer));

    if (n == 0 || n == NGX_ERROR) {
        return false;
    }

    /* One buffer at a time, so that a fast backend cannot hold the worker. */
    if (c->read->ready) {
        ngx_post_event(c->read, &ngx_posted_next_events);
    }

    return ngx_handle_read_event(c->read, 0) == NGX_OK;
}


static void
ngx_http_apf_drain_handler(ngx_event_t *ev)
{
    ngx_connection_t *c = ev->data;
    ngx_http_apf_drain_t *drain = c->data;
    ngx_pool_t *pool = c->pool;

    if (!ev->timedout && !c->close && ngx_http_apf_drain_discard(c)) {
        return;
    }

    ngx_http_apf_release_ticket(drain->zone, drain->ticket, true);

    ngx_close_connection(c);
    ngx_destroy_pool(pool);
}


static bool
ngx_http_apf_can_drain(const ngx_http_apf_ctx_t *ctx)
{
    const ngx_http_request_t *r = ctx->request;
    const ngx_http_upstream_t *u = r->upstream;
    const ngx_connection_t *c = u->peer.connection;

    bool unwanted = r->connection->error || r->connection->timedout
                    || r->header_only || !u->header_sent;

    return unwanted && c != NULL && !c->read->timedout && !c->write->timedout
           && !u->keepalive && !u->ssl && ctx->decision.ticket != NULL
           && !ctx->streaming && !ctx->dry_run
           && ctx->decision.state == APF_TICKET_RUNNING;
}


APF_DETOUR void
ngx_http_apf_drain(ngx_http_apf_ctx_t *ctx)
{
    ngx_http_upstream_t *u = ctx->request->upstream;
    ngx_connection_t *c = u->peer.connection;

    if (!ngx_http_apf_can_drain(ctx)) {
        return;
    }

    ngx_http_apf_drain_t *drain =
        ngx_palloc(c->pool, sizeof(ngx_http_apf_drain_t));

    /* A backend that would keep the connection now closes it at the end. */
    if (drain == NULL || ngx_shutdown_socket(c->fd, NGX_WRITE_SHUTDOWN) == -1) {
        return;
    }

    *drain = (ngx_http_apf_drain_t) { ctx->zone, ctx->decision.ticket };

    ctx->decision.ticket = NULL;
    u->peer.connection = NULL;

    c->data = drain;
    c->log = c->pool->log = c->read->log = c->write->log = ngx_cycle->log;
    c->read->handler = ngx_http_apf_drain_handler;
    c->write->handler = ngx_http_empty_handler;

    ngx_add_timer(c->read, u->conf->read_timeout);
    ngx_post_event(c->read, &ngx_posted_events);
}
