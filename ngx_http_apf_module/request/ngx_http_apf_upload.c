/*
 * Reading a body before its request queues. Otherwise a slow upload would hold
 * a seat while the backend sat idle, and hide its client's departure.
 */

#include "http/ngx_http_apf_gateway.h"
#include "http/ngx_http_apf_headers.h"
#include "request/ngx_http_apf_request.h"


static void
ngx_http_apf_upload_done(ngx_http_request_t *r)
{
    r->write_event_handler = ngx_http_core_run_phases;
    ngx_http_core_run_phases(r);
}


/* DAV stores a body by renaming its file, and fails if there is none. */
static void
ngx_http_apf_prepare_for_dav(ngx_http_request_t *r)
{
    r->request_body_in_file_only = 1;
    r->request_body_in_persistent_file = 1;
    r->request_body_in_clean_file = 1;
    r->request_body_file_group_access = 1;
    r->request_body_file_log_level = 0;
}


ngx_int_t
ngx_http_apf_read_upload(ngx_http_request_t *r,
    const ngx_http_apf_loc_conf_t *alcf, ngx_http_apf_ctx_t *ctx)
{
    if (!ngx_http_apf_has_body(r) || r->request_body != NULL || r->discard_body
        || alcf->request_buffering == NGX_HTTP_APF_BUFFERING_OFF
        || (alcf->request_buffering == NGX_HTTP_APF_BUFFERING_AUTO
            && !ngx_http_apf_gateway_buffers_body(r)))
    {
        return NGX_DECLINED;
    }

    if (r->method == NGX_HTTP_PUT && r->content_handler == NULL) {
        ngx_http_apf_prepare_for_dav(r);
    }

    ngx_int_t rc =
        ngx_http_read_client_request_body(r, ngx_http_apf_upload_done);

    if (rc >= NGX_HTTP_SPECIAL_RESPONSE) {
        return rc;
    }

    /* Seats from before a redirect are kept only if the body was all here. */
    if (rc == NGX_AGAIN && ctx != NULL) {
        ngx_http_apf_release(ctx);
    }

    ngx_http_finalize_request(r, NGX_DONE);

    return NGX_DONE;
}
