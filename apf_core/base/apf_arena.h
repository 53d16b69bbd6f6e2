/*
 * Memory that is freed all at once. A zeroed apf_arena_t is an empty arena.
 */

#ifndef APF_ARENA_H
#define APF_ARENA_H

#include "base/apf_string.h"


typedef struct apf_arena_chunk_s apf_arena_chunk_t;

typedef struct {
    apf_arena_chunk_t *chunks;
} apf_arena_t;


/* Room for count zeroed items, or NULL when memory runs out. */
void *apf_arena_alloc(apf_arena_t *arena, size_t count, size_t item_bytes);

/*
 * Returns an array that holds the count items and has room for one more,
 * zeroed, or NULL. The array must have come from this function.
 */
void *apf_arena_grow(apf_arena_t *arena, void *items, size_t count,
    size_t item_bytes);

/* A terminated copy. Its data is NULL when memory runs out. */
apf_str_t apf_arena_copy(apf_arena_t *arena, apf_str_t text);

void apf_arena_free(apf_arena_t *arena);


#endif /* APF_ARENA_H */
