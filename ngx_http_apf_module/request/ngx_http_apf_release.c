/*
 * Giving a ticket back, exactly once however the request ends.
 */

#include "request/ngx_http_apf_request.h"


void
ngx_http_apf_release_ticket(ngx_http_apf_zone_t *zone, apf_ticket_t *ticket,
    bool abandoned)
{
    uint64_t now_ns = ngx_http_apf_lock(zone);

    apf_scheduler_release(zone->scheduler, ticket, abandoned, now_ns);
    ngx_http_apf_unlock(zone, now_ns);
}


void
ngx_http_apf_release(ngx_http_apf_ctx_t *ctx)
{
    apf_ticket_t *ticket = ctx->decision.ticket;

    ngx_http_apf_unhold(ctx);
    ngx_http_apf_unpark(ctx);

    if (ticket == NULL) {
        return;
    }

    ctx->decision.ticket = NULL;

    if (ctx->linger_ms != 0 && ngx_http_apf_linger(ctx, ticket)) {
        return;
    }

    ngx_http_apf_release_ticket(ctx->zone, ticket,
        ctx->request->connection->error);
}


APF_DETOUR void
ngx_http_apf_release_to_stream(ngx_http_apf_ctx_t *ctx)
{
    ngx_http_apf_unpark(ctx);

    /* A dry run may have been refused meanwhile. */
    if (ctx->decision.ticket == NULL) {
        return;
    }

    uint64_t now_ns = ngx_http_apf_lock(ctx->zone);

    ctx->streaming = true;
    ctx->decision.ticket = apf_scheduler_stream(ctx->zone->scheduler,
        ctx->decision.ticket, ctx->topic, now_ns);
    ngx_http_apf_unlock(ctx->zone, now_ns);
}
