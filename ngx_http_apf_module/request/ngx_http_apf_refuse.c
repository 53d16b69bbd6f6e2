/*
 * Answering a request that was refused.
 */

#include "http/ngx_http_apf_headers.h"
#include "request/ngx_http_apf_request.h"


#define NGX_HTTP_APF_MESSAGE                                                   \
    "Request flow control rate limited due to priority level limit"

#define NGX_HTTP_APF_GRPC "application/grpc"

#define NGX_HTTP_APF_ANSWER_BYTES 512


/* A flood gets the same few answers, so a worker renders each only once. */
typedef struct ngx_http_apf_answer_s ngx_http_apf_answer_t;

struct ngx_http_apf_answer_s {
    ngx_http_apf_answer_t *next;
    ngx_uint_t status;
    uint32_t retry_after_s;

    apf_str_t retry_after;
    apf_str_t pushback_ms;
    apf_str_t body;
    apf_str_t body_len;

    u_char text[NGX_HTTP_APF_ANSWER_BYTES]; /* of those four */
};


static ngx_http_apf_answer_t *ngx_http_apf_answers[APF_REASON_COUNT];

static const apf_str_t ngx_http_apf_logged_reasons[APF_REASON_COUNT] = {
    [APF_REASON_QUEUE_FULL] = APF_STR_INIT("queue full"),
    [APF_REASON_CONCURRENCY_LIMIT] = APF_STR_INIT("concurrency limit"),
    [APF_REASON_TIME_OUT] = APF_STR_INIT("timed out"),
};


/* Writes the next piece of an answer's text, and moves *p past it. */
static apf_str_t
ngx_http_apf_print(ngx_http_apf_answer_t *answer, u_char **p,
    const char *format, ...)
{
    u_char *first = *p;
    va_list args;

    va_start(args, format);
    *p =
        ngx_vslprintf(first, answer->text + sizeof(answer->text), format, args);
    va_end(args);

    return (apf_str_t) { *p - first, (char *) first };
}


static APF_DETOUR ngx_http_apf_answer_t *
ngx_http_apf_render(ngx_uint_t status, apf_reason_t reason, uint32_t seconds)
{
    ngx_http_apf_answer_t *answer =
        ngx_palloc(ngx_cycle->pool, sizeof(*answer));
    if (answer == NULL) {
        return NULL;
    }

    u_char *p = answer->text;

    answer->status = status;
    answer->retry_after_s = seconds;
    answer->retry_after = ngx_http_apf_print(answer, &p, "%uD", seconds);
    answer->pushback_ms = ngx_http_apf_print(answer, &p, "%uD", seconds * 1000);
    answer->body = ngx_http_apf_print(answer, &p,
        "{\"kind\":\"Status\",\"apiVersion\":\"v1\",\"metadata\":{},"
        "\"status\":\"Failure\",\"message\":\"" NGX_HTTP_APF_MESSAGE "\","
        "\"reason\":\"TooManyRequests\",\"details\":{"
        "\"causes\":[{\"reason\":\"%*s\"}],\"retryAfterSeconds\":%uD},"
        "\"code\":%ui}\n",
        NGX_HTTP_APF_STR_ARG(apf_reason_names[reason]), seconds, status);
    answer->body_len = ngx_http_apf_print(answer, &p, "%uz", answer->body.len);

    answer->next = ngx_http_apf_answers[reason];
    ngx_http_apf_answers[reason] = answer;

    return answer;
}


/* NULL when memory runs out. */
static const ngx_http_apf_answer_t *
ngx_http_apf_find_answer(ngx_uint_t status, const apf_decision_t *decision)
{
    for (ngx_http_apf_answer_t *answer = ngx_http_apf_answers[decision->reason];
         answer != NULL; answer = answer->next)
    {
        if (answer->retry_after_s == decision->retry_after_s
            && answer->status == status)
        {
            return answer;
        }
    }

    return ngx_http_apf_render(status, decision->reason,
        decision->retry_after_s);
}


/* As ngx_http_send_response(), which would format the length each time. */
static ngx_int_t
ngx_http_apf_send_status(ngx_http_request_t *r,
    const ngx_http_apf_answer_t *answer)
{
    ngx_http_headers_out_t *out = &r->headers_out;
    ngx_int_t rc = ngx_http_discard_request_body(r);

    if (rc != NGX_OK) {
        return rc;
    }

    ngx_http_clear_content_length(r);
    ngx_str_set(&out->content_type, "application/json");

    out->status = answer->status;
    out->content_type_len = out->content_type.len;
    out->content_length_n = (off_t) answer->body.len;
    out->content_length = ngx_http_apf_add_header(&out->headers,
        APF_STR("Content-Length"), answer->body_len);

    ngx_buf_t *b = ngx_alloc_buf(r->pool);

    if (b == NULL || out->content_length == NULL) {
        return NGX_ERROR;
    }

    *b = (ngx_buf_t) {
        .pos = (u_char *) answer->body.data,
        .last = (u_char *) answer->body.data + answer->body.len,
        .memory = 1,
        .last_buf = 1,
        .last_in_chain = 1,
    };

    rc = ngx_http_send_header(r);

    if (rc == NGX_ERROR || rc > NGX_OK || r->header_only) {
        return rc;
    }

    return ngx_http_output_filter(r, &(ngx_chain_t) { .buf = b });
}


/* A gRPC client would take status 429 for UNAVAILABLE and drop the rest. */
static ngx_int_t
ngx_http_apf_send_grpc(ngx_http_request_t *r,
    const ngx_http_apf_answer_t *answer)
{
    ngx_list_t *headers = &r->headers_out.headers;

    if (!ngx_http_apf_add_header(headers, APF_STR("grpc-status"), APF_STR("8"))
        || !ngx_http_apf_add_header(headers, APF_STR("grpc-message"),
            APF_STR(NGX_HTTP_APF_MESSAGE))
        || !ngx_http_apf_add_header(headers, APF_STR("grpc-retry-pushback-ms"),
            answer->pushback_ms))
    {
        return NGX_ERROR;
    }

    /* gRPC-Web expects its own type back. */
    ngx_str_t type = r->headers_in.content_type->value;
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
    const ngx_http_apf_answer_t *answer =
        ngx_http_apf_find_answer(status, decision);

    if (answer == NULL
        || !ngx_http_apf_add_header(&r->headers_out.headers,
            APF_STR("Retry-After"), answer->retry_after))
    {
        return NGX_ERROR;
    }

    /* Or discarding the body would first ask for it with "100 Continue". */
    r->expect_tested = 1;

    /* An "error_page" that led here would impose its own status. */
    r->err_status = 0;

    if (ngx_http_apf_is_grpc(r)) {
        return ngx_http_apf_send_grpc(r, answer);
    }

    if (status == NGX_HTTP_CLOSE || ngx_http_apf_has_error_page(r, status)) {
        return (ngx_int_t) status;
    }

    return ngx_http_apf_send_status(r, answer);
}


/* Joined, since nginx takes ten instructions for each byte of a format. */
static APF_DETOUR void
ngx_http_apf_log_refusal(const ngx_http_apf_ctx_t *ctx, ngx_uint_t log_level)
{
    const apf_str_t parts[] = {
        APF_STR("apf rejected request"),
        ctx->dry_run ? APF_STR(", dry run: ") : APF_STR(": "),
        ngx_http_apf_logged_reasons[ctx->decision.reason],
        APF_STR(", level \""),
        ctx->schema->level->object.name,
        APF_STR("\", schema \""),
        ctx->schema->object.name,
        APF_STR("\""),
    };

    u_char line[NGX_MAX_ERROR_STR];
    size_t len = 0;

#pragma GCC unroll 8
    for (size_t i = 0; i < APF_COUNT(parts); i++) {
        if (parts[i].len <= sizeof(line) - len) {
            ngx_memcpy(line + len, parts[i].data, parts[i].len);
            len += parts[i].len;
        }
    }

    ngx_log_error(log_level, ctx->request->connection->log, 0, "%*s", len,
        line);
}


APF_DETOUR APF_FAST_PATH ngx_int_t
ngx_http_apf_refuse(ngx_http_apf_ctx_t *ctx)
{
    ngx_http_request_t *r = ctx->request;
    ngx_http_apf_loc_conf_t *alcf =
        ngx_http_get_module_loc_conf(r, ngx_http_apf_module);

    if (r->connection->log->log_level >= alcf->log_level) {
        ngx_http_apf_log_refusal(ctx, alcf->log_level);
    }

    if (ctx->dry_run) {
        return NGX_DECLINED;
    }

    ngx_http_finalize_request(r,
        ngx_http_apf_answer(r, alcf->status, &ctx->decision));

    return NGX_DONE;
}
