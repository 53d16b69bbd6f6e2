/*
 * Dividing seats between priority levels.
 */

#ifndef APF_SEATS_H
#define APF_SEATS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>


#define APF_MAX_SEATS  1000000
#define APF_MAX_LEVELS 256

#define APF_UNLIMITED UINT32_MAX


typedef struct {
    uint32_t shares;
    uint32_t lendable_percent;
    uint32_t borrowing_limit_percent; /* or APF_UNLIMITED */

    /* The results of apf_seats_divide(). */
    uint32_t nominal;
    uint32_t lower; /* never lent */
    uint64_t upper; /* with all that it may borrow */
} apf_seats_t;


/*
 * Divides total between at most APF_MAX_LEVELS levels by largest remainder,
 * ties to the earlier level, so that the nominal seats add up exactly and each
 * level with shares has one. Returns false if total is too small for that, and
 * then leaves every level with no nominal seats and free to borrow.
 *
 * A borrowing limit is a percentage of the level's exact quota, rounded up.
 */
bool apf_seats_divide(uint32_t total, apf_seats_t *const *levels, size_t count);


#endif /* APF_SEATS_H */
