/*
 * The phase handler. It runs again after each internal redirect, and once the
 * body has been read.
 */

#include "http/ngx_http_apf_evaluate.h"
#include "http/ngx_http_apf_printable.h"
#include "request/ngx_http_apf_request.h"


/* Sets no zone where "apf" is off. */
static ngx_int_t
ngx_http_apf_choose_zone(ngx_http_request_t *r,
    const ngx_http_apf_choice_t *choice, ngx_http_apf_zone_t **zone)
{
    *zone = choice->named ? choice->named->zone : NULL;

    if (choice->variable == NULL) {
        return NGX_OK;
    }

    apf_str_t name = ngx_http_apf_value_get(r, choice->variable);

    if (name.len == 0 || apf_str_equal(name, APF_STR("off"))) {
        return NGX_OK;
    }

    ngx_http_apf_main_conf_t *amcf =
        ngx_http_get_module_main_conf(r, ngx_http_apf_module);

    *zone = ngx_http_apf_zone_find(amcf, name);

    if (*zone == NULL) {
        name = ngx_http_apf_printable(r->pool, name);

        ngx_log_error(NGX_LOG_ERR, r->connection->log, 0,
            "unknown apf zone \"%*s\"", NGX_HTTP_APF_STR_ARG(name));
        return NGX_ERROR;
    }

    return NGX_OK;
}


/* Whether an admission from before a redirect still counts. */
static bool
ngx_http_apf_is_admitted(const ngx_http_apf_ctx_t *ctx,
    const ngx_http_apf_zone_t *zone, const ngx_http_apf_loc_conf_t *alcf)
{
    if (ctx->zone != zone || ctx->dry_run != (bool) alcf->dry_run
        || ctx->decision.state == APF_TICKET_EXEMPT || ctx->streaming)
    {
        return false;
    }

    return ctx->decision.ticket != NULL
           || ctx->decision.state == APF_TICKET_REFUSED;
}


/* If it leads on to a backend after all, that is another redirect. */
static bool
ngx_http_apf_is_static_error_page(const ngx_http_request_t *r)
{
    return r->content_handler == NULL && (r->error_page || r->err_status);
}


static ngx_int_t
ngx_http_apf_decide(ngx_http_apf_ctx_t *ctx,
    const ngx_http_apf_loc_conf_t *alcf)
{
    ngx_http_apf_description_t description;
    apf_request_t *request = &description.core;
    apf_work_t work;

    if (ngx_http_apf_describe(ctx->request, alcf, &description) != NGX_OK) {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    ngx_http_apf_classify(ctx, request);

    uint32_t seats = ngx_http_apf_size(ctx, alcf, request, &work);

    return ngx_http_apf_admit(ctx, request, seats, &work);
}


APF_FAST_PATH ngx_int_t
ngx_http_apf_handler(ngx_http_request_t *r)
{
    ngx_http_apf_loc_conf_t *alcf =
        ngx_http_get_module_loc_conf(r, ngx_http_apf_module);

    ngx_http_apf_loc_conf_t *main_alcf =
        ngx_http_get_module_loc_conf(r->main, ngx_http_apf_module);

    /* A subrequest has the client's headers too. */
    if (alcf->forward_identity || main_alcf->forward_identity) {
        ngx_int_t rc = ngx_http_apf_forward_identity(r, alcf);

        if (rc != NGX_OK) {
            return rc;
        }
    }

    if (r != r->main) {
        return NGX_DECLINED;
    }

    ngx_http_apf_ctx_t *ctx = ngx_http_apf_ctx_find(r);
    ngx_http_apf_zone_t *zone;

    if (r->post_action) {
        if (ctx != NULL) {
            ngx_http_apf_abandon(ctx);
        }

        return NGX_DECLINED;
    }

    /* This is the error page of a refusal. */
    if (ctx && ctx->decision.state == APF_TICKET_REFUSED && !ctx->dry_run) {
        return NGX_DECLINED;
    }

    if (ngx_http_apf_choose_zone(r, alcf->choice, &zone) != NGX_OK) {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    bool admitted = ctx != NULL && ngx_http_apf_is_admitted(ctx, zone, alcf);

    if (admitted) {
        ngx_http_apf_unhold(ctx);

    } else if (ctx != NULL) {
        ngx_http_apf_release(ctx);
    }

    if (zone == NULL || ngx_http_apf_is_static_error_page(r)) {
        return NGX_DECLINED;
    }

    ngx_int_t rc = ngx_http_apf_read_upload(r, alcf, ctx);

    if (rc != NGX_DECLINED || admitted) {
        return rc;
    }

    uint64_t earlier_wait_ns =
        ctx ? ctx->earlier_wait_ns + ctx->decision.waited_ns : 0;

    if (ctx == NULL) {
        ctx = ngx_http_apf_ctx_create(r);
        if (ctx == NULL) {
            return NGX_HTTP_INTERNAL_SERVER_ERROR;
        }
    }

    *ctx = (ngx_http_apf_ctx_t) {
        .request = r,
        .zone = zone,
        .earlier_wait_ns = earlier_wait_ns,
        .dry_run = alcf->dry_run,
        .delayed = earlier_wait_ns != 0,
    };

    return ngx_http_apf_decide(ctx, alcf);
}
