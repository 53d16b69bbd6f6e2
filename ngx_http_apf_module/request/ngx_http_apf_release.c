/*
 * Giving a ticket back, exactly once however the request ends.
 */

#include "request/ngx_http_apf_size.h"


static void
ngx_http_apf_cleanup(void *data)
{
    ngx_http_apf_ctx_t *ctx = data;

    /* Most requests have let go of everything by now. */
    if (ctx->decision.ticket || ctx->wait || ctx->finalize_upstream) {
        ngx_http_apf_release(ctx);
    }
}


ngx_http_apf_ctx_t *
ngx_http_apf_ctx_create(ngx_http_request_t *r)
{
    /* As ngx_pool_cleanup_add() does, in one allocation instead of two. */
    struct {
        ngx_pool_cleanup_t cleanup;
        ngx_http_apf_ctx_t ctx;
    } *both = ngx_palloc(r->pool, sizeof(*both));

    if (both == NULL) {
        return NULL;
    }

    both->cleanup.handler = ngx_http_apf_cleanup;
    both->cleanup.data = &both->ctx;
    both->cleanup.next = r->pool->cleanup;
    r->pool->cleanup = &both->cleanup;

    ngx_http_set_ctx(r, &both->ctx, ngx_http_apf_module);

    return &both->ctx;
}


ngx_http_apf_ctx_t *
ngx_http_apf_ctx_find(ngx_http_request_t *r)
{
    ngx_http_apf_ctx_t *ctx =
        ngx_http_get_module_ctx(r->main, ngx_http_apf_module);

    if (ctx != NULL) {
        return ctx;
    }

    /* A redirect wipes the contexts of all modules. */
    for (ngx_pool_cleanup_t *c = r->pool->cleanup; c != NULL; c = c->next) {
        if (c->handler == ngx_http_apf_cleanup) {
            ngx_http_set_ctx(r->main, c->data, ngx_http_apf_module);
            return c->data;
        }
    }

    return NULL;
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

    uint64_t now_ns = ngx_http_apf_lock(ctx->zone);

    apf_scheduler_release(ctx->zone->scheduler, ticket,
        ctx->request->connection->error, now_ns);
    ngx_http_apf_unlock(ctx->zone, now_ns);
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
