/*
 * What text with variables comes to for one request.
 */

#ifndef NGX_HTTP_APF_EVALUATE_H
#define NGX_HTTP_APF_EVALUATE_H

#include "ngx_http_apf.h"


/* Empty if it cannot be evaluated. */
apf_str_t ngx_http_apf_value_get(ngx_http_request_t *r,
    ngx_http_apf_value_t *value);


#endif /* NGX_HTTP_APF_EVALUATE_H */
