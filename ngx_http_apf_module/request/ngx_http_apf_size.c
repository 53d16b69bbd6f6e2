/*
 * How many seats a request takes.
 */

#include "http/ngx_http_apf_evaluate.h"
#include "http/ngx_http_apf_headers.h"
#include "request/ngx_http_apf_request.h"


/* What "apf_seats" says, or 0 for "auto". */
static uint32_t
ngx_http_apf_stated_seats(ngx_http_request_t *r, ngx_http_apf_value_t *value)
{
    apf_str_t text = ngx_http_apf_value_get(r, value);
    uint32_t seats = 0;

    /* Not ngx_atoi(), to which a very large number is no number. */
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] < '0' || text.data[i] > '9') {
            return 0;
        }

        seats = ngx_min(seats * 10 + (text.data[i] - '0'), APF_MAX_SEATS);
    }

    return seats;
}


/* The first, which is all that kube-apiserver reads. */
static apf_str_t
ngx_http_apf_accept(const ngx_http_request_t *r)
{
    for (const ngx_list_part_t *part = &r->headers_in.headers.part; part;
         part = part->next)
    {
        const ngx_table_elt_t *header = part->elts;

        for (ngx_uint_t i = 0; i < part->nelts; i++) {
            if (ngx_http_apf_header_is(&header[i], APF_STR("accept"))) {
                return ngx_http_apf_from_ngx(header[i].value);
            }
        }
    }

    return APF_STR("");
}


static APF_DETOUR uint32_t
ngx_http_apf_size_kubernetes(ngx_http_apf_ctx_t *ctx, apf_request_t *request,
    uint32_t stated, apf_work_t *work)
{
    apf_work_read(work, request, ctx->zone->shared->sizes_secret);

    ctx->watch = work->watch;
    ctx->topic = work->topic;
    ctx->long_running = apf_request_is_long_running(request);

    if (stated != 0 || work->kind == APF_WORK_PLAIN || ctx->long_running) {
        return ngx_max(stated, 1);
    }

    if (work->kind == APF_WORK_LIST) {
        ctx->list = ngx_palloc(ctx->request->pool, sizeof(ngx_http_apf_list_t));
        if (ctx->list == NULL) {
            return 1;
        }

        *ctx->list = (ngx_http_apf_list_t) { .keys = work->list };

        apf_work_ask(&ctx->list->keys, ctx->flow, ctx->user,
            ngx_http_apf_accept(ctx->request));
    }

    return 0;
}


uint32_t
ngx_http_apf_size(ngx_http_apf_ctx_t *ctx, const ngx_http_apf_loc_conf_t *alcf,
    apf_request_t *request, apf_work_t *work)
{
    uint32_t stated =
        alcf->seats ? ngx_http_apf_stated_seats(ctx->request, alcf->seats) : 0;

    return ctx->zone->kubernetes
               ? ngx_http_apf_size_kubernetes(ctx, request, stated, work)
               : ngx_max(stated, 1);
}


APF_DETOUR uint32_t
ngx_http_apf_size_locked(ngx_http_apf_ctx_t *ctx, const apf_work_t *work,
    uint64_t now_ns)
{
    if (work->kind == APF_WORK_LIST) {
        ctx->list->expected_mib = apf_sizes_expect(ctx->zone->shared->sizes,
            &ctx->list->keys, now_ns);

        return apf_list_seats(ctx->schema->level, ctx->list->expected_mib);
    }

    uint32_t watchers = 0;

    for (size_t i = 0; i < APF_COUNT(work->wakes); i++) {
        watchers += ctx->zone->scheduler->watchers[work->wakes[i]];
    }

    apf_width_t width = apf_write_width(ctx->schema->level, watchers);

    ctx->linger_ms = width.linger_ms;

    return width.seats;
}
