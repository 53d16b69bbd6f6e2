/*
 * A request's context. It is the data of a cleanup of the request's pool, which
 * outlasts internal redirects and gives the ticket back if nothing else has.
 */

#include "request/ngx_http_apf_request.h"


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
