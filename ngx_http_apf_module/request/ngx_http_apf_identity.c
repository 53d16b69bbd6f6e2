/*
 * Who calls: "apf_user" and "apf_groups", or a verified client certificate.
 */

#include "http/ngx_http_apf_evaluate.h"
#include "request/ngx_http_apf_request.h"

#include "classify/apf_identity.h"


/* Only marks the cleanup whose data is a connection's identity. */
static void
ngx_http_apf_certificate_mark(void *data)
{
    ((apf_identity_t *) data)->user.len = 0;
}


/* By name, because this nginx may have been built without TLS. */
static apf_str_t
ngx_http_apf_tls_variable(ngx_http_request_t *r, apf_str_t name)
{
    ngx_str_t key = ngx_http_apf_to_ngx(name);
    ngx_http_variable_value_t *value =
        ngx_http_get_variable(r, &key, ngx_hash_key(key.data, key.len));

    return value == NULL || value->not_found
               ? APF_STR("")
               : (apf_str_t) { value->len, (char *) value->data };
}


/*
 * Under TLS 1.3, OpenSSL resumes one server's session for a client that now
 * names another, and the certificate still counts as verified. The libraries
 * that lack these functions do not.
 */
static bool
ngx_http_apf_session_has_moved(ngx_http_request_t *r)
{
#if (NGX_SSL || NGX_COMPAT)
    if (!apf_str_equal(APF_STR("r"),
            ngx_http_apf_tls_variable(r, APF_STR("ssl_session_reused"))))
    {
        return false;
    }

    void *(*get_session)(void *) = ngx_dlsym(RTLD_DEFAULT, "SSL_get_session");
    char *(*get_name)(void *) =
        ngx_dlsym(RTLD_DEFAULT, "SSL_SESSION_get0_hostname");

    if (get_session == NULL || get_name == NULL) {
        return false;
    }

    /* c->ssl starts with OpenSSL's connection; its type may be hidden here. */
    char *name = get_name(get_session(*(void **) r->connection->ssl));

    return !apf_str_equal(name ? apf_str(name) : APF_STR(""),
        ngx_http_apf_tls_variable(r, APF_STR("ssl_server_name")));
#else
    return false;
#endif
}


static APF_DETOUR apf_identity_t *
ngx_http_apf_certificate_read(ngx_http_request_t *r, ngx_pool_t *pool)
{
    apf_str_t subject = APF_STR("");

    if (apf_str_equal(APF_STR("SUCCESS"),
            ngx_http_apf_tls_variable(r, APF_STR("ssl_client_verify")))
        && !ngx_http_apf_session_has_moved(r))
    {
        subject = ngx_http_apf_tls_variable(r, APF_STR("ssl_client_s_dn"));
    }

    ngx_pool_cleanup_t *cleanup = ngx_pool_cleanup_add(pool,
        sizeof(apf_identity_t) + apf_subject_bytes(subject));
    if (cleanup == NULL) {
        return NULL;
    }

    apf_identity_t *identity = cleanup->data;

    apf_subject_parse(identity, subject, identity + 1);
    cleanup->handler = ngx_http_apf_certificate_mark;

    return identity;
}


/* OpenSSL takes 20,000 instructions to say, so ask once for a connection. */
static apf_identity_t *
ngx_http_apf_certificate(ngx_http_request_t *r)
{
    ngx_pool_t *pool = r->connection->pool; /* HTTP/2 streams share it */

#if (NGX_HTTP_V3)
    if (r->connection->quic) {
        pool = r->connection->quic->parent->pool;
    }
#endif

    for (ngx_pool_cleanup_t *c = pool->cleanup; c != NULL; c = c->next) {
        if (c->handler == ngx_http_apf_certificate_mark) {
            return c->data;
        }
    }

    return ngx_http_apf_certificate_read(r, pool);
}


/*
 * A client can shake hands with one server, under that one's authorities, and
 * then name another in "Host". The second has verified nothing.
 */
static bool
ngx_http_apf_may_have_certificate(const ngx_http_request_t *r)
{
#if (NGX_SSL || NGX_COMPAT)
    return r->connection->ssl != NULL
           && r->main->http_connection->conf_ctx->srv_conf == r->srv_conf;
#else
    return false;
#endif
}


static APF_DETOUR APF_FAST_PATH ngx_int_t
ngx_http_apf_read_groups(ngx_http_request_t *r, ngx_http_apf_value_t *value,
    apf_strings_t *groups)
{
    apf_str_t list = ngx_http_apf_value_get(r, value);
    ngx_array_t names;

    if (ngx_array_init(&names, r->pool, 4, sizeof(apf_str_t)) != NGX_OK) {
        return NGX_ERROR;
    }

    for (apf_str_t name; apf_groups_take(&list, &name);) {
        apf_str_t *item = ngx_array_push(&names);
        if (item == NULL) {
            return NGX_ERROR;
        }

        *item = name;
    }

    *groups = (apf_strings_t) { names.elts, names.nelts };

    return NGX_OK;
}


ngx_int_t
ngx_http_apf_identify(ngx_http_request_t *r,
    const ngx_http_apf_loc_conf_t *alcf, apf_identity_t *identity)
{
    *identity = (apf_identity_t) { .user = APF_STR("") };

    if (ngx_http_apf_may_have_certificate(r)
        && (alcf->user == NULL || alcf->groups == NULL))
    {
        apf_identity_t *certified = ngx_http_apf_certificate(r);
        if (certified == NULL) {
            return NGX_ERROR;
        }

        *identity = *certified;
    }

    if (alcf->user != NULL) {
        identity->user = ngx_http_apf_value_get(r, alcf->user);
    }

    return alcf->groups == NULL
               ? NGX_OK
               : ngx_http_apf_read_groups(r, alcf->groups, &identity->groups);
}
