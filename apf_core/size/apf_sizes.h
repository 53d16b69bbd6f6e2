/*
 * How large the replies to lists have been.
 *
 * A collection's record is the largest reply that anyone has had from it, in
 * any form. Only a reply of over 1 MiB makes one, so an invented name cannot.
 * A view's record is what one caller last got for one way of asking. It stands
 * in for the collection's, for that caller alone, so a cheap answer is of use
 * to nobody else and a new spelling is charged for the whole collection.
 *
 * The table lies in one flat block. The caller keeps others out, and may die at
 * any store: a record has its key only while its other fields make sense.
 */

#ifndef APF_SIZES_H
#define APF_SIZES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>


#define APF_SIZES_MIN_BYTES 2048
#define APF_SIZES_KEEP_S    86400


typedef struct apf_sizes_s apf_sizes_t;


/* A request for a collection. Its keys are hashes that nobody can predict. */
typedef struct {
    uint64_t collection;
    uint64_t view; /* of that collection, by that caller */
    uint64_t caller;
    bool whole; /* every object, in full */

    /* Its reply may be smaller than others to the same view. */
    bool remainder;

    /* As a watch, it may select nothing and have no bookmark to send. */
    bool may_be_silent;
} apf_list_t;


typedef struct {
    uint64_t bytes; /* before any compression */
    bool complete;  /* else there may have been more */
    bool compact;   /* in a binary encoding, which is smaller than JSON */
} apf_reply_t;


/* The memory must be zeroed, aligned, and APF_SIZES_MIN_BYTES or more. */
apf_sizes_t *apf_sizes_create(void *memory, size_t bytes);

/* In MiB, rounded up. 0 if nothing is known. */
uint32_t apf_sizes_expect(apf_sizes_t *sizes, const apf_list_t *list,
    uint64_t now_ns);

void apf_sizes_learn(apf_sizes_t *sizes, const apf_list_t *list,
    const apf_reply_t *reply, uint64_t now_ns);


/* Most replies are not, and need not take the lock. */
static inline bool
apf_reply_is_news(const apf_reply_t *reply, uint32_t expected_mib)
{
    return expected_mib != 0 || reply->bytes > UINT64_C(1) << 20;
}


#endif /* APF_SIZES_H */
