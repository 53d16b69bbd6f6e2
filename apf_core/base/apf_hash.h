/*
 * xxHash, inlined: most keys are a few bytes, and a call would double their
 * cost.
 */

#ifndef APF_HASH_H
#define APF_HASH_H

#include "base/apf_string.h"

#include <stdint.h>

#define XXH_INLINE_ALL
#include <xxhash.h>


/* The same in every process and release, so not for what callers choose. */
static inline uint64_t
apf_hash(apf_str_t text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text.data, text.len, seed);
}


#endif /* APF_HASH_H */
