/*
 * Escaping control characters. Text that has none is not copied.
 */

#include "http/ngx_http_apf_printable.h"


APF_DETOUR apf_str_t
ngx_http_apf_printable(ngx_pool_t *pool, apf_str_t text)
{
    size_t controls = 0;

    for (size_t i = 0; i < text.len; i++) {
        controls += ngx_http_apf_is_control(text.data[i]);
    }

    if (controls == 0) {
        return text;
    }

    u_char *escaped = ngx_pnalloc(pool, text.len + 2 * controls);
    u_char *p = escaped;

    for (size_t i = 0; escaped != NULL && i < text.len; i++) {
        p = ngx_sprintf(p,
            ngx_http_apf_is_control(text.data[i]) ? "%%%02Xd" : "%c",
            text.data[i]);
    }

    return (apf_str_t) { p - escaped, (char *) escaped };
}
