/*
 * Which schema and flow a request belongs to. The scheduler sees only a hash of
 * the flow, keyed with the zone's secret so that nobody can choose whose queues
 * to share.
 */

#include "request/ngx_http_apf_request.h"

#include "base/apf_hash.h"
#include "classify/apf_identity.h"


#define NGX_HTTP_APF_NETWORK_BYTES 8 /* an IPv6 /64 is one subscriber's */
#define NGX_HTTP_APF_DIGEST_LEN    16


/* The bytes that tell one anonymous client from another. */
static apf_str_t
ngx_http_apf_network(const struct sockaddr *sockaddr)
{
    if (sockaddr->sa_family == AF_INET) {
        const struct sockaddr_in *sin = (const void *) sockaddr;

        return (apf_str_t) { 4, (const char *) &sin->sin_addr };
    }

#if (NGX_HAVE_INET6)
    if (sockaddr->sa_family == AF_INET6) {
        const struct sockaddr_in6 *sin6 = (const void *) sockaddr;
        const char *bytes = (const char *) &sin6->sin6_addr;

        return IN6_IS_ADDR_V4MAPPED(&sin6->sin6_addr)
                   ? (apf_str_t) { 4, bytes + 12 }
                   : (apf_str_t) { NGX_HTTP_APF_NETWORK_BYTES, bytes };
    }
#endif

    return APF_STR("");
}


static bool
ngx_http_apf_flow_is_network(const ngx_http_apf_ctx_t *ctx)
{
    return ctx->schema->flow == APF_FLOW_CLIENT && ctx->user.len == 0;
}


void
ngx_http_apf_find_flow(ngx_http_apf_ctx_t *ctx, apf_request_t *request)
{
    const apf_schema_t *schema = ctx->schema;
    apf_str_t key = ctx->user;
    uint64_t salt = schema->object.id;

    if (schema->flow == APF_FLOW_VALUE) {
        key = request->evaluate(request, &schema->flow_value);

    } else if (ngx_http_apf_flow_is_network(ctx)) {
        key = ngx_http_apf_network(ctx->request->connection->sockaddr);

        /* Apart from a user whose name has the same bytes. */
        salt = ~salt;

    } else if (schema->flow == APF_FLOW_NAMESPACE) {
        key = apf_request_kube(request)->namespace_name;
        ctx->namespace_name = key;

    } else if (schema->flow == APF_FLOW_NONE) {
        key = APF_STR("");
    }

    ctx->flow = salt
                ^ XXH3_64bits_withSecret(key.data, key.len,
                    ctx->zone->shared->secret, NGX_HTTP_APF_SECRET_BYTES);
}


void
ngx_http_apf_classify(ngx_http_apf_ctx_t *ctx, apf_request_t *request)
{
    ctx->user = apf_known_user(&request->identity);
    ctx->schema = apf_classify(ctx->zone->classifier, request);

    ngx_http_apf_find_flow(ctx, request);
}


static apf_str_t
ngx_http_apf_network_name(ngx_connection_t *c, ngx_pool_t *pool)
{
    apf_str_t network = ngx_http_apf_network(c->sockaddr);

    if (network.len != NGX_HTTP_APF_NETWORK_BYTES) {
        return ngx_http_apf_from_ngx(c->addr_text);
    }

    u_char address[16] = { 0 };

    u_char *text = ngx_pnalloc(pool, NGX_INET6_ADDRSTRLEN + sizeof("/64"));
    if (text == NULL) {
        return (apf_str_t) { 0 };
    }

    ngx_memcpy(address, network.data, network.len);

    size_t len = ngx_inet_ntop(AF_INET6, address, text, NGX_INET6_ADDRSTRLEN);

    return (apf_str_t) { ngx_sprintf(text + len, "/64") - text, (char *) text };
}


apf_str_t
ngx_http_apf_flow_name(const ngx_http_apf_ctx_t *ctx)
{
    ngx_http_request_t *r = ctx->request;

    if (ngx_http_apf_flow_is_network(ctx)) {
        return ngx_http_apf_network_name(r->connection, r->pool);
    }

    switch (ctx->schema->flow) {

    case APF_FLOW_CLIENT:
    case APF_FLOW_USER:
        return ctx->user.len != 0 ? ctx->user : APF_STR(APF_ANONYMOUS);

    case APF_FLOW_NAMESPACE:
        return ctx->namespace_name.len != 0 ? ctx->namespace_name : APF_STR("");

    case APF_FLOW_NONE:
        return APF_STR("");

    case APF_FLOW_VALUE:
        break;
    }

    /* The value may be an API key. */
    u_char *digest = ngx_pnalloc(r->pool, NGX_HTTP_APF_DIGEST_LEN);
    if (digest == NULL) {
        return (apf_str_t) { 0 };
    }

    (void) ngx_sprintf(digest, "%016xL", ctx->flow);

    return (apf_str_t) { NGX_HTTP_APF_DIGEST_LEN, (char *) digest };
}
