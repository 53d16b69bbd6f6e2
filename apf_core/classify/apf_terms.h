/*
 * A set of exact values and prefixes, searched by hashing.
 *
 * Most values are turned away by their length, or by two bytes of a would-be
 * prefix, before any hash is computed. The set never changes once requests
 * arrive, so a caller cannot lengthen its chains.
 */

#ifndef APF_TERMS_H
#define APF_TERMS_H

#include "base/apf_arena.h"

#include <stdint.h>


typedef struct {
    apf_str_t text;
    bool is_prefix;
    void *data; /* for the set's owner */
} apf_term_t;


typedef struct {
    size_t last;      /* the offset of their last byte */
    uint64_t samples; /* a bit by apf_prefix_sample() */
} apf_prefix_length_t;


/* A zeroed apf_terms_t is an empty set. */
typedef struct {
    uint64_t exact_lengths; /* by apf_terms_bit() */

    apf_prefix_length_t *prefix_lengths; /* ascending */
    size_t prefix_length_count;

    apf_term_t **slots; /* at most half are used */
    size_t slot_mask;

    apf_term_t **items; /* in the order they were added */
    size_t count;
} apf_terms_t;


/*
 * Returns the term, new or not, or NULL when memory runs out. The text is not
 * copied, and that of a prefix is not empty.
 */
apf_term_t *apf_terms_add(apf_terms_t *terms, apf_arena_t *arena,
    apf_str_t text, bool is_prefix);

/* The very term, or NULL. The set is not empty. */
apf_term_t *apf_terms_find(const apf_terms_t *terms, apf_str_t text,
    bool is_prefix);


static inline uint64_t
apf_terms_bit(size_t number)
{
    return (uint64_t) 1 << (number % 64);
}


static inline bool
apf_terms_has_bit(uint64_t bits, size_t number)
{
    return bits >> (number % 64) & 1;
}


/* Prefixes tend to start and end alike, so the middle byte counts too. */
static inline size_t
apf_prefix_sample(const char *data, size_t last)
{
    return (unsigned char) (data[last] + data[last / 2]);
}


/* The term that is exactly this value, or NULL. */
static inline apf_term_t *
apf_terms_exact(const apf_terms_t *terms, apf_str_t value)
{
    return apf_terms_has_bit(terms->exact_lengths, value.len)
               ? apf_terms_find(terms, value, false)
               : NULL;
}


/* The next prefix of this value, or NULL. The cursor starts at 0. */
static inline apf_term_t *
apf_terms_next_prefix(const apf_terms_t *terms, apf_str_t value, size_t *cursor)
{
    while (*cursor < terms->prefix_length_count) {
        apf_prefix_length_t length = terms->prefix_lengths[(*cursor)++];

        if (length.last >= value.len) {
            break;
        }

        if (apf_terms_has_bit(length.samples,
                apf_prefix_sample(value.data, length.last)))
        {
            apf_str_t head = { length.last + 1, value.data };
            apf_term_t *term = apf_terms_find(terms, head, true);

            if (term != NULL) {
                return term;
            }
        }
    }

    return NULL;
}


static inline bool
apf_terms_have_prefix_of(const apf_terms_t *terms, apf_str_t value)
{
    size_t cursor = 0;

    return apf_terms_next_prefix(terms, value, &cursor) != NULL;
}


static inline bool
apf_terms_match(const apf_terms_t *terms, apf_str_t value)
{
    return apf_terms_exact(terms, value) != NULL
           || apf_terms_have_prefix_of(terms, value);
}


#endif /* APF_TERMS_H */
