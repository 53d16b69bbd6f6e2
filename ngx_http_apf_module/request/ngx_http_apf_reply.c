/*
 * The header filter, through which every classified request's answer passes.
 */

#include "http/ngx_http_apf_headers.h"
#include "request/ngx_http_apf_request.h"


#define NGX_HTTP_APF_SCHEMA_HEADER APF_STR("X-Kubernetes-PF-FlowSchema-UID")
#define NGX_HTTP_APF_LEVEL_HEADER  APF_STR("X-Kubernetes-PF-PriorityLevel-UID")


static ngx_http_output_header_filter_pt ngx_http_next_header_filter;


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
    ngx_list_t *headers = &r->headers_out.headers;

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
