/*
 * What all pages have in common: reading a zone, and sending the result.
 */

#include "admin/ngx_http_apf_admin.h"
#include "http/ngx_http_apf_headers.h"


/* Zeroed memory that is passed to the handler when the request ends. */
static void *
ngx_http_apf_alloc_cleaned(ngx_http_request_t *r, size_t bytes,
    ngx_pool_cleanup_pt handler)
{
    ngx_pool_cleanup_t *cleanup = ngx_pool_cleanup_add(r->pool, bytes);
    if (cleanup == NULL) {
        return NULL;
    }

    ngx_memzero(cleanup->data, bytes);
    cleanup->handler = handler;

    return cleanup->data;
}


static void
ngx_http_apf_snapshot_cleanup(void *snapshot)
{
    apf_snapshot_free(snapshot);
}


apf_snapshot_t *
ngx_http_apf_snapshot(ngx_http_request_t *r, ngx_http_apf_zone_t *zone,
    bool with_requests)
{
    struct timespec utc;

    apf_snapshot_t *snapshot = ngx_http_apf_alloc_cleaned(r,
        sizeof(apf_snapshot_t), ngx_http_apf_snapshot_cleanup);
    if (snapshot == NULL) {
        return NULL;
    }

    (void) clock_gettime(CLOCK_REALTIME, &utc);

    snapshot->zone_name = ngx_http_apf_from_ngx(zone->name);
    snapshot->zone_bytes = zone->bytes;
    snapshot->policy = &zone->policy;
    snapshot->with_requests = with_requests;
    snapshot->unix_ns =
        (uint64_t) utc.tv_sec * APF_NS_PER_S + (uint64_t) utc.tv_nsec;

    while (apf_snapshot_prepare(snapshot)) {
        uint64_t now_ns = ngx_http_apf_lock(zone);

        if (snapshot->stage == APF_COPY_TOTALS) {
            snapshot->lease = zone->shared->membership.lease;
        }

        apf_snapshot_copy_locked(snapshot, zone->scheduler, now_ns);
        ngx_http_apf_unlock(zone, now_ns);
    }

    return snapshot->failed ? NULL : snapshot;
}


ngx_int_t
ngx_http_apf_page_header(ngx_http_apf_page_t *page, const char *name,
    apf_str_t value)
{
    ngx_list_t *headers = &page->request->headers_out.headers;

    return ngx_http_apf_add_header(headers, apf_str(name), value) ? NGX_OK
                                                                  : NGX_ERROR;
}


static ngx_int_t
ngx_http_apf_page_send(ngx_http_apf_page_t *page)
{
    ngx_str_t type = ngx_http_apf_to_ngx(apf_str(page->content_type));

    ngx_http_complex_value_t body = {
        .value = ngx_http_apf_to_ngx(apf_written(&page->body)),
    };

    if (page->body.failed) {
        ngx_log_error(NGX_LOG_ERR, page->request->connection->log, 0,
            "apf has no memory left for this page");
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    /* Pages hold callers' text, which no browser may take for anything else. */
    if (ngx_http_apf_page_header(page, "X-Content-Type-Options",
            APF_STR("nosniff"))
            != NGX_OK
        || ngx_http_apf_page_header(page, "Cache-Control", APF_STR("no-store"))
               != NGX_OK)
    {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    ngx_http_headers_out_t *headers = &page->request->headers_out;

    /* "gzip_types" compares the type without its parameters. */
    headers->content_type = type;
    headers->content_type_len = strcspn(page->content_type, ";");
    headers->content_type_lowcase = NULL;

    return ngx_http_send_response(page->request, page->status, NULL, &body);
}


static void
ngx_http_apf_page_cleanup(void *data)
{
    ngx_http_apf_page_t *page = data;

    apf_writer_free(&page->body);
}


ngx_int_t
ngx_http_apf_page_handler(ngx_http_request_t *r)
{
    ngx_http_apf_loc_conf_t *alcf =
        ngx_http_get_module_loc_conf(r, ngx_http_apf_module);

    ngx_http_apf_page_t *page = ngx_http_apf_alloc_cleaned(r,
        sizeof(ngx_http_apf_page_t), ngx_http_apf_page_cleanup);
    if (page == NULL) {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    page->request = r;
    page->status = NGX_HTTP_OK;
    page->content_type = NGX_HTTP_APF_TEXT;

    if (!(r->method & (NGX_HTTP_GET | NGX_HTTP_HEAD))) {
        return ngx_http_apf_page_header(page, "Allow", APF_STR("GET, HEAD"))
                       == NGX_OK
                   ? NGX_HTTP_NOT_ALLOWED
                   : NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    ngx_int_t rc = alcf->mount->write(page);

    return rc == NGX_OK ? ngx_http_apf_page_send(page) : rc;
}
