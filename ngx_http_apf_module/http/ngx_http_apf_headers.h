/*
 * Reading and adding headers.
 */

#ifndef NGX_HTTP_APF_HEADERS_H
#define NGX_HTTP_APF_HEADERS_H

#include "ngx_http_apf.h"


/* Both strings must live as long as the request. */
static ngx_inline ngx_table_elt_t *
ngx_http_apf_add_header(ngx_list_t *headers, apf_str_t name, apf_str_t value)
{
    ngx_list_part_t *last = headers->last;

    /* There is nearly always room, and the call costs more than the header. */
    ngx_table_elt_t *header =
        last->nelts < headers->nalloc
            ? (ngx_table_elt_t *) last->elts + last->nelts++
            : ngx_list_push(headers);

    if (header != NULL) {
        *header = (ngx_table_elt_t) {
            .hash = 1,
            .key = ngx_http_apf_to_ngx(name),
            .value = ngx_http_apf_to_ngx(value),
        };
    }

    return header;
}


static ngx_inline bool
ngx_http_apf_header_is(const ngx_table_elt_t *header, apf_str_t name)
{
    return header->key.len == name.len
           && ngx_strncasecmp(header->key.data, (u_char *) name.data, name.len)
                  == 0;
}


static ngx_inline bool
ngx_http_apf_has_body(const ngx_http_request_t *r)
{
    return r->headers_in.content_length_n > 0 || r->headers_in.chunked;
}


#endif /* NGX_HTTP_APF_HEADERS_H */
