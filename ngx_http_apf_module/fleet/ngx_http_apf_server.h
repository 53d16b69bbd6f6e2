/*
 * Where a fleet's server is: the addresses of its name, tried in turn, or the
 * node to which a cluster has pointed.
 */

#ifndef NGX_HTTP_APF_SERVER_H
#define NGX_HTTP_APF_SERVER_H

#include "ngx_http_apf.h"


#define NGX_HTTP_APF_MAX_ADDRESSES 16


typedef struct {
    ngx_sockaddr_t sockaddr;
    socklen_t socklen; /* 0: none */
} ngx_http_apf_address_t;


typedef struct {
    ngx_url_t url;

    ngx_http_apf_address_t addresses[NGX_HTTP_APF_MAX_ADDRESSES];
    ngx_uint_t count;
    ngx_uint_t failures;
    ngx_http_apf_address_t node;

    ngx_resolver_t *resolver; /* NULL: nothing to look up, or nothing to ask */
    ngx_msec_t asked_ms;
    bool asking;
    bool logged;
} ngx_http_apf_server_t;


/* Looks the name up, and blocks. Returns whether there is any hope. */
bool ngx_http_apf_server_load(ngx_conf_t *cf, ngx_http_apf_server_t *server);

/* NULL while the name has no address. */
ngx_http_apf_address_t *ngx_http_apf_server_address(
    ngx_http_apf_server_t *server);

/* Moves on to the next address, and has the name looked up meanwhile. */
void ngx_http_apf_server_failed(ngx_http_apf_server_t *server);

/* Takes a cluster's "address:port". False if it is not one. */
bool ngx_http_apf_server_moved(ngx_http_apf_server_t *server, ngx_str_t node);


#endif /* NGX_HTTP_APF_SERVER_H */
