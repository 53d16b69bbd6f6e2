/*
 * The header filter, through which every classified request's answer passes.
 */

#include "request/ngx_http_apf_request.h"


#define NGX_HTTP_APF_SCHEMA_HEADER APF_STR("X-Kubernetes-PF-FlowSchema-UID")
#define NGX_HTTP_APF_LEVEL_HEADER  APF_STR("X-Kubernetes-PF-PriorityLevel-UID")


static ngx_http_output_header_filter_pt ngx_http_next_header_filter;


ngx_table_elt_t *
ngx_http_apf_add_header(ngx_list_t *headers, apf_str_t name, apf_str_t value)
{
    ngx_list_part_t *last = headers->last;

    /* There is nearly always room, and the call costs more than the header. */
    ngx_table_elt_t *header =
        last->nelts < headers->nalloc
            ? (ngx_table_elt_t *) last->elts + last->nelts++
            : ngx_list_push(headers);

    if (header != NULL) {
        *header = (ngx_table_elt_t) {
            .hash = 1,
            .key = ngx_http_apf_to_ngx(name),
            .value = ngx_http_apf_to_ngx(value),
        };
    }

    return header;
}


static bool
ngx_http_apf_header_is(const ngx_table_elt_t *header, apf_str_t name)
{
    return header->key.len == name.len
           && ngx_strncasecmp(header->key.data, (u_char *) name.data, name.len)
                  == 0;
}


static void
ngx_http_apf_hide_backend_uids(ngx_list_t *headers)
{
    for (ngx_list_part_t *part = &headers->part; part; part = part->next) {
        ngx_table_elt_t *header = part->elts;

        for (ngx_uint_t i = 0; i < part->nelts; i++) {
            if (ngx_http_apf_header_is(&header[i], NGX_HTTP_APF_SCHEMA_HEADER)
                || ngx_http_apf_header_is(&header[i],
                    NGX_HTTP_APF_LEVEL_HEADER))
            {
                header[i].hash = 0;
            }
        }
    }
}


static APF_FAST_PATH ngx_int_t
ngx_http_apf_header_filter(ngx_http_request_t *r)
{
    ngx_http_apf_ctx_t *ctx = r == r->main ? ngx_http_apf_ctx_find(r) : NULL;
    ngx_list_t         *headers = &r->headers_out.headers;

    if (ctx == NULL || ctx->schema == NULL) {
        return ngx_http_next_header_filter(r);
    }

    if (ctx->decision.ticket != NULL) {
        ngx_http_apf_hold(ctx);
    }

    ngx_http_apf_hide_backend_uids(headers);

    if (!ngx_http_apf_add_header(headers, NGX_HTTP_APF_SCHEMA_HEADER,
            ctx->schema->object.uid)
        || !ngx_http_apf_add_header(headers, NGX_HTTP_APF_LEVEL_HEADER,
            ctx->schema->level->object.uid))
    {
        return NGX_ERROR;
    }

    return ngx_http_next_header_filter(r);
}


void
ngx_http_apf_reply_init(void)
{
    ngx_http_next_header_filter = ngx_http_top_header_filter;
    ngx_http_top_header_filter = ngx_http_apf_header_filter;
}
