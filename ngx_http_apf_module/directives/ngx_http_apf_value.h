/*
 * Reading text with variables. http/ngx_http_apf_evaluate.h evaluates it.
 */

#ifndef NGX_HTTP_APF_VALUE_H
#define NGX_HTTP_APF_VALUE_H

#include "ngx_http_apf.h"


ngx_http_apf_value_t *ngx_http_apf_value_compile(ngx_conf_t *cf,
    ngx_str_t source);

/* nginx will fail on an unknown variable, but would not say where it is. */
void ngx_http_apf_values_check(ngx_conf_t *cf);

bool ngx_http_apf_is_only_variables(ngx_str_t source);


static ngx_inline bool
ngx_http_apf_has_variables(ngx_str_t source)
{
    return ngx_strlchr(source.data, source.data + source.len, '$') != NULL;
}


#endif /* NGX_HTTP_APF_VALUE_H */
