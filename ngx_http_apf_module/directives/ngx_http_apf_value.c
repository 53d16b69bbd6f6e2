#include "directives/ngx_http_apf_value.h"


/* Most values are one variable, which needs no script and no copy. */
static bool
ngx_http_apf_is_lone_variable(ngx_str_t source)
{
    if (source.len < 2 || source.data[0] != '$' || isdigit(source.data[1])) {
        return false;
    }

    for (size_t i = 1; i < source.len; i++) {
        if (!isalnum(source.data[i]) && source.data[i] != '_') {
            return false;
        }
    }

    return true;
}


ngx_http_apf_value_t *
ngx_http_apf_value_compile(ngx_conf_t *cf, ngx_str_t source)
{
    ngx_http_apf_value_t *value =
        ngx_pcalloc(cf->pool, sizeof(ngx_http_apf_value_t));
    if (value == NULL) {
        return NULL;
    }

    if (ngx_http_apf_is_lone_variable(source)) {
        ngx_str_t name = { source.len - 1, source.data + 1 };

        value->index = ngx_http_get_variable_index(cf, &name);

        return value->index != NGX_ERROR ? value : NULL;
    }

    ngx_http_compile_complex_value_t ccv = {
        .cf = cf,
        .value = &source,
        .complex_value = &value->complex,
    };

    value->index = NGX_ERROR;

    return ngx_http_compile_complex_value(&ccv) == NGX_OK ? value : NULL;
}
