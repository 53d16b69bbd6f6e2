/*
 * Text with variables.
 */

#ifndef NGX_HTTP_APF_VALUE_H
#define NGX_HTTP_APF_VALUE_H

#include "ngx_http_apf.h"


ngx_http_apf_value_t *ngx_http_apf_value_compile(ngx_conf_t *cf,
    ngx_str_t                                                source);

/* nginx will fail on an unknown variable, but would not say where it is. */
void ngx_http_apf_values_check(ngx_conf_t *cf);

/* Empty if it cannot be evaluated. */
apf_str_t ngx_http_apf_value_get(ngx_http_request_t *r,
    ngx_http_apf_value_t                            *value);

bool ngx_http_apf_is_only_variables(ngx_str_t source);


static ngx_inline bool
ngx_http_apf_has_variables(ngx_str_t source)
{
    return ngx_strlchr(source.data, source.data + source.len, '$') != NULL;
}


#endif /* NGX_HTTP_APF_VALUE_H */
