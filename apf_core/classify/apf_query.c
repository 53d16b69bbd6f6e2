/*
 * Query parameters, as Go's net/url reads them.
 */

#include "classify/apf_request.h"

#include "policy/apf_text.h"


/* Takes one decoded byte off the front, or returns -1 for a bad escape. */
static int
apf_query_take_byte(apf_str_t *text)
{
    unsigned char c = (unsigned char) text->data[0];

    *text = apf_str_skip(*text, 1);

    if (c != '%') {
        return c == '+' ? ' ' : c;
    }

    int byte = apf_hex_byte(*text);

    if (byte >= 0) {
        *text = apf_str_skip(*text, 2);
    }

    return byte;
}


/* If the pair has this name, leaves only its value. */
static bool
apf_query_take_name(apf_str_t *pair, apf_str_t name)
{
    for (size_t i = 0; i < name.len; i++) {
        if (pair->len == 0
            || apf_query_take_byte(pair) != (unsigned char) name.data[i]) {
            return false;
        }
    }

    return apf_str_cut(pair, '=').len == 0;
}


static bool
apf_query_decode(apf_request_t *request, apf_str_t text, apf_str_t *value)
{
    if (!apf_str_holds(text, '%') && !apf_str_holds(text, '+')) {
        *value = text;
        return true;
    }

    char  *decoded = request->allocate(request, text.len);
    size_t len = 0;

    if (decoded == NULL) {
        return false;
    }

    while (text.len != 0) {
        int byte = apf_query_take_byte(&text);

        if (byte < 0) {
            return false;
        }

        decoded[len++] = (char) byte;
    }

    *value = (apf_str_t) { len, decoded };

    return true;
}


bool
apf_request_parameter(apf_request_t *request, apf_str_t name, apf_str_t *value)
{
    apf_str_t query = request->target.query;

    while (query.len != 0) {
        apf_str_t pair = apf_str_cut(&query, '&');

        if (pair.len < name.len
            || (pair.data[0] != name.data[0] && pair.data[0] != '%'))
        {
            continue;
        }

        /* A pair with a semicolon or a bad escape counts as absent. */
        if (apf_query_take_name(&pair, name) && !apf_str_holds(pair, ';')
            && apf_query_decode(request, pair, value))
        {
            return true;
        }
    }

    return false;
}
