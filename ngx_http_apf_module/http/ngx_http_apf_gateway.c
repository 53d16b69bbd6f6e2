/*
 * nginx exports neither the content handlers of its upstream modules nor their
 * configurations. Their tables of directives lead to both.
 */

#include "http/ngx_http_apf_gateway.h"


typedef struct {
    const char *pass;      /* NULL: it serves locations without a handler */
    const char *buffering; /* the directive that says if it buffers a body */
    bool holds_process;

    /* Found in this nginx. */
    ngx_http_handler_pt handler;
    ngx_uint_t ctx_index;
    ngx_uint_t buffering_offset;
} ngx_http_apf_gateway_t;


/* "grpc_pass" needs no entry: it never buffers, and holds no process. */
static const ngx_http_apf_gateway_t ngx_http_apf_gateways[] = {
    { "proxy_pass", "proxy_request_buffering", .holds_process = false },
    { "fastcgi_pass", "fastcgi_request_buffering", .holds_process = true },
    { "uwsgi_pass", "uwsgi_request_buffering", .holds_process = true },
    { "scgi_pass", "scgi_request_buffering", .holds_process = true },
    { NULL, "dav_methods", .holds_process = false },
};


static ngx_command_t *
ngx_http_apf_find_command(const ngx_module_t *module, const char *name)
{
    for (ngx_command_t *cmd = module->commands; cmd && cmd->name.len; cmd++) {
        if (ngx_strcmp(cmd->name.data, name) == 0) {
            return cmd;
        }
    }

    return NULL;
}


/* Applies "*_pass $uri" to a scratch location, to see what handler it sets. */
static ngx_http_handler_pt
ngx_http_apf_find_handler(ngx_conf_t *cf, const ngx_module_t *module,
    ngx_command_t *pass)
{
    ngx_http_module_t *http_module = module->ctx;
    ngx_http_core_loc_conf_t clcf = { .name = ngx_string("/") };
    ngx_http_conf_ctx_t ctx = *(ngx_http_conf_ctx_t *) cf->ctx;

    ngx_str_t words[] = { pass->name, ngx_string("$uri") };
    ngx_array_t args = { .elts = words, .nelts = APF_COUNT(words) };
    ngx_conf_t scratch = *cf;

    scratch.args = &args;
    scratch.ctx = &ctx;

    void *conf = http_module->create_loc_conf(cf);

    ctx.loc_conf =
        ngx_pcalloc(cf->temp_pool, ngx_http_max_module * sizeof(void *));

    if (conf == NULL || ctx.loc_conf == NULL) {
        return NULL;
    }

    ctx.loc_conf[ngx_http_core_module.ctx_index] = &clcf;
    ctx.loc_conf[module->ctx_index] = conf;

    return pass->set(&scratch, pass, conf) == NGX_CONF_OK ? clcf.handler : NULL;
}


static ngx_int_t
ngx_http_apf_gateway_add(ngx_conf_t *cf, ngx_array_t *found,
    const ngx_module_t *module, const ngx_http_apf_gateway_t *known)
{
    ngx_command_t *pass =
        known->pass ? ngx_http_apf_find_command(module, known->pass) : NULL;
    ngx_command_t *buffering =
        ngx_http_apf_find_command(module, known->buffering);

    if (module->type != NGX_HTTP_MODULE || buffering == NULL
        || (known->pass != NULL && pass == NULL))
    {
        return NGX_OK;
    }

    ngx_http_apf_gateway_t *gateway = ngx_array_push(found);
    if (gateway == NULL) {
        return NGX_ERROR;
    }

    *gateway = *known;
    gateway->ctx_index = module->ctx_index;
    gateway->buffering_offset = buffering->offset;

    if (pass == NULL) {
        return NGX_OK;
    }

    gateway->handler = ngx_http_apf_find_handler(cf, module, pass);

    return gateway->handler != NULL ? NGX_OK : NGX_ERROR;
}


ngx_int_t
ngx_http_apf_gateways_init(ngx_conf_t *cf)
{
    ngx_http_apf_main_conf_t *amcf =
        ngx_http_conf_get_module_main_conf(cf, ngx_http_apf_module);

    if (amcf->zones.nelts == 0) {
        return NGX_OK;
    }

    ngx_int_t rc = ngx_array_init(&amcf->gateways, cf->pool,
        APF_COUNT(ngx_http_apf_gateways), sizeof(ngx_http_apf_gateway_t));

    for (ngx_module_t **module = cf->cycle->modules; *module; module++) {
        for (size_t i = 0; rc == NGX_OK && i < APF_COUNT(ngx_http_apf_gateways);
             i++) {
            rc = ngx_http_apf_gateway_add(cf, &amcf->gateways, *module,
                &ngx_http_apf_gateways[i]);
        }
    }

    return rc;
}


static const ngx_http_apf_gateway_t *
ngx_http_apf_gateway(ngx_http_request_t *r)
{
    ngx_http_apf_main_conf_t *amcf =
        ngx_http_get_module_main_conf(r, ngx_http_apf_module);
    ngx_http_apf_gateway_t *gateways = amcf->gateways.elts;

    for (ngx_uint_t i = 0; i < amcf->gateways.nelts; i++) {
        if (gateways[i].handler == r->content_handler) {
            return &gateways[i];
        }
    }

    return NULL;
}


bool
ngx_http_apf_gateway_buffers_body(ngx_http_request_t *r)
{
    const ngx_http_apf_gateway_t *gateway = ngx_http_apf_gateway(r);

    if (gateway == NULL) {
        return false;
    }

    char *conf = r->loc_conf[gateway->ctx_index];
    ngx_uint_t setting = *(ngx_uint_t *) (conf + gateway->buffering_offset);

    return gateway->pass ? setting : setting & r->method & NGX_HTTP_PUT;
}


bool
ngx_http_apf_gateway_holds_process(ngx_http_request_t *r)
{
    const ngx_http_apf_gateway_t *gateway = ngx_http_apf_gateway(r);

    return gateway != NULL && gateway->holds_process;
}
