/*
 * Which page of "apf_admin" a path leads to: PREFIX/[ZONE/]ROUTE.
 */

#include "admin/ngx_http_apf_admin.h"

#include "base/apf_text.h"


#define NGX_HTTP_APF_DEBUG "debug/api_priority_and_fairness/"


typedef struct {
    apf_str_t path;
    bool subtree; /* also whatever lies below the path */
    ngx_http_apf_page_pt write;
} ngx_http_apf_route_t;


/* clang-format off */

static const ngx_http_apf_route_t  ngx_http_apf_routes[] = {

    { APF_STR_INIT("explain"), false, ngx_http_apf_explain_page },
    { APF_STR_INIT("api"), true, ngx_http_apf_api_page },
    { APF_STR_INIT("apis"), true, ngx_http_apf_apis_page },

    { APF_STR_INIT(NGX_HTTP_APF_DEBUG "dump_priority_levels"), false,
      ngx_http_apf_levels_page },

    { APF_STR_INIT(NGX_HTTP_APF_DEBUG "dump_queues"), false,
      ngx_http_apf_queues_page },

    { APF_STR_INIT(NGX_HTTP_APF_DEBUG "dump_requests"), false,
      ngx_http_apf_requests_page },

    /* For a location that is /debug/api_priority_and_fairness/ itself. */
    { APF_STR_INIT("dump_priority_levels"), false, ngx_http_apf_levels_page },
    { APF_STR_INIT("dump_queues"), false, ngx_http_apf_queues_page },
    { APF_STR_INIT("dump_requests"), false, ngx_http_apf_requests_page },
};

/* clang-format on */


/* Takes whole segments, and the "/" after them, off the front of a path. */
static bool
ngx_http_apf_descend(apf_str_t *path, apf_str_t segments)
{
    if (!apf_str_starts_with(*path, segments)) {
        return false;
    }

    apf_str_t rest = apf_str_skip(*path, segments.len);

    if (rest.len != 0 && rest.data[0] != '/') {
        return false;
    }

    *path = apf_str_skip(rest, rest.len != 0);

    return true;
}


static apf_str_t
ngx_http_apf_last_segment(apf_str_t path)
{
    apf_str_t segment = path;

    while (path.len != 0) {
        segment = apf_str_cut(&path, '/');
    }

    return segment;
}


/* Leaves in the path what lies below the route. NULL if there is none. */
static const ngx_http_apf_route_t *
ngx_http_apf_find_route(apf_str_t *path)
{
    for (size_t i = 0; i < APF_COUNT(ngx_http_apf_routes); i++) {
        const ngx_http_apf_route_t *route = &ngx_http_apf_routes[i];
        apf_str_t rest = *path;

        if (ngx_http_apf_descend(&rest, route->path)
            && (route->subtree || rest.len == 0))
        {
            *path = rest;
            return route;
        }
    }

    return NULL;
}


apf_str_t
ngx_http_apf_lone_page(apf_str_t path)
{
    apf_str_t name = ngx_http_apf_last_segment(path);
    apf_str_t rest = name;

    const ngx_http_apf_route_t *route = ngx_http_apf_find_route(&rest);

    return route != NULL && !route->subtree && !apf_str_ends_in(path, '/')
               ? name
               : APF_STR("");
}


/* "./" keeps a name with a colon from being read as a scheme. */
static void
ngx_http_apf_write_link(apf_writer_t *out, apf_str_t segment)
{
    apf_write(out, APF_STR("./"));

    for (size_t i = 0; i < segment.len; i++) {
        u_char escaped[3];
        u_char *end = (u_char *) ngx_escape_uri(escaped,
            (u_char *) &segment.data[i], 1, NGX_ESCAPE_URI_COMPONENT);

        apf_write(out, (apf_str_t) { end - escaped, (char *) escaped });
    }

    apf_write(out, APF_STR("/"));
}


/*
 * A root's links are relative, so its path must end in "/". The redirect is
 * relative too, and so holds behind a port forward or another proxy.
 */
static ngx_int_t
ngx_http_apf_add_slash(ngx_http_apf_page_t *page)
{
    ngx_http_request_t *r = page->request;

    ngx_http_apf_write_link(&page->body,
        ngx_http_apf_last_segment(ngx_http_apf_from_ngx(r->uri)));

    if (r->args.len != 0) {
        apf_write(&page->body, APF_STR("?"));
        apf_write(&page->body, ngx_http_apf_from_ngx(r->args));
    }

    page->status = NGX_HTTP_MOVED_TEMPORARILY;

    return NGX_OK;
}


ngx_int_t
ngx_http_apf_admin_page(ngx_http_apf_page_t *page)
{
    ngx_http_request_t *r = page->request;
    ngx_http_apf_main_conf_t *amcf =
        ngx_http_get_module_main_conf(r, ngx_http_apf_module);
    ngx_http_apf_loc_conf_t *alcf =
        ngx_http_get_module_loc_conf(r, ngx_http_apf_module);

    apf_str_t path = ngx_http_apf_from_ngx(r->uri);
    bool has_slash = apf_str_ends_in(path, '/');

    if (!ngx_http_apf_descend(&path, alcf->mount->prefix)) {
        return NGX_HTTP_NOT_FOUND;
    }

    if (alcf->mount->only != NULL) {
        page->zone = alcf->mount->only->zone;

    } else if (path.len != 0) {
        apf_str_t below = path;

        page->zone = ngx_http_apf_zone_find(amcf, apf_str_cut(&below, '/'));
        path = page->zone != NULL ? below : path;
    }

    if (path.len == 0 && !has_slash) {
        return ngx_http_apf_add_slash(page);
    }

    ngx_int_t rc = ngx_http_apf_live_page(page, path);

    if (rc != NGX_DECLINED) {
        return rc;
    }

    page->rest = path;

    const ngx_http_apf_route_t *route = ngx_http_apf_find_route(&page->rest);

    if (route == NULL) {
        return NGX_HTTP_NOT_FOUND;
    }

    return page->zone != NULL
               ? route->write(page)
               : ngx_http_apf_fail(page, NGX_HTTP_NOT_FOUND,
                   "which zone? Name it in \"apf_admin\", or ask for "
                   "\"%*s/ZONE/%*s\"",
                   NGX_HTTP_APF_STR_ARG(alcf->mount->prefix),
                   NGX_HTTP_APF_STR_ARG(path));
}
