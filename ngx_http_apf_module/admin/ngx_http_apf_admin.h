/*
 * What operators read: "apf_metrics" and the pages of "apf_admin".
 *
 * A page is a function that writes a body. It is listed in the table of
 * ngx_http_apf_routes.c, and sees only GET and HEAD.
 */

#ifndef NGX_HTTP_APF_ADMIN_H
#define NGX_HTTP_APF_ADMIN_H

#include "zone/ngx_http_apf_zone.h"

#include "base/apf_writer.h"
#include "observe/apf_snapshot.h"


#define NGX_HTTP_APF_TEXT "text/plain; charset=utf-8"
#define NGX_HTTP_APF_HTML "text/html; charset=utf-8"
#define NGX_HTTP_APF_JSON "application/json"


typedef struct {
    ngx_http_request_t *request;
    ngx_http_apf_zone_t *zone;
    apf_str_t rest; /* below a subtree's path, without a first "/" */

    apf_writer_t body;
    ngx_uint_t status;        /* 200 unless the page changes it */
    const char *content_type; /* likewise NGX_HTTP_APF_TEXT */
} ngx_http_apf_page_t;


/*
 * Returns NGX_OK to send the body, or a status for nginx to answer with. The
 * body of a redirect is its location.
 */
typedef ngx_int_t (*ngx_http_apf_page_pt)(ngx_http_apf_page_t *page);


/* A location with "apf_metrics" or "apf_admin". */
struct ngx_http_apf_mount_s {
    ngx_http_apf_page_pt write;
    apf_str_t prefix;               /* without a last "/" */
    ngx_http_apf_reference_t *only; /* NULL: every zone */
    time_t loaded_at;
};


/* ngx_http_apf_mount.c */

char *ngx_http_apf_set_metrics(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
char *ngx_http_apf_set_admin(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);

/* Keeps a mount's location out of the zone that it inherits. */
void ngx_http_apf_merge_mount(ngx_conf_t *cf, ngx_http_apf_loc_conf_t *prev,
    ngx_http_apf_loc_conf_t *conf);


/* ngx_http_apf_page.c */

ngx_int_t ngx_http_apf_page_handler(ngx_http_request_t *r);

/* Adds a header to the response. The text must outlive the request. */
ngx_int_t ngx_http_apf_page_header(ngx_http_apf_page_t *page, const char *name,
    apf_str_t value);

/* Lives as long as the request. NULL when memory runs out. */
apf_snapshot_t *ngx_http_apf_snapshot(ngx_http_request_t *r,
    ngx_http_apf_zone_t *zone, bool with_requests);


/* ngx_http_apf_routes.c */

ngx_int_t ngx_http_apf_admin_page(ngx_http_apf_page_t *page);

/* The path's last segment if that is a page that needs no other, or empty. */
apf_str_t ngx_http_apf_lone_page(apf_str_t path);


/* ngx_http_apf_live.c, ngx_http_apf_status.c */

/* With no zone, these show every zone. NGX_DECLINED: the path is not theirs. */
ngx_int_t ngx_http_apf_live_page(ngx_http_apf_page_t *page, apf_str_t path);
ngx_int_t ngx_http_apf_status_page(ngx_http_apf_page_t *page);


/* ngx_http_apf_explain.c */

ngx_int_t ngx_http_apf_explain_page(ngx_http_apf_page_t *page);


/* ngx_http_apf_kubectl.c */

ngx_int_t ngx_http_apf_api_page(ngx_http_apf_page_t *page);
ngx_int_t ngx_http_apf_apis_page(ngx_http_apf_page_t *page);

/* Writes a Kubernetes Status for 400, 404 or 405, and returns NGX_OK. */
ngx_int_t ngx_http_apf_fail(ngx_http_apf_page_t *page, ngx_uint_t status,
    const char *format, ...);


/* ngx_http_apf_statistics.c */

ngx_int_t ngx_http_apf_metrics_page(ngx_http_apf_page_t *page);
ngx_int_t ngx_http_apf_levels_page(ngx_http_apf_page_t *page);
ngx_int_t ngx_http_apf_queues_page(ngx_http_apf_page_t *page);
ngx_int_t ngx_http_apf_requests_page(ngx_http_apf_page_t *page);


#endif /* NGX_HTTP_APF_ADMIN_H */
