/*
 * An array of records of one size. Each begins with a pointer, which links the
 * free ones. Memory beyond the most that was ever in use is never touched.
 */

#ifndef APF_POOL_H
#define APF_POOL_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>


typedef struct {
    char *records;
    void *free;
    uint32_t record_bytes;
    uint32_t capacity;
    uint32_t touched; /* records that have ever been taken */
    uint32_t used;
} apf_pool_t;


static inline void *
apf_pool_at(const apf_pool_t *pool, uint32_t index)
{
    return pool->records + (size_t) index * pool->record_bytes;
}


static inline uint32_t
apf_pool_left(const apf_pool_t *pool)
{
    return pool->capacity - pool->used;
}


/* The record is as it was given back, or zeroed. NULL when none is left. */
static inline void *
apf_pool_take(apf_pool_t *pool)
{
    void *record = pool->free;

    if (record != NULL) {
        memcpy(&pool->free, record, sizeof(void *));

    } else if (pool->touched < pool->capacity) {
        record = apf_pool_at(pool, pool->touched++);

    } else {
        return NULL;
    }

    pool->used++;

    return record;
}


static inline void
apf_pool_give(apf_pool_t *pool, void *record)
{
    memcpy(record, &pool->free, sizeof(void *));
    pool->free = record;
    pool->used--;
}


/* Counts every touched record as taken, so that a rebuild can give back. */
static inline void
apf_pool_take_all(apf_pool_t *pool)
{
    pool->free = NULL;
    pool->used = pool->touched;
}


#endif /* APF_POOL_H */
