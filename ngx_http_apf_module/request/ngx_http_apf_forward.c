/*
 * "apf_forward_identity": the headers of Kubernetes' front-proxy protocol. The
 * backend believes them, so none that the client sent may reach it.
 */

#include "http/ngx_http_apf_headers.h"
#include "http/ngx_http_apf_printable.h"
#include "request/ngx_http_apf_request.h"

#include "classify/apf_identity.h"


/* CGI gateways read "_" as "-", and some do so with any punctuation. */
static bool
ngx_http_apf_is_identity_header(const ngx_str_t *name)
{
    static const char prefix[] = "x-remote-";

    if (name->len < sizeof(prefix) - 1) {
        return false;
    }

    for (size_t i = 0; i < sizeof(prefix) - 1; i++) {
        u_char c = isalnum(name->data[i]) ? ngx_tolower(name->data[i]) : '-';

        if (c != (u_char) prefix[i]) {
            return false;
        }
    }

    return true;
}


/*
 * Upstream modules send every element of the list, whatever its hash, and a
 * subrequest shares its parent's. So the others move to a new list.
 */
static ngx_int_t
ngx_http_apf_drop_identity_headers(ngx_http_request_t *r)
{
    ngx_list_t *headers = &r->headers_in.headers;
    ngx_list_part_t first = headers->part;

    if (ngx_list_init(headers, r->pool, 20, sizeof(ngx_table_elt_t)) != NGX_OK)
    {
        return NGX_ERROR;
    }

    for (ngx_list_part_t *part = &first; part != NULL; part = part->next) {
        ngx_table_elt_t *header = part->elts;

        for (ngx_uint_t i = 0; i < part->nelts; i++) {
            if (ngx_http_apf_is_identity_header(&header[i].key)) {
                continue;
            }

            ngx_table_elt_t *kept = ngx_list_push(headers);
            if (kept == NULL) {
                return NGX_ERROR;
            }

            *kept = header[i];
        }
    }

    return NGX_OK;
}


/* A line break would start a header; a server would trim a space away. */
static bool
ngx_http_apf_survives_in_header(apf_str_t name)
{
    for (size_t i = 0; i < name.len; i++) {
        if (ngx_http_apf_is_control(name.data[i])
            || (name.data[i] == ' ' && (i == 0 || i == name.len - 1)))
        {
            return false;
        }
    }

    return true;
}


static ngx_int_t
ngx_http_apf_forward(ngx_http_request_t *r, apf_str_t key, apf_str_t name)
{
    if (!ngx_http_apf_survives_in_header(name)) {
        name = ngx_http_apf_printable(r->pool, name);

        ngx_log_error(NGX_LOG_ERR, r->connection->log, 0,
            "apf cannot forward \"%*s\" in %*s: it has a control character, "
            "or a space at one end",
            NGX_HTTP_APF_STR_ARG(name), NGX_HTTP_APF_STR_ARG(key));
        return NGX_HTTP_BAD_REQUEST;
    }

    u_char *lowcase_key = ngx_pnalloc(r->pool, key.len);
    ngx_table_elt_t *header =
        lowcase_key ? ngx_http_apf_add_header(&r->headers_in.headers, key, name)
                    : NULL;

    if (header == NULL) {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    header->lowcase_key = lowcase_key;
    header->hash = ngx_hash_strlow(lowcase_key, header->key.data, key.len);

    return NGX_OK;
}


/*
 * An "auth_request" may be about to supply the user, and nginx would keep the
 * value of a "map" that was evaluated before then.
 */
static bool
ngx_http_apf_is_too_early(ngx_http_request_t *r,
    const ngx_http_apf_loc_conf_t *alcf)
{
    ngx_http_core_main_conf_t *cmcf =
        ngx_http_get_module_main_conf(r, ngx_http_core_module);
    ngx_http_phase_handler_pt phase =
        cmcf->phase_engine.handlers[r->main->phase_handler].checker;

    return (alcf->user != NULL || alcf->groups != NULL)
           && (phase == ngx_http_core_access_phase
               || phase == ngx_http_core_rewrite_phase);
}


APF_DETOUR ngx_int_t
ngx_http_apf_forward_identity(ngx_http_request_t *r,
    const ngx_http_apf_loc_conf_t *alcf)
{
    apf_identity_t identity;

    if (ngx_http_apf_drop_identity_headers(r) != NGX_OK) {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    if (!alcf->forward_identity || ngx_http_apf_is_too_early(r, alcf)) {
        return NGX_OK;
    }

    if (ngx_http_apf_identify(r, alcf, &identity) != NGX_OK) {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    if (apf_known_user(&identity).len == 0) {
        return NGX_OK;
    }

    ngx_int_t rc =
        ngx_http_apf_forward(r, APF_STR("X-Remote-User"), identity.user);

    for (size_t i = 0; rc == NGX_OK && i < identity.groups.count; i++) {
        rc = ngx_http_apf_forward(r, APF_STR("X-Remote-Group"),
            identity.groups.items[i]);
    }

    return rc;
}
