/*
 * A run of bytes that someone else owns. It is not terminated, and may hold
 * any byte, zero included.
 */

#ifndef APF_STRING_H
#define APF_STRING_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>


typedef struct {
    size_t len;
    const char *data;
} apf_str_t;


typedef struct {
    apf_str_t *items;
    size_t count;
} apf_strings_t;


#define APF_STR_INIT(literal)                                                  \
    {                                                                          \
        sizeof(literal) - 1, literal                                           \
    }
#define APF_STR(literal) ((apf_str_t) APF_STR_INIT(literal))

/* The arguments for "%.*s". */
#define APF_STR_ARG(s) (int) (s).len, (s).data

#define APF_COUNT(array) (sizeof(array) / sizeof((array)[0]))


static inline apf_str_t
apf_str(const char *terminated)
{
    return (apf_str_t) { strlen(terminated), terminated };
}


static inline bool
apf_str_starts_with(apf_str_t text, apf_str_t prefix)
{
    return text.len >= prefix.len
           && (prefix.len == 0
               || memcmp(text.data, prefix.data, prefix.len) == 0);
}


static inline bool
apf_str_equal(apf_str_t a, apf_str_t b)
{
    return a.len == b.len && apf_str_starts_with(a, b);
}


#endif /* APF_STRING_H */
