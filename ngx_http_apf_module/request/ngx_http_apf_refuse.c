/*
 * Answering a request that was refused.
 */

#include "request/ngx_http_apf_request.h"


#define NGX_HTTP_APF_MESSAGE                                                   \
    "Request flow control rate limited due to priority level limit"

#define NGX_HTTP_APF_GRPC "application/grpc"


static const char *const ngx_http_apf_logged_reasons[APF_REASON_COUNT] = {
    [APF_REASON_QUEUE_FULL] = "queue full",
    [APF_REASON_CONCURRENCY_LIMIT] = "concurrency limit",
    [APF_REASON_TIME_OUT] = "timed out",
};


/* Its data is NULL when memory runs out. */
static apf_str_t
ngx_http_apf_decimal(ngx_pool_t *pool, uint32_t number)
{
    char *text = ngx_pnalloc(pool, NGX_INT32_LEN);
    if (text == NULL) {
        return (apf_str_t) { 0 };
    }

    char *first = text + NGX_INT32_LEN;

    do {
        *--first = (char) ('0' + number % 10);
    } while (number /= 10);

    return (apf_str_t) { text + NGX_INT32_LEN - first, first };
}


/* Joined and not formatted, since a flood pays for this with every request. */
static ngx_int_t
ngx_http_apf_send_status(ngx_http_request_t *r, ngx_uint_t status,
    apf_reason_t reason, apf_str_t retry_after_s)
{
    static ngx_str_t type = ngx_string("application/json");

    apf_str_t code = ngx_http_apf_decimal(r->pool, status);

    const apf_str_t parts[] = {
        APF_STR_INIT("{\"kind\":\"Status\",\"apiVersion\":\"v1\","
                     "\"metadata\":{},\"status\":\"Failure\","
                     "\"message\":\"" NGX_HTTP_APF_MESSAGE "\","
                     "\"reason\":\"TooManyRequests\","
                     "\"details\":{\"causes\":[{\"reason\":\""),
        apf_reason_names[reason],
        APF_STR_INIT("\"}],\"retryAfterSeconds\":"),
        retry_after_s,
        APF_STR_INIT("},\"code\":"),
        code,
        APF_STR_INIT("}\n"),
    };

    ngx_http_complex_value_t body = { .lengths = NULL };

    for (size_t i = 0; i < APF_COUNT(parts); i++) {
        body.value.len += parts[i].len;
    }

    u_char *p = ngx_pnalloc(r->pool, body.value.len);

    if (p == NULL || code.data == NULL) {
        return NGX_ERROR;
    }

    body.value.data = p;

    for (size_t i = 0; i < APF_COUNT(parts); i++) {
        p = ngx_cpymem(p, parts[i].data, parts[i].len);
    }

    return ngx_http_send_response(r, status, &type, &body);
}


/* A gRPC client would take status 429 for UNAVAILABLE and drop the rest. */
static ngx_int_t
ngx_http_apf_send_grpc(ngx_http_request_t *r, uint32_t retry_after_s)
{
    ngx_list_t *headers = &r->headers_out.headers;
    apf_str_t pushback_ms = ngx_http_apf_decimal(r->pool, retry_after_s * 1000);

    if (pushback_ms.data == NULL
        || !ngx_http_apf_add_header(headers, APF_STR("grpc-status"),
            APF_STR("8"))
        || !ngx_http_apf_add_header(headers, APF_STR("grpc-message"),
            APF_STR(NGX_HTTP_APF_MESSAGE))
        || !ngx_http_apf_add_header(headers, APF_STR("grpc-retry-pushback-ms"),
            pushback_ms))
    {
        return NGX_ERROR;
    }

    /* gRPC-Web expects its own type back. */
    ngx_str_t                type = r->headers_in.content_type->value;
    ngx_http_complex_value_t empty = { .value = ngx_string("") };

    r->header_only = 1;

    return ngx_http_send_response(r, NGX_HTTP_OK, &type, &empty);
}


/* The whole type is checked, because the answer repeats it. */
static bool
ngx_http_apf_is_grpc(const ngx_http_request_t *r)
{
    const ngx_table_elt_t *header = r->headers_in.content_type;

    if (header == NULL
        || !apf_str_starts_with(ngx_http_apf_from_ngx(header->value),
            APF_STR(NGX_HTTP_APF_GRPC)))
    {
        return false;
    }

    for (size_t i = sizeof(NGX_HTTP_APF_GRPC) - 1; i < header->value.len; i++) {
        u_char c = header->value.data[i];

        if (!isalnum(c) && strchr("+-;= ", c) == NULL) {
            return false;
        }
    }

    return true;
}


static bool
ngx_http_apf_has_error_page(ngx_http_request_t *r, ngx_uint_t status)
{
    ngx_http_core_loc_conf_t *clcf =
        ngx_http_get_module_loc_conf(r, ngx_http_core_module);

    if (clcf->error_pages == NULL || r->error_page || r->uri_changes == 0) {
        return false;
    }

    ngx_http_err_page_t *pages = clcf->error_pages->elts;

    for (ngx_uint_t i = 0; i < clcf->error_pages->nelts; i++) {
        if (pages[i].status == (ngx_int_t) status) {
            return true;
        }
    }

    return false;
}


/* Returns the code with which to finalize the request. */
static ngx_int_t
ngx_http_apf_answer(ngx_http_request_t *r, ngx_uint_t status,
    const apf_decision_t *decision)
{
    apf_str_t retry_after_s =
        ngx_http_apf_decimal(r->pool, decision->retry_after_s);

    if (retry_after_s.data == NULL
        || !ngx_http_apf_add_header(&r->headers_out.headers,
            APF_STR("Retry-After"), retry_after_s))
    {
        return NGX_ERROR;
    }

    /* Or discarding the body would first ask for it with "100 Continue". */
    r->expect_tested = 1;

    /* An "error_page" that led here would impose its own status. */
    r->err_status = 0;

    if (ngx_http_apf_is_grpc(r)) {
        return ngx_http_apf_send_grpc(r, decision->retry_after_s);
    }

    if (status == NGX_HTTP_CLOSE || ngx_http_apf_has_error_page(r, status)) {
        return (ngx_int_t) status;
    }

    return ngx_http_apf_send_status(r, status, decision->reason, retry_after_s);
}


APF_DETOUR ngx_int_t
ngx_http_apf_refuse(ngx_http_apf_ctx_t *ctx)
{
    ngx_http_request_t      *r = ctx->request;
    ngx_http_apf_loc_conf_t *alcf =
        ngx_http_get_module_loc_conf(r, ngx_http_apf_module);

    ngx_log_error(alcf->log_level, r->connection->log, 0,
        "apf rejected request%s: %s, level \"%*s\", schema \"%*s\"",
        ctx->dry_run ? ", dry run" : "",
        ngx_http_apf_logged_reasons[ctx->decision.reason],
        NGX_HTTP_APF_STR_ARG(ctx->schema->level->object.name),
        NGX_HTTP_APF_STR_ARG(ctx->schema->object.name));

    if (ctx->dry_run) {
        return NGX_DECLINED;
    }

    ngx_http_finalize_request(r,
        ngx_http_apf_answer(r, alcf->status, &ctx->decision));

    return NGX_DONE;
}
