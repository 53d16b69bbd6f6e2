/*
 * Query parameters, as Go's net/url reads them.
 */

#include "classify/apf_query.h"

#include "base/apf_text.h"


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


static bool
apf_query_decode(apf_request_t *request, apf_str_t text, apf_str_t *value)
{
    if (!apf_str_holds(text, '%') && !apf_str_holds(text, '+')) {
        *value = text;
        return true;
    }

    char *decoded = request->allocate(request, text.len);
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


/* Whether a name with escapes in it decodes to the wanted one. */
static bool
apf_query_spells(apf_str_t text, apf_str_t name)
{
    for (size_t i = 0; i < name.len; i++) {
        if (text.len == 0
            || apf_query_take_byte(&text) != (unsigned char) name.data[i]) {
            return false;
        }
    }

    return text.len == 0;
}


/* The index of the name that the text stands for, or the count. */
static size_t
apf_query_find_name(apf_str_t text, const apf_str_t *names, size_t count)
{
    bool escaped = apf_str_holds(text, '%');
    size_t i = 0;

    while (i < count
           && !(escaped ? apf_query_spells(text, names[i])
                        : apf_str_equal(text, names[i])))
    {
        i++;
    }

    return i;
}


void
apf_request_parameters(apf_request_t *request, const apf_str_t *names,
    size_t count, apf_str_t *values)
{
    apf_str_t query = request->target.query;
    uint64_t initials = UINT64_C(1) << ('%' & 63);

    for (size_t i = 0; i < count; i++) {
        values[i] = (apf_str_t) { 0 };
        initials |= UINT64_C(1) << (names[i].data[0] & 63);
    }

    for (size_t missing = count; missing != 0 && query.len != 0;) {
        apf_str_t pair = apf_str_cut(&query, '&');

        if (pair.len == 0 || !(initials >> (pair.data[0] & 63) & 1)) {
            continue;
        }

        size_t i = apf_query_find_name(apf_str_cut(&pair, '='), names, count);

        /* A pair with a semicolon or a bad escape counts as absent. */
        if (i < count && values[i].data == NULL && !apf_str_holds(pair, ';')) {
            missing -= apf_query_decode(request, pair, &values[i]);
        }
    }
}
