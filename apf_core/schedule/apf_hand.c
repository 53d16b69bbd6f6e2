/*
 * Shuffle sharding. A flow's hand is the start of a permutation of the shards
 * that the flow's hash selects. A Feistel network yields any one card without
 * the others, so hands need no memory and may be of any size.
 */

#include "schedule/apf_internal.h"


/* Small decks need this many rounds before pairs of cards look independent. */
#define APF_FEISTEL_ROUNDS 8


static uint32_t
apf_feistel(uint64_t flow, uint32_t card, uint32_t half_bits)
{
    uint32_t mask = (UINT32_C(1) << half_bits) - 1;
    uint32_t left = card >> half_bits;
    uint32_t right = card & mask;

    for (uint64_t round = 0; round < APF_FEISTEL_ROUNDS; round++) {
        uint64_t mixed = (flow + (round << 32 | right)) * APF_GOLDEN;

        mixed = (mixed ^ mixed >> 32) * APF_GOLDEN;

        uint32_t next = left ^ (uint32_t) (mixed >> (64 - half_bits));

        left = right;
        right = next;
    }

    return left << half_bits | right;
}


uint32_t
apf_hand_card(uint64_t flow, uint32_t shards, uint32_t position)
{
    uint32_t half_bits = 3;

    while (UINT64_C(1) << 2 * half_bits < shards) {
        half_bits++;
    }

    /* Skipping the values past the last shard keeps it a permutation. */
    uint32_t card = position;

    do {
        card = apf_feistel(flow, card, half_bits);
    } while (card >= shards);

    return card;
}
