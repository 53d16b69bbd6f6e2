/*
 * An arena, as a chain of allocations.
 */

#include "base/apf_arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>


#define APF_ARENA_CHUNK_BYTES 16384


struct apf_arena_chunk_s {
    apf_arena_chunk_t *next;
    size_t used_bytes;
    size_t size_bytes;
    alignas(max_align_t) char data[];
};


void *
apf_arena_alloc(apf_arena_t *arena, size_t count, size_t item_bytes)
{
    if (item_bytes != 0 && count > SIZE_MAX / 2 / item_bytes) {
        return NULL;
    }

    size_t alignment = alignof(max_align_t);
    size_t bytes = (count * item_bytes + alignment - 1) / alignment * alignment;

    apf_arena_chunk_t *chunk = arena->chunks;

    if (chunk == NULL || chunk->size_bytes - chunk->used_bytes < bytes) {
        size_t size_bytes =
            bytes > APF_ARENA_CHUNK_BYTES ? bytes : APF_ARENA_CHUNK_BYTES;

        chunk = calloc(1, sizeof(apf_arena_chunk_t) + size_bytes);
        if (chunk == NULL) {
            return NULL;
        }

        chunk->size_bytes = size_bytes;
        chunk->next = arena->chunks;
        arena->chunks = chunk;
    }

    chunk->used_bytes += bytes;

    return chunk->data + chunk->used_bytes - bytes;
}


void *
apf_arena_grow(apf_arena_t *arena, void *items, size_t count, size_t item_bytes)
{
    /* Arrays double, so one is full just when its count is a power of two. */
    if ((count & (count - 1)) != 0) {
        return items;
    }

    void *larger = apf_arena_alloc(arena, count ? 2 * count : 1, item_bytes);

    if (larger != NULL && count != 0) {
        memcpy(larger, items, count * item_bytes);
    }

    return larger;
}


apf_str_t
apf_arena_copy(apf_arena_t *arena, apf_str_t text)
{
    char *data = apf_arena_alloc(arena, text.len + 1, 1);

    if (data == NULL) {
        return (apf_str_t) { 0, NULL };
    }

    if (text.len != 0) {
        memcpy(data, text.data, text.len);
    }

    return (apf_str_t) { text.len, data };
}


void
apf_arena_free(apf_arena_t *arena)
{
    while (arena->chunks != NULL) {
        apf_arena_chunk_t *chunk = arena->chunks;

        arena->chunks = chunk->next;
        free(chunk);
    }
}
