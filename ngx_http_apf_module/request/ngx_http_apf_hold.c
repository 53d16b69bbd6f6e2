/*
 * Until when a request keeps its seats.
 *
 * That is the backend's last byte, not the client's: nginx finalizes the
 * upstream as soon as it has buffered the rest. A stream lets go sooner, but
 * only once the backend's own answer has shown that it is one.
 */

#include "http/ngx_http_apf_gateway.h"
#include "request/ngx_http_apf_request.h"


/* A watch's first events end with so much quiet, or after so long. */
#define NGX_HTTP_APF_QUIET_MS 50
#define NGX_HTTP_APF_BURST_MS 1000


struct ngx_http_apf_burst_s {
    ngx_event_t timer;
    ngx_http_apf_ctx_t *ctx;
    ngx_msec_t started_ms;
    off_t bytes; /* received when the timer was last set */
};


static bool
ngx_http_apf_is_event_stream(const ngx_http_request_t *r)
{
    static const ngx_str_t wanted = ngx_string("text/event-stream");
    const ngx_str_t *type = &r->headers_out.content_type;

    return r->method == NGX_HTTP_GET && type->len >= wanted.len
           && ngx_strncasecmp(type->data, wanted.data, wanted.len) == 0
           && (type->len == wanted.len || type->data[wanted.len] == ';'
               || type->data[wanted.len] == ' ');
}


static APF_FAST_PATH void
ngx_http_apf_upstream_done(ngx_http_request_t *r, ngx_int_t rc)
{
    ngx_http_apf_ctx_t *ctx = ngx_http_apf_ctx_find(r);

    ctx->finalize_upstream(r, rc);

    /* Events go on until the backend finds its connection closed. */
    if (r->upstream->conf->ignore_client_abort
        && !ngx_http_apf_is_event_stream(r) && !ctx->watch
        && !ctx->long_running)
    {
        ngx_http_apf_drain(ctx);
    }

    ngx_http_apf_release(ctx);
}


/* nginx counts what it buffers, as in a dry run, only at the end. */
static off_t
ngx_http_apf_received_bytes(const ngx_http_upstream_t *u)
{
    return u->state->bytes_received + (u->buffering ? u->pipe->read_length : 0);
}


static void
ngx_http_apf_burst_handler(ngx_event_t *ev)
{
    ngx_http_apf_burst_t *burst =
        APF_CONTAINER(ev, ngx_http_apf_burst_t, timer);
    ngx_http_apf_ctx_t *ctx = burst->ctx;

    off_t bytes = ngx_http_apf_received_bytes(ctx->request->upstream);
    bool quiet = bytes == burst->bytes && !ngx_http_apf_burst_is_due(ctx);

    if (quiet || ngx_current_msec - burst->started_ms >= NGX_HTTP_APF_BURST_MS)
    {
        ngx_http_apf_measure_burst(ctx, quiet);
        ngx_http_apf_release_to_stream(ctx);
        return;
    }

    burst->bytes = bytes;
    ngx_add_timer(ev, NGX_HTTP_APF_QUIET_MS);
}


static void
ngx_http_apf_hold_for_burst(ngx_http_apf_ctx_t *ctx)
{
    ngx_http_request_t *r = ctx->request;

    ctx->burst = ngx_pcalloc(r->pool, sizeof(ngx_http_apf_burst_t));

    if (ctx->burst == NULL) {
        ngx_http_apf_release_to_stream(ctx);
        return;
    }

    ctx->burst->ctx = ctx;
    ctx->burst->started_ms = ngx_current_msec;
    ctx->burst->bytes = ngx_http_apf_received_bytes(r->upstream);
    ctx->burst->timer.handler = ngx_http_apf_burst_handler;
    ctx->burst->timer.data = r->connection;
    ctx->burst->timer.log = r->connection->log;

    ngx_add_timer(&ctx->burst->timer, NGX_HTTP_APF_QUIET_MS);
}


static bool
ngx_http_apf_is_stream(const ngx_http_apf_ctx_t *ctx)
{
    const ngx_http_request_t *r = ctx->request;

    if (r->headers_out.status == NGX_HTTP_SWITCHING_PROTOCOLS) {
        return true;
    }

    return r->headers_out.status == NGX_HTTP_OK
           && (ctx->watch || ctx->long_running
               || ngx_http_apf_is_event_stream(r));
}


void
ngx_http_apf_hold(ngx_http_apf_ctx_t *ctx)
{
    ngx_http_request_t *r = ctx->request;
    ngx_http_upstream_t *u = r->upstream;

    /* A file, a cache hit or one of nginx's own answers. */
    if (u == NULL || u->cleanup == NULL) {
        ngx_http_apf_release(ctx);
        return;
    }

    ngx_http_apf_loc_conf_t *alcf =
        ngx_http_get_module_loc_conf(r, ngx_http_apf_module);

    bool at_header = alcf->hold == NGX_HTTP_APF_HOLD_HEADER;
    bool streams = ngx_http_apf_is_stream(ctx)
                   && (at_header
                       || (alcf->hold == NGX_HTTP_APF_HOLD_AUTO
                           && !ngx_http_apf_gateway_holds_process(r)));

    /* A filter that fails sends a second header. */
    ngx_http_apf_unhold(ctx);

    ctx->finalize_upstream = u->finalize_request;
    u->finalize_request = ngx_http_apf_upstream_done;

    if (!streams) {
        if (at_header) {
            ngx_http_apf_release(ctx);
        }

        return;
    }

    /* Buffers would hold events back from the client, and hide the burst. */
    if (!ctx->dry_run) {
        u->buffering = 0;
    }

    if (ctx->watch && !at_header) {
        ngx_http_apf_hold_for_burst(ctx);

    } else {
        ngx_http_apf_release_to_stream(ctx);
    }
}


void
ngx_http_apf_unhold(ngx_http_apf_ctx_t *ctx)
{
    if (ctx->finalize_upstream == NULL) {
        return;
    }

    if (ctx->burst != NULL && ctx->burst->timer.timer_set) {
        ngx_del_timer(&ctx->burst->timer);
    }

    ctx->request->upstream->finalize_request = ctx->finalize_upstream;
    ctx->finalize_upstream = NULL;
    ctx->burst = NULL;
}
