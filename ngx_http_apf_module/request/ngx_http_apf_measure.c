/*
 * Measuring the reply to a list.
 *
 * nginx's own count includes chunk framing, and is of compressed bytes. So a
 * meter stands behind the upstream's input filter, for that reply alone. It
 * adds up the body and keeps its last bytes, where gzip states the full size.
 */

#include "request/ngx_http_apf_request.h"


/* Deflate cannot shrink data by more, nor gzip add more to a short text. */
#define NGX_HTTP_APF_GZIP_MAX_RATIO      1032
#define NGX_HTTP_APF_GZIP_OVERHEAD_BYTES 1024


struct ngx_http_apf_meter_s {
    ngx_http_upstream_t *upstream;
    ngx_http_apf_zone_t *zone;
    ngx_http_apf_list_t *list;

    uint64_t bytes;
    uint32_t tail; /* the last four, with the very last on top */

    bool watch;
    bool started;
    bool diverted; /* it may be some other page */
    bool encoded;
    bool gzip;
    bool json;
    bool compact;

    /* The upstream's own. Its "input_filter_ctx" is the meter instead. */
    void *filter_ctx;
    ngx_int_t (*filter_init)(void *data);
    ngx_int_t (*filter)(void *data, ssize_t bytes);
    ngx_event_pipe_input_filter_pt pipe_filter;
    void (*finalize)(ngx_http_request_t *r, ngx_int_t rc);
};


static ngx_http_output_header_filter_pt ngx_http_next_header_filter;


static void
ngx_http_apf_meter_count(ngx_http_apf_meter_t *meter, const ngx_chain_t *cl)
{
    for (/* void */; cl != NULL; cl = cl->next) {
        size_t len = cl->buf->last - cl->buf->pos;

        meter->bytes += len;

        for (size_t i = len - ngx_min(len, 4); i < len; i++) {
            meter->tail = meter->tail >> 8 | (uint32_t) cl->buf->pos[i] << 24;
        }
    }
}


static ngx_int_t
ngx_http_apf_meter_filter(void *data, ssize_t bytes)
{
    ngx_http_apf_meter_t *meter = data;
    ngx_chain_t **added = &meter->upstream->out_bufs;

    while (*added != NULL) {
        added = &(*added)->next;
    }

    ngx_int_t rc = meter->filter(meter->filter_ctx, bytes);

    ngx_http_apf_meter_count(meter, *added);

    return rc;
}


static ngx_int_t
ngx_http_apf_meter_pipe_filter(ngx_event_pipe_t *p, ngx_buf_t *buf)
{
    ngx_http_request_t *r = p->output_ctx;
    ngx_http_apf_meter_t *meter = r->upstream->input_filter_ctx;
    ngx_chain_t **added = p->in != NULL ? p->last_in : &p->in;

    ngx_int_t rc = meter->pipe_filter(p, buf);

    ngx_http_apf_meter_count(meter, *added);

    return rc;
}


/* An upstream module chooses its filters only now, by the reply's framing. */
static ngx_int_t
ngx_http_apf_meter_start(void *data)
{
    ngx_http_apf_meter_t *meter = data;
    ngx_http_upstream_t *u = meter->upstream;

    ngx_int_t rc = meter->filter_init(meter->filter_ctx);

    meter->started = true;
    meter->filter = u->input_filter;
    u->input_filter = ngx_http_apf_meter_filter;

    return rc;
}


static ngx_int_t
ngx_http_apf_meter_start_pipe(void *data)
{
    ngx_http_request_t *r = data;
    ngx_event_pipe_t *p = r->upstream->pipe;
    ngx_http_apf_meter_t *meter = r->upstream->input_filter_ctx;

    ngx_int_t rc = meter->filter_init(r);

    meter->started = true;
    meter->pipe_filter = p->input_filter;
    p->input_filter = ngx_http_apf_meter_pipe_filter;

    return rc;
}


/* Whether the last bytes can be gzip's note of the size before compression. */
static bool
ngx_http_apf_meter_has_trailer(const ngx_http_apf_meter_t *meter)
{
    uint64_t stated = meter->tail;

    return meter->gzip && !meter->watch
           && stated <= meter->bytes * NGX_HTTP_APF_GZIP_MAX_RATIO
           && meter->bytes
                  <= stated + stated / 8 + NGX_HTTP_APF_GZIP_OVERHEAD_BYTES;
}


/* A reply that ends with its connection looks complete even when it is cut. */
static bool
ngx_http_apf_meter_looks_cut(const ngx_http_apf_meter_t *meter)
{
    const ngx_http_upstream_headers_in_t *in = &meter->upstream->headers_in;

    return meter->json && !in->chunked && in->content_length_n == -1
           && meter->tail >> 24 != '}' && meter->tail >> 24 != '\n';
}


static void
ngx_http_apf_meter_report(const ngx_http_apf_meter_t *meter, bool ended)
{
    apf_reply_t reply = { .bytes = meter->bytes, .compact = meter->compact };

    if (ended && !meter->diverted) {
        reply.complete = meter->encoded ? ngx_http_apf_meter_has_trailer(meter)
                                        : !ngx_http_apf_meter_looks_cut(meter);
    }

    if (reply.complete && meter->encoded) {
        reply.bytes = meter->tail;
    }

    if (meter->started && apf_reply_is_news(&reply, meter->list->expected_mib))
    {
        uint64_t now_ns = ngx_http_apf_lock(meter->zone);

        apf_sizes_learn(meter->zone->shared->sizes, &meter->list->keys, &reply,
            now_ns);
        ngx_http_apf_unlock(meter->zone, now_ns);
    }
}


static void
ngx_http_apf_meter_finalize(ngx_http_request_t *r, ngx_int_t rc)
{
    ngx_http_apf_meter_t *meter = r->upstream->input_filter_ctx;

    meter->finalize(r, rc);

    if (!meter->watch) {
        ngx_http_apf_meter_report(meter, rc == NGX_OK);
        return;
    }

    /* All that a watch has sent in its life says nothing of its start. */
    const ngx_http_apf_ctx_t *ctx = ngx_http_apf_ctx_find(r);

    if (ctx->burst != NULL && !ctx->streaming) {
        ngx_http_apf_meter_report(meter, false);
    }
}


bool
ngx_http_apf_burst_is_due(const ngx_http_apf_ctx_t *ctx)
{
    const ngx_http_apf_list_t *list = ctx->list;

    return list != NULL && list->expected_mib > 1 && !list->keys.may_be_silent
           && list->meter != NULL && list->meter->bytes == 0;
}


void
ngx_http_apf_measure_burst(const ngx_http_apf_ctx_t *ctx, bool paused)
{
    const ngx_http_apf_meter_t *meter = ctx->list ? ctx->list->meter : NULL;

    /* The quiet may be that of a late backend, or of a client that stalls. */
    if (meter != NULL && meter->bytes != 0) {
        ngx_http_apf_meter_report(meter,
            paused && meter->upstream->busy_bufs == NULL
                && !ctx->request->connection->buffered);
    }
}


/*
 * By an earlier upstream, after which nginx leaves a gap in the states, or to
 * an error's page. "error_page 418 = @name" only routes, and sets no status.
 */
static bool
ngx_http_apf_was_diverted(const ngx_http_request_t *r)
{
    const ngx_http_upstream_state_t *states = r->upstream_states->elts;

    for (ngx_uint_t i = 0; i < r->upstream_states->nelts; i++) {
        if (states[i].peer == NULL) {
            return true;
        }
    }

    return r->err_status != 0;
}


static bool
ngx_http_apf_is_measurable(const ngx_http_request_t *r)
{
    const ngx_http_upstream_t *u = r->upstream;

    return u != NULL && u->cleanup != NULL && r->method == NGX_HTTP_GET
           && u->headers_in.status_n == NGX_HTTP_OK
#if (NGX_HTTP_CACHE)
           && !r->cached
#endif
           && u->input_filter != NULL && u->input_filter_init != NULL
           && u->input_filter_init != ngx_http_apf_meter_start
           && u->input_filter_init != ngx_http_apf_meter_start_pipe
           && (!u->buffering || u->pipe->input_ctx == r);
}


static ngx_http_apf_meter_t *
ngx_http_apf_meter_create(const ngx_http_apf_ctx_t *ctx)
{
    ngx_http_request_t *r = ctx->request;
    ngx_http_upstream_t *u = r->upstream;
    const ngx_table_elt_t *encoding = r->headers_out.content_encoding;
    apf_str_t type = ngx_http_apf_from_ngx(r->headers_out.content_type);

    ngx_http_apf_meter_t *meter =
        ngx_palloc(r->pool, sizeof(ngx_http_apf_meter_t));
    if (meter == NULL) {
        return NULL;
    }

    *meter = (ngx_http_apf_meter_t) {
        .upstream = u,
        .zone = ctx->zone,
        .list = ctx->list,
        .watch = ctx->watch,
        .diverted = ngx_http_apf_was_diverted(r),
        .encoded = encoding != NULL,
        .gzip = encoding != NULL
                && apf_str_equal(ngx_http_apf_from_ngx(encoding->value),
                    APF_STR("gzip")),
        .json = apf_str_starts_with(type, APF_STR("application/json")),
        .compact = apf_str_starts_with(type, APF_STR("application/vnd."))
                   || apf_str_starts_with(type, APF_STR("application/cbor")),
        .filter_ctx = u->input_filter_ctx,
        .filter_init = u->input_filter_init,
        .finalize = u->finalize_request,
    };

    u->input_filter_ctx = meter;
    u->input_filter_init = ngx_http_apf_meter_start;
    u->finalize_request = ngx_http_apf_meter_finalize;

    return meter;
}


static ngx_int_t
ngx_http_apf_measure_filter(ngx_http_request_t *r)
{
    ngx_http_apf_ctx_t *ctx = r == r->main ? ngx_http_apf_ctx_find(r) : NULL;

    if (ctx == NULL || ctx->list == NULL || !ngx_http_apf_is_measurable(r)) {
        return ngx_http_next_header_filter(r);
    }

    ngx_http_apf_meter_t *meter = ngx_http_apf_meter_create(ctx);

    ctx->list->meter = meter;

    ngx_int_t rc = ngx_http_next_header_filter(r);

    /* Only now is it settled whether the reply is buffered. */
    if (meter != NULL && meter->upstream->buffering) {
        meter->upstream->input_filter_init = ngx_http_apf_meter_start_pipe;
    }

    return rc;
}


/* Ahead of all other filters, to see the header as the backend sent it. */
void
ngx_http_apf_measure_init(void)
{
    if (ngx_http_next_header_filter == NULL) {
        ngx_http_next_header_filter = ngx_http_top_header_filter;
        ngx_http_top_header_filter = ngx_http_apf_measure_filter;
    }
}
