/*
 * Which of nginx's "*_pass" directives serves a request, or whether DAV does.
 */

#ifndef NGX_HTTP_APF_GATEWAY_H
#define NGX_HTTP_APF_GATEWAY_H

#include "ngx_http_apf.h"


ngx_int_t ngx_http_apf_gateways_init(ngx_conf_t *cf);

/* Whether nginx will read the whole body before it calls the backend. */
bool ngx_http_apf_gateway_buffers_body(ngx_http_request_t *r);

/* Whether the backend spends a process on a request for as long as it lasts. */
bool ngx_http_apf_gateway_holds_process(ngx_http_request_t *r);


#endif /* NGX_HTTP_APF_GATEWAY_H */
