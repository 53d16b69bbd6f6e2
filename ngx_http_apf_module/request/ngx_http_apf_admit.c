/*
 * Classifying a request and putting it to the scheduler.
 */

#include "request/ngx_http_apf_size.h"

#include "classify/apf_identity.h"


static void
ngx_http_apf_ask(ngx_http_apf_ctx_t *ctx, const ngx_http_apf_loc_conf_t *alcf,
    apf_request_t *request)
{
    ngx_http_apf_zone_t *zone = ctx->zone;
    bool                 anonymous = ctx->user.len == 0;

    apf_work_t work;
    uint32_t   seats = ngx_http_apf_size(ctx, alcf, request, &work);

    apf_arrival_t arrival = {
        .route = &zone->routes[ctx->schema->index],
        .request = ctx,
        .flow = ctx->flow,
        .seats = seats,
        .owner = ngx_http_apf_slot(ngx_http_apf_self),
        .watch = ctx->watch,
        .dry_run = ctx->dry_run,
        .details.caller = anonymous ? ngx_http_apf_from_ngx(
                              ctx->request->connection->addr_text)
                                    : ctx->user,
        .details.method = request->method,
        .details.path = request->target.path,
        .details.anonymous = anonymous,
    };

    uint64_t now_ns = ngx_http_apf_lock(zone);

    if (seats == 0) {
        arrival.seats = ngx_http_apf_size_locked(ctx, &work, now_ns);
    }

    apf_scheduler_admit(zone->scheduler, &arrival, now_ns, &ctx->decision);
    ngx_http_apf_unlock(zone, now_ns);
}


ngx_int_t
ngx_http_apf_admit(ngx_http_apf_ctx_t *ctx, const ngx_http_apf_loc_conf_t *alcf)
{
    ngx_http_apf_description_t description;
    apf_request_t             *request = &description.core;

    if (ngx_http_apf_describe(ctx->request, alcf, &description) != NGX_OK) {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    ctx->user = apf_known_user(&request->identity);
    ctx->schema = apf_classify(ctx->zone->classifier, request);

    ngx_http_apf_find_flow(ctx, request);
    ngx_http_apf_ask(ctx, alcf, request);

    switch (ctx->decision.state) {

    case APF_TICKET_WAITING:
        return ngx_http_apf_park(ctx);

    case APF_TICKET_REFUSED:
        return ngx_http_apf_refuse(ctx);

    default:
        return NGX_DECLINED;
    }
}
