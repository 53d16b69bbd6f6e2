/*
 * Adds "X-Claim: verified" to every request, as some modules for tokens do:
 * with neither a lower-case name nor a true hash.
 */

#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>


static ngx_int_t
claim_add(ngx_http_request_t *r)
{
    ngx_table_elt_t *header = ngx_list_push(&r->headers_in.headers);
    if (header == NULL) {
        return NGX_ERROR;
    }

    *header = (ngx_table_elt_t) {
        .hash = 1,
        .key = ngx_string("X-Claim"),
        .value = ngx_string("verified"),
    };

    return NGX_DECLINED;
}


static ngx_int_t
claim_init(ngx_conf_t *cf)
{
    ngx_http_core_main_conf_t *cmcf =
        ngx_http_conf_get_module_main_conf(cf, ngx_http_core_module);

    ngx_http_handler_pt *handler =
        ngx_array_push(&cmcf->phases[NGX_HTTP_ACCESS_PHASE].handlers);
    if (handler == NULL) {
        return NGX_ERROR;
    }

    *handler = claim_add;

    return NGX_OK;
}


static ngx_http_module_t claim_hooks = { .postconfiguration = claim_init };

ngx_module_t claim_module = { NGX_MODULE_V1, &claim_hooks, NULL,
    NGX_HTTP_MODULE, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
    NGX_MODULE_V1_PADDING };

ngx_module_t *ngx_modules[] = { &claim_module, NULL };
char *ngx_module_names[] = { "claim_module", NULL };
