/*
 * Putting a request in the core's terms.
 */

#include "http/ngx_http_apf_evaluate.h"
#include "http/ngx_http_apf_headers.h"
#include "request/ngx_http_apf_request.h"


static apf_str_t
ngx_http_apf_evaluate(apf_request_t *request, const apf_value_t *value)
{
    ngx_http_apf_description_t *description = (void *) request;

    return ngx_http_apf_value_get(description->request, value->compiled);
}


static void *
ngx_http_apf_allocate(apf_request_t *request, size_t bytes)
{
    ngx_http_apf_description_t *description = (void *) request;

    return ngx_palloc(description->request->pool, bytes);
}


/* What cannot be normalised stands as it is, and is never exempt. */
static APF_DETOUR ngx_int_t
ngx_http_apf_parse_target(ngx_pool_t *pool, apf_str_t raw, apf_target_t *target)
{
    char *buffer = ngx_pnalloc(pool, raw.len + 1);
    if (buffer == NULL) {
        return NGX_ERROR;
    }

    if (!apf_target_parse(target, raw, buffer)) {
        target->path = raw;
        target->dot_segments = true;
    }

    return NGX_OK;
}


static bool
ngx_http_apf_path_is_plain(const ngx_http_request_t *r)
{
    return !r->complex_uri && !r->quoted_uri && !r->empty_path_in_uri;
}


/* Rewrites and redirects replace r->uri, so go back to what the client sent. */
static ngx_int_t
ngx_http_apf_client_target(ngx_http_request_t *r, apf_target_t *target)
{
    apf_str_t raw = ngx_http_apf_from_ngx(r->unparsed_uri);

    /* The error page of a request line that could not be read. */
    if (raw.len == 0) {
        *target = (apf_target_t) { ngx_http_apf_from_ngx(r->uri), APF_STR(""),
            .dot_segments = true };
        return NGX_OK;
    }

    if (ngx_http_apf_path_is_plain(r)) {
        *target = (apf_target_t) { .path = raw, .query = APF_STR("") };

        if (r->args_start != NULL) {
            target->path.len = r->args_start - 1 - r->unparsed_uri.data;
            target->query.data = (char *) r->args_start;
            target->query.len = raw.len - target->path.len - 1;
        }

        return NGX_OK;
    }

    if (r->empty_path_in_uri) {
        u_char *rooted = ngx_pnalloc(r->pool, raw.len + 1);
        if (rooted == NULL) {
            return NGX_ERROR;
        }

        (void) ngx_sprintf(rooted, "/%V", &r->unparsed_uri);
        raw = (apf_str_t) { raw.len + 1, (char *) rooted };
    }

    return ngx_http_apf_parse_target(r->pool, raw, target);
}


static APF_DETOUR ngx_int_t
ngx_http_apf_replace_path(ngx_http_request_t *r, apf_str_t path,
    apf_request_t *request)
{
    apf_target_t own = request->target;
    apf_target_t chosen = { .path = path };

    if (path.len == 0) {
        return NGX_OK;
    }

    /* $uri is decoded already, and a second time would make it another path. */
    if (!apf_str_equal(path, ngx_http_apf_from_ngx(r->uri))
        && ngx_http_apf_parse_target(r->pool, path, &chosen) != NGX_OK)
    {
        return NGX_ERROR;
    }

    request->target.path = chosen.path;
    request->target.query = chosen.query.len != 0 ? chosen.query : own.query;
    request->target.dot_segments |= chosen.dot_segments;
    request->bare &= apf_str_equal(path, own.path);

    return NGX_OK;
}


/* As $host. */
static apf_str_t
ngx_http_apf_host(ngx_http_request_t *r)
{
    if (r->headers_in.server.len != 0) {
        return ngx_http_apf_from_ngx(r->headers_in.server);
    }

    ngx_http_core_srv_conf_t *cscf =
        ngx_http_get_module_srv_conf(r, ngx_http_core_module);

    return ngx_http_apf_from_ngx(cscf->server_name);
}


ngx_int_t
ngx_http_apf_describe(ngx_http_request_t *r,
    const ngx_http_apf_loc_conf_t *alcf,
    ngx_http_apf_description_t *description)
{
    apf_request_t *request = &description->core;

    description->request = r;

    request->evaluate = ngx_http_apf_evaluate;
    request->allocate = ngx_http_apf_allocate;
    request->kube_known = false;
    request->host = ngx_http_apf_host(r);
    request->method = ngx_http_apf_from_ngx(r->method_name);
    request->bare = !r->internal && r->args_start == NULL
                    && ngx_http_apf_path_is_plain(r)
                    && !ngx_http_apf_has_body(r);

    if (ngx_http_apf_identify(r, alcf, &request->identity) != NGX_OK
        || ngx_http_apf_client_target(r, &request->target) != NGX_OK)
    {
        return NGX_ERROR;
    }

    return alcf->path == NULL
               ? NGX_OK
               : ngx_http_apf_replace_path(r,
                   ngx_http_apf_value_get(r, alcf->path), request);
}
