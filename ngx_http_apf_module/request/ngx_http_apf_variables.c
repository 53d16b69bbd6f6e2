/*
 * The $apf_* variables. Each is empty until the request has been classified.
 */

#include "http/ngx_http_apf_printable.h"
#include "request/ngx_http_apf_request.h"

#include "classify/apf_identity.h"


/* The data of the result is NULL when memory runs out. */
typedef apf_str_t (*ngx_http_apf_getter_pt)(const ngx_http_apf_ctx_t *ctx);


static apf_str_t
ngx_http_apf_status(const ngx_http_apf_ctx_t *ctx)
{
    if (ctx->decision.state == APF_TICKET_EXEMPT) {
        return APF_STR("EXEMPT");
    }

    if (ctx->decision.state == APF_TICKET_REFUSED) {
        return ctx->dry_run ? APF_STR("REJECTED_DRY_RUN") : APF_STR("REJECTED");
    }

    if (ctx->delayed) {
        return ctx->dry_run ? APF_STR("DELAYED_DRY_RUN") : APF_STR("DELAYED");
    }

    return APF_STR("PASSED");
}


static apf_str_t
ngx_http_apf_reason(const ngx_http_apf_ctx_t *ctx)
{
    return apf_reason_names[ctx->decision.reason];
}


static apf_str_t
ngx_http_apf_schema_name(const ngx_http_apf_ctx_t *ctx)
{
    return ctx->schema->object.name;
}


static apf_str_t
ngx_http_apf_level_name(const ngx_http_apf_ctx_t *ctx)
{
    return ctx->schema->level->object.name;
}


/* These two are a caller's text, and may be put in a header. */
static apf_str_t
ngx_http_apf_flow(const ngx_http_apf_ctx_t *ctx)
{
    return ngx_http_apf_printable(ctx->request->pool,
        ngx_http_apf_flow_name(ctx));
}


static apf_str_t
ngx_http_apf_user(const ngx_http_apf_ctx_t *ctx)
{
    return ctx->user.len != 0
               ? ngx_http_apf_printable(ctx->request->pool, ctx->user)
               : APF_STR(APF_ANONYMOUS);
}


/* The format takes one or two numbers of 64 bits. */
static apf_str_t
ngx_http_apf_numbers(ngx_pool_t *pool, const char *format, uint64_t first,
    uint64_t second)
{
    u_char *text = ngx_pnalloc(pool, 2 * NGX_INT64_LEN + 1);
    if (text == NULL) {
        return (apf_str_t) { 0 };
    }

    return (apf_str_t) { ngx_sprintf(text, format, first, second) - text,
        (char *) text };
}


static apf_str_t
ngx_http_apf_seats(const ngx_http_apf_ctx_t *ctx)
{
    return ngx_http_apf_numbers(ctx->request->pool, "%uL", ctx->decision.seats,
        0);
}


static apf_str_t
ngx_http_apf_wait_time(const ngx_http_apf_ctx_t *ctx)
{
    uint64_t waited_ms =
        (ctx->earlier_wait_ns + ctx->decision.waited_ns) / APF_NS_PER_MS;

    return ngx_http_apf_numbers(ctx->request->pool, "%uL.%03uL",
        waited_ms / 1000, waited_ms % 1000);
}


static const struct {
    ngx_str_t name;
    ngx_http_apf_getter_pt get;
} ngx_http_apf_variables[] = {
    { ngx_string("apf_status"), ngx_http_apf_status },
    { ngx_string("apf_reason"), ngx_http_apf_reason },
    { ngx_string("apf_flowschema"), ngx_http_apf_schema_name },
    { ngx_string("apf_priority_level"), ngx_http_apf_level_name },
    { ngx_string("apf_flow"), ngx_http_apf_flow },
    { ngx_string("apf_user"), ngx_http_apf_user },
    { ngx_string("apf_seats"), ngx_http_apf_seats },
    { ngx_string("apf_wait_time"), ngx_http_apf_wait_time },
};


static ngx_int_t
ngx_http_apf_variable(ngx_http_request_t *r, ngx_http_variable_value_t *v,
    uintptr_t index)
{
    ngx_http_apf_ctx_t *ctx = ngx_http_apf_ctx_find(r);

    if (ctx == NULL || ctx->decision.state == APF_TICKET_FREE) {
        v->not_found = 1;
        return NGX_OK;
    }

    apf_str_t text = ngx_http_apf_variables[index].get(ctx);

    if (text.data == NULL) {
        return NGX_ERROR;
    }

    v->len = text.len;
    v->data = (u_char *) text.data;
    v->valid = 1;
    v->not_found = text.len == 0;

    return NGX_OK;
}


ngx_int_t
ngx_http_apf_add_variables(ngx_conf_t *cf)
{
    for (size_t i = 0; i < APF_COUNT(ngx_http_apf_variables); i++) {
        ngx_str_t name = ngx_http_apf_variables[i].name;

        ngx_http_variable_t *variable =
            ngx_http_add_variable(cf, &name, NGX_HTTP_VAR_NOCACHEABLE);
        if (variable == NULL) {
            return NGX_ERROR;
        }

        variable->get_handler = ngx_http_apf_variable;
        variable->data = i;
    }

    return NGX_OK;
}
