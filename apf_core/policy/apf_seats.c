/*
 * Apportioning seats by shares, and working out each level's limits.
 */

#include "policy/apf_seats.h"

#include <stdlib.h>


/* A level's claim to a seat that whole quotas leave over. */
typedef struct {
    int64_t shortfall; /* below its exact quota, in 1/shares of a seat */
    size_t index;
} apf_claim_t;


static int
apf_claim_compare(const void *one, const void *two)
{
    const apf_claim_t *a = one;
    const apf_claim_t *b = two;

    if (a->shortfall != b->shortfall) {
        return a->shortfall > b->shortfall ? -1 : 1;
    }

    return a->index < b->index ? -1 : 1;
}


/* Halves go up, as in Kubernetes. */
static uint64_t
apf_percent_of(uint32_t seats, uint32_t percent)
{
    return ((uint64_t) seats * percent + 50) / 100;
}


static void
apf_seats_apportion(uint32_t total, apf_seats_t *const *levels, size_t count,
    int64_t shares)
{
    apf_claim_t claims[APF_MAX_LEVELS];
    size_t claim_count = 0;
    int64_t left = total;

    for (size_t i = 0; i < count; i++) {
        if (levels[i]->shares != 0) {
            int64_t quota = (int64_t) total * levels[i]->shares;
            int64_t nominal = quota < shares ? 1 : quota / shares;

            levels[i]->nominal = (uint32_t) nominal;
            left -= nominal;
            claims[claim_count++] =
                (apf_claim_t) { quota - nominal * shares, i };
        }
    }

    qsort(claims, claim_count, sizeof(apf_claim_t), apf_claim_compare);

    for (size_t i = 0; i < claim_count && left > 0; i++, left--) {
        levels[claims[i].index]->nominal++;
    }

    /* The seats of levels that were raised to one come from the weakest claims.
     */
    while (left < 0) {
        for (size_t i = claim_count; i-- > 0 && left < 0;) {
            apf_seats_t *level = levels[claims[i].index];

            if (level->nominal > 1) {
                level->nominal--;
                left++;
            }
        }
    }
}


bool
apf_seats_divide(uint32_t total, apf_seats_t *const *levels, size_t count)
{
    int64_t shares = 0;
    size_t sharers = 0;

    for (size_t i = 0; i < count; i++) {
        shares += levels[i]->shares;
        sharers += levels[i]->shares != 0;
        levels[i]->nominal = 0;
    }

    bool enough = sharers <= total;

    if (enough && shares != 0) {
        apf_seats_apportion(total, levels, count, shares);
    }

    for (size_t i = 0; i < count; i++) {
        apf_seats_t *level = levels[i];
        uint64_t lendable =
            apf_percent_of(level->nominal, level->lendable_percent);

        level->lower = level->nominal - (uint32_t) lendable;
        level->upper = level->nominal;

        if (level->borrowing_limit_percent == APF_UNLIMITED) {
            level->upper += total;

        } else if (enough && shares != 0) {
            /* Of Kubernetes' nominal seats, lest a difference be multiplied. */
            int64_t quota = (int64_t) total * level->shares;

            level->upper +=
                apf_percent_of((uint32_t) ((quota + shares - 1) / shares),
                    level->borrowing_limit_percent);

        } else {
            level->upper = level->shares != 0;
        }
    }

    return enough;
}
