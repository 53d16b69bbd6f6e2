/*
 * Putting a request to the scheduler, which says run, wait or refuse.
 */

#include "request/ngx_http_apf_request.h"


ngx_int_t
ngx_http_apf_admit(ngx_http_apf_ctx_t *ctx, const apf_request_t *request,
    uint32_t seats, const apf_work_t *work)
{
    ngx_http_apf_zone_t *zone = ctx->zone;
    bool anonymous = ctx->user.len == 0;
    ngx_str_t *address = &ctx->request->connection->addr_text;

    apf_arrival_t arrival = {
        .route = &zone->routes[ctx->schema->index],
        .request = ctx,
        .flow = ctx->flow,
        .seats = seats,
        .owner = ngx_http_apf_slot(ngx_http_apf_self),
        .watch = ctx->watch,
        .dry_run = ctx->dry_run,
        .details.caller =
            anonymous ? ngx_http_apf_from_ngx(*address) : ctx->user,
        .details.method = request->method,
        .details.path = request->target.path,
        .details.anonymous = anonymous,
    };

    uint64_t now_ns = ngx_http_apf_lock(zone);

    if (seats == 0) {
        arrival.seats = ngx_http_apf_size_locked(ctx, work, now_ns);
    }

    apf_scheduler_admit(zone->scheduler, &arrival, now_ns, &ctx->decision);
    ngx_http_apf_unlock(zone, now_ns);

    switch (ctx->decision.state) {

    case APF_TICKET_WAITING:
        return ngx_http_apf_park(ctx);

    case APF_TICKET_REFUSED:
        return ngx_http_apf_refuse(ctx);

    default:
        return NGX_DECLINED;
    }
}
