/*
 * The directives "apf_metrics" and "apf_admin".
 */

#include "admin/ngx_http_apf_admin.h"
#include "directives/ngx_http_apf_directives.h"

#include "base/apf_text.h"


static char *
ngx_http_apf_mount(ngx_conf_t *cf, ngx_http_apf_loc_conf_t *alcf,
    ngx_http_apf_page_pt write)
{
    ngx_http_core_loc_conf_t *clcf =
        ngx_http_conf_get_module_loc_conf(cf, ngx_http_core_module);

    if (alcf->mount != NULL && alcf->mount->write == write) {
        return "is duplicate";
    }

    if (clcf->handler != NULL) {
        return "needs a location of its own: another directive answers here";
    }

    alcf->mount = ngx_pcalloc(cf->pool, sizeof(ngx_http_apf_mount_t));
    if (alcf->mount == NULL) {
        return NGX_CONF_ERROR;
    }

    alcf->mount->write = write;
    alcf->mount->loaded_at = ngx_time();
    clcf->handler = ngx_http_apf_page_handler;

    return NGX_CONF_OK;
}


char *
ngx_http_apf_set_metrics(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    return ngx_http_apf_mount(cf, conf, ngx_http_apf_metrics_page);
}


char *
ngx_http_apf_set_admin(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_http_apf_loc_conf_t *alcf = conf;
    ngx_http_core_loc_conf_t *clcf =
        ngx_http_conf_get_module_loc_conf(cf, ngx_http_core_module);

    apf_str_t path = ngx_http_apf_from_ngx(clcf->name);
    apf_str_t page =
        clcf->exact_match ? ngx_http_apf_lone_page(path) : APF_STR("");

    bool fits = clcf->exact_match ? page.len != 0 : !clcf->named;

#if (NGX_PCRE)
    fits &= clcf->regex == NULL;
#endif

    if (!fits) {
        return "needs a prefix location, such as \"location /apf/\", or an "
               "exact one that ends in \"explain\" or the name of a dump";
    }

    if (clcf->exact_match && cf->args->nelts == 1) {
        return "needs the name of a zone in an exact location";
    }

    char *rv = ngx_http_apf_mount(cf, alcf, ngx_http_apf_admin_page);

    if (rv != NGX_CONF_OK) {
        return rv;
    }

    alcf->mount->prefix = apf_str_head(path, path.len - page.len);

    if (apf_str_ends_in(alcf->mount->prefix, '/')) {
        alcf->mount->prefix.len--;
        clcf->auto_redirect = !clcf->exact_match;
    }

    if (cf->args->nelts == 1) {
        return NGX_CONF_OK;
    }

    alcf->mount->only =
        ngx_http_apf_refer(cf, ((ngx_str_t *) cf->args->elts)[1]);

    return alcf->mount->only != NULL ? NGX_CONF_OK : NGX_CONF_ERROR;
}


void
ngx_http_apf_merge_mount(ngx_conf_t *cf, ngx_http_apf_loc_conf_t *prev,
    ngx_http_apf_loc_conf_t *conf)
{
    static ngx_http_apf_choice_t off;

    ngx_http_core_loc_conf_t *clcf =
        ngx_http_conf_get_module_loc_conf(cf, ngx_http_core_module);

    /* "if" and "limit_except" are part of a location; a nested one is not. */
    if (prev->mount != NULL && clcf->noname && clcf->handler == NULL) {
        conf->mount = prev->mount;
        clcf->handler = ngx_http_apf_page_handler;
    }

    if (prev->mount != NULL && conf->choice == prev->choice) {
        conf->choice = prev->nested_choice;
    }

    if (clcf->handler == ngx_http_apf_page_handler) {
        conf->nested_choice = conf->choice;
        conf->choice = &off;

    } else {
        /* A later directive, such as "proxy_pass", has taken the location. */
        conf->mount = NULL;
    }
}
