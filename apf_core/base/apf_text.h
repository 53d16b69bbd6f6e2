/*
 * Small operations on text, in ASCII whatever the locale.
 */

#ifndef APF_TEXT_H
#define APF_TEXT_H

#include "base/apf_string.h"


static inline apf_str_t
apf_str_head(apf_str_t text, size_t len)
{
    return (apf_str_t) { len, text.data };
}


static inline apf_str_t
apf_str_skip(apf_str_t text, size_t len)
{
    return (apf_str_t) { text.len - len, text.data + len };
}


static inline bool
apf_str_ends_in(apf_str_t text, char last)
{
    return text.len != 0 && text.data[text.len - 1] == last;
}


static inline bool
apf_str_holds(apf_str_t text, char c)
{
    return text.len != 0 && memchr(text.data, c, text.len) != NULL;
}


static inline bool
apf_str_contains(apf_str_t text, apf_str_t part)
{
    for (; text.len >= part.len; text = apf_str_skip(text, 1)) {
        if (apf_str_starts_with(text, part)) {
            return true;
        }
    }

    return false;
}


/* Takes the text before the separator, and the separator, off the front. */
static inline apf_str_t
apf_str_cut(apf_str_t *text, char separator)
{
    apf_str_t head = *text;
    const char *end = head.len ? memchr(head.data, separator, head.len) : NULL;

    if (end == NULL) {
        text->len = 0;
        return head;
    }

    head.len = (size_t) (end - head.data);
    *text = apf_str_skip(*text, head.len + 1);

    return head;
}


static inline bool
apf_is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}


static inline apf_str_t
apf_str_trim(apf_str_t text)
{
    while (text.len != 0 && apf_is_blank(text.data[0])) {
        text = apf_str_skip(text, 1);
    }

    while (text.len != 0 && apf_is_blank(text.data[text.len - 1])) {
        text.len--;
    }

    return text;
}


static inline char
apf_lower(char c)
{
    return (char) (c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}


static inline char
apf_upper(char c)
{
    return (char) (c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c);
}


/* The byte that two hexadecimal digits at the front stand for, or -1. */
static inline int
apf_hex_byte(apf_str_t text)
{
    int byte = 0;

    if (text.len < 2) {
        return -1;
    }

    for (size_t i = 0; i < 2; i++) {
        char c = apf_lower(text.data[i]);

        if (c >= '0' && c <= '9') {
            byte = byte * 16 + c - '0';

        } else if (c >= 'a' && c <= 'f') {
            byte = byte * 16 + c - 'a' + 10;

        } else {
            return -1;
        }
    }

    return byte;
}


/* nginx removes quotes around a whole parameter only, not after its "=". */
static inline apf_str_t
apf_unquote(apf_str_t text)
{
    if (text.len >= 2 && (text.data[0] == '"' || text.data[0] == '\'')) {
        apf_str_t inner = { text.len - 2, text.data + 1 };

        if (apf_str_ends_in(text, text.data[0])
            && !apf_str_holds(inner, text.data[0])) {
            return inner;
        }
    }

    return text;
}


#endif /* APF_TEXT_H */
