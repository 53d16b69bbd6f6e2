/*
 * The directives of "http", "server" and "location", and their defaults.
 */

#include "admin/ngx_http_apf_admin.h"
#include "directives/ngx_http_apf_directives.h"
#include "directives/ngx_http_apf_parameter.h"
#include "directives/ngx_http_apf_value.h"


static ngx_http_apf_choice_t ngx_http_apf_off;


void *
ngx_http_apf_create_loc_conf(ngx_conf_t *cf)
{
    ngx_http_apf_loc_conf_t *conf =
        ngx_pcalloc(cf->pool, sizeof(ngx_http_apf_loc_conf_t));
    if (conf == NULL) {
        return NULL;
    }

    conf->choice = NGX_CONF_UNSET_PTR;
    conf->user = NGX_CONF_UNSET_PTR;
    conf->groups = NGX_CONF_UNSET_PTR;
    conf->path = NGX_CONF_UNSET_PTR;
    conf->seats = NGX_CONF_UNSET_PTR;
    conf->hold = NGX_CONF_UNSET_UINT;
    conf->request_buffering = NGX_CONF_UNSET_UINT;
    conf->status = NGX_CONF_UNSET_UINT;
    conf->log_level = NGX_CONF_UNSET_UINT;
    conf->forward_identity = NGX_CONF_UNSET;
    conf->dry_run = NGX_CONF_UNSET;

    return conf;
}


char *
ngx_http_apf_merge_loc_conf(ngx_conf_t *cf, void *parent, void *child)
{
    ngx_http_apf_loc_conf_t *prev = parent;
    ngx_http_apf_loc_conf_t *conf = child;

    ngx_conf_merge_ptr_value(conf->choice, prev->choice, &ngx_http_apf_off);
    ngx_conf_merge_ptr_value(conf->user, prev->user, NULL);
    ngx_conf_merge_ptr_value(conf->groups, prev->groups, NULL);
    ngx_conf_merge_ptr_value(conf->path, prev->path, NULL);
    ngx_conf_merge_ptr_value(conf->seats, prev->seats, NULL);
    ngx_conf_merge_uint_value(conf->hold, prev->hold, NGX_HTTP_APF_HOLD_AUTO);
    ngx_conf_merge_uint_value(conf->request_buffering, prev->request_buffering,
        NGX_HTTP_APF_BUFFERING_AUTO);
    ngx_conf_merge_uint_value(conf->status, prev->status,
        NGX_HTTP_TOO_MANY_REQUESTS);
    ngx_conf_merge_uint_value(conf->log_level, prev->log_level, NGX_LOG_WARN);
    ngx_conf_merge_value(conf->forward_identity, prev->forward_identity, 0);
    ngx_conf_merge_value(conf->dry_run, prev->dry_run, 0);

    ngx_http_apf_merge_mount(cf, prev, conf);

    return NGX_CONF_OK;
}


static ngx_str_t
ngx_http_apf_argument(ngx_conf_t *cf)
{
    return ((ngx_str_t *) cf->args->elts)[1];
}


char *
ngx_http_apf_set_choice(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_http_apf_loc_conf_t *alcf = conf;
    ngx_str_t name = ngx_http_apf_argument(cf);

    if (alcf->choice != NGX_CONF_UNSET_PTR) {
        return "is duplicate";
    }

    alcf->choice = ngx_pcalloc(cf->pool, sizeof(ngx_http_apf_choice_t));
    if (alcf->choice == NULL) {
        return NGX_CONF_ERROR;
    }

    if (ngx_http_apf_is(name, "off")) {
        return NGX_CONF_OK;
    }

    if (ngx_http_apf_has_variables(name)) {
        alcf->choice->variable = ngx_http_apf_value_compile(cf, name);
        return alcf->choice->variable != NULL ? NGX_CONF_OK : NGX_CONF_ERROR;
    }

    alcf->choice->named = ngx_http_apf_refer(cf, name);

    return alcf->choice->named != NULL ? NGX_CONF_OK : NGX_CONF_ERROR;
}


char *
ngx_http_apf_set_value_slot(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_http_apf_value_t **value = (void *) ((char *) conf + cmd->offset);

    if (*value != NGX_CONF_UNSET_PTR) {
        return "is duplicate";
    }

    *value = ngx_http_apf_value_compile(cf, ngx_http_apf_argument(cf));

    return *value != NULL ? NGX_CONF_OK : NGX_CONF_ERROR;
}


char *
ngx_http_apf_set_seats(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_str_t value = ngx_http_apf_argument(cf);
    ngx_int_t seats = ngx_atoi(value.data, value.len);

    if ((seats < 1 || seats > APF_MAX_SEATS) && !ngx_http_apf_is(value, "auto")
        && !ngx_http_apf_has_variables(value))
    {
        return ngx_http_apf_conf_error(cf,
            "invalid seats \"%V\": it must be \"auto\", a variable or a whole "
            "number from 1 to %d",
            &value, APF_MAX_SEATS);
    }

    /* Whatever is not a number means "auto". */
    return ngx_http_apf_set_value_slot(cf, cmd, conf);
}


char *
ngx_http_apf_set_status(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    static const ngx_http_apf_parameter_t range = { ngx_string("status"),
        .min = 400, .max = 599 };

    ngx_http_apf_loc_conf_t *alcf = conf;
    uint32_t status = 0;

    if (alcf->status != NGX_CONF_UNSET_UINT) {
        return "is duplicate";
    }

    char *rv =
        ngx_http_apf_set_number(cf, &range, ngx_http_apf_argument(cf), &status);

    alcf->status = status;

    return rv;
}
