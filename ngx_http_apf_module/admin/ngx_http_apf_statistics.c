/*
 * The metrics and the dumps.
 */

#include "admin/ngx_http_apf_admin.h"

#include "observe/apf_dump.h"
#include "observe/apf_metrics.h"


ngx_int_t
ngx_http_apf_metrics_page(ngx_http_apf_page_t *page)
{
    ngx_http_request_t *r = page->request;
    ngx_http_apf_main_conf_t *amcf =
        ngx_http_get_module_main_conf(r, ngx_http_apf_module);

    ngx_http_apf_zone_t **zones = amcf->zones.elts;
    ngx_uint_t count = amcf->zones.nelts;

    apf_snapshot_t **snapshots =
        ngx_palloc(r->pool, count * sizeof(apf_snapshot_t *));
    if (snapshots == NULL) {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    for (ngx_uint_t i = 0; i < count; i++) {
        snapshots[i] = ngx_http_apf_snapshot(r, zones[i], false);
        if (snapshots[i] == NULL) {
            return NGX_HTTP_INTERNAL_SERVER_ERROR;
        }
    }

    page->content_type = "text/plain; version=0.0.4; charset=utf-8";
    apf_metrics_write(&page->body, snapshots, count);

    return NGX_OK;
}


static ngx_int_t
ngx_http_apf_dump_page(ngx_http_apf_page_t *page, apf_dump_t dump)
{
    apf_snapshot_t *snapshot =
        ngx_http_apf_snapshot(page->request, page->zone, true);
    if (snapshot == NULL) {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    apf_dump_write(&page->body, snapshot, dump);

    return NGX_OK;
}


ngx_int_t
ngx_http_apf_levels_page(ngx_http_apf_page_t *page)
{
    return ngx_http_apf_dump_page(page, APF_DUMP_PRIORITY_LEVELS);
}


ngx_int_t
ngx_http_apf_queues_page(ngx_http_apf_page_t *page)
{
    return ngx_http_apf_dump_page(page, APF_DUMP_QUEUES);
}


/* As in Kubernetes, any value but an empty one asks for details. */
ngx_int_t
ngx_http_apf_requests_page(ngx_http_apf_page_t *page)
{
    ngx_str_t name = ngx_string("includeRequestDetails");
    ngx_str_t value = ngx_null_string;

    (void) ngx_http_arg(page->request, name.data, name.len, &value);

    return ngx_http_apf_dump_page(page,
        value.len != 0 ? APF_DUMP_REQUEST_DETAILS : APF_DUMP_REQUESTS);
}
