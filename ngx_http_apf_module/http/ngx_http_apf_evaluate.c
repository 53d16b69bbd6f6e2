/*
 * Evaluating a value by the cheapest way: as a header, a variable or a script.
 */

#include "http/ngx_http_apf_evaluate.h"


/*
 * Five times cheaper than nginx's look-up, which folds each name again. Returns
 * false, for nginx to decide, if a header might be a repeat or another
 * spelling.
 */
static bool
ngx_http_apf_find_header(const ngx_http_request_t *r,
    const ngx_http_apf_value_t *value, apf_str_t *text)
{
    const ngx_table_elt_t *found = NULL;
    ngx_str_t name = value->header;
    size_t last = name.len - 1;

    for (const ngx_list_part_t *part = &r->headers_in.headers.part; part;
         part = part->next)
    {
        const ngx_table_elt_t *header = part->elts;

        for (ngx_uint_t n = part->nelts; n != 0; n--, header++) {
            /* The bit folds a letter's case, and every digit has it. */
            if (header->key.len != name.len || header->hash == 0
                || (header->key.data[last] | 0x20) != name.data[last])
            {
                continue;
            }

            /* Some modules add headers with a hash of 1 and no lowcase_key. */
            if (found != NULL || header->hash != value->header_hash) {
                return false;
            }

            found = header;
        }
    }

    *text = found ? ngx_http_apf_from_ngx(found->value) : APF_STR("");

    return !found || ngx_memcmp(found->lowcase_key, name.data, name.len) == 0;
}


static APF_DETOUR apf_str_t
ngx_http_apf_value_join(ngx_http_request_t *r, ngx_http_apf_value_t *value)
{
    ngx_str_t joined;

    return ngx_http_complex_value(r, &value->complex, &joined) == NGX_OK
               ? ngx_http_apf_from_ngx(joined)
               : APF_STR("");
}


apf_str_t
ngx_http_apf_value_get(ngx_http_request_t *r, ngx_http_apf_value_t *value)
{
    apf_str_t text;

    if (value->header.len != 0 && ngx_http_apf_find_header(r, value, &text)) {
        return text;
    }

    if (value->index == NGX_ERROR) {
        return ngx_http_apf_value_join(r, value);
    }

    ngx_http_variable_value_t *variable =
        ngx_http_get_flushed_variable(r, value->index);

    return variable == NULL || variable->not_found
               ? APF_STR("")
               : (apf_str_t) { variable->len, (char *) variable->data };
}
