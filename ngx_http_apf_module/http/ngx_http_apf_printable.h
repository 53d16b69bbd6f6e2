/*
 * A caller's text, made safe for a header or a line of the log.
 */

#ifndef NGX_HTTP_APF_PRINTABLE_H
#define NGX_HTTP_APF_PRINTABLE_H

#include "ngx_http_apf.h"


/* With control characters as %XX. Its data is NULL when memory runs out. */
apf_str_t ngx_http_apf_printable(ngx_pool_t *pool, apf_str_t text);


static ngx_inline bool
ngx_http_apf_is_control(char c)
{
    return (u_char) c < ' ' || c == '\x7f';
}


#endif /* NGX_HTTP_APF_PRINTABLE_H */
