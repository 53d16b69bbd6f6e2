/*
 * Resolving a server's name, and moving on from an address that fails.
 */

#include "fleet/ngx_http_apf_server.h"


#define NGX_HTTP_APF_LOOKUP_PAUSE_MS   1000
#define NGX_HTTP_APF_LOOKUP_TIMEOUT_MS 5000


static void
ngx_http_apf_address_set(ngx_http_apf_address_t *address,
    const struct sockaddr *sockaddr, socklen_t socklen, in_port_t port)
{
    ngx_memcpy(&address->sockaddr, sockaddr, socklen);
    ngx_inet_set_port(&address->sockaddr.sockaddr, port);
    address->socklen = socklen;
}


/* Keeps the order whatever the resolver's, so that each address has a turn. */
static int ngx_libc_cdecl
ngx_http_apf_address_compare(const void *one, const void *two)
{
    const ngx_http_apf_address_t *a = one;
    const ngx_http_apf_address_t *b = two;

    return a->socklen != b->socklen
               ? (int) a->socklen - (int) b->socklen
               : ngx_memcmp(&a->sockaddr, &b->sockaddr, a->socklen);
}


bool
ngx_http_apf_server_load(ngx_conf_t *cf, ngx_http_apf_server_t *server)
{
    ngx_http_core_loc_conf_t *clcf =
        ngx_http_conf_get_module_loc_conf(cf, ngx_http_core_module);
    ngx_url_t *url = &server->url;

    /* Only a name is without an address so far. */
    if (url->naddrs == 0) {
        /* With no "resolver", nginx makes one that has no name server. */
        if (clcf->resolver != NULL && clcf->resolver->connections.nelts != 0) {
            server->resolver = clcf->resolver;
        }

        if (ngx_inet_resolve_host(cf->pool, url) != NGX_OK) {
            return server->resolver != NULL;
        }
    }

    server->count = ngx_min(url->naddrs, NGX_HTTP_APF_MAX_ADDRESSES);

    for (ngx_uint_t i = 0; i < server->count; i++) {
        ngx_http_apf_address_set(&server->addresses[i], url->addrs[i].sockaddr,
            url->addrs[i].socklen, url->port);
    }

    return true;
}


ngx_http_apf_address_t *
ngx_http_apf_server_address(ngx_http_apf_server_t *server)
{
    if (server->node.socklen != 0) {
        return &server->node;
    }

    return server->count != 0
               ? &server->addresses[server->failures % server->count]
               : NULL;
}


static void
ngx_http_apf_server_resolved(ngx_resolver_ctx_t *ctx)
{
    ngx_http_apf_server_t *server = ctx->data;

    if (ctx->state == NGX_OK) {
        server->count = ngx_min(ctx->naddrs, NGX_HTTP_APF_MAX_ADDRESSES);

        for (ngx_uint_t i = 0; i < server->count; i++) {
            ngx_http_apf_address_set(&server->addresses[i],
                ctx->addrs[i].sockaddr, ctx->addrs[i].socklen,
                server->url.port);
        }

        ngx_qsort(server->addresses, server->count,
            sizeof(ngx_http_apf_address_t), ngx_http_apf_address_compare);

    } else if (!server->logged) {
        ngx_log_error(NGX_LOG_ERR, ngx_cycle->log, 0,
            "apf fleet server %V could not be resolved (%i: %s)", &ctx->name,
            ctx->state, ngx_resolver_strerror(ctx->state));
    }

    server->logged = ctx->state != NGX_OK;
    server->asking = false;

    ngx_resolve_name_done(ctx);
}


void
ngx_http_apf_server_failed(ngx_http_apf_server_t *server)
{
    server->failures++;
    server->node.socklen = 0;

    if (server->resolver == NULL || server->asking
        || ngx_current_msec - server->asked_ms < NGX_HTTP_APF_LOOKUP_PAUSE_MS)
    {
        return;
    }

    ngx_resolver_ctx_t *ctx = ngx_resolve_start(server->resolver, NULL);

    if (ctx == NULL) {
        return;
    }

    ctx->name = server->url.host;
    ctx->handler = ngx_http_apf_server_resolved;
    ctx->data = server;
    ctx->timeout = NGX_HTTP_APF_LOOKUP_TIMEOUT_MS;
    ctx->cancelable = 1;

    /* An answer from the cache comes before the call returns. */
    server->asking = true;
    server->asked_ms = ngx_current_msec;

    if (ngx_resolve_name(ctx) != NGX_OK) {
        server->asking = false;
    }
}


bool
ngx_http_apf_server_moved(ngx_http_apf_server_t *server, ngx_str_t node)
{
    size_t port_at = node.len;
    ngx_addr_t addr;

    /* An IPv6 address comes without brackets. */
    while (port_at != 0 && node.data[port_at - 1] != ':') {
        port_at--;
    }

    ngx_int_t port = ngx_atoi(node.data + port_at, node.len - port_at);

    if (port_at == 0 || port < 1 || port > UINT16_MAX) {
        return false;
    }

    ngx_pool_t *pool = ngx_create_pool(NGX_MIN_POOL_SIZE, ngx_cycle->log);
    if (pool == NULL) {
        return false;
    }

    bool is_address =
        ngx_parse_addr(pool, &addr, node.data, port_at - 1) == NGX_OK;

    if (is_address) {
        ngx_http_apf_address_set(&server->node, addr.sockaddr, addr.socklen,
            (in_port_t) port);
    }

    ngx_destroy_pool(pool);

    return is_address;
}
