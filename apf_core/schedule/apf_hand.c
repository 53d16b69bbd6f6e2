/*
 * Shuffle sharding. A flow's hash cuts the deck of shards, and the card on top
 * is the first of its hand: the only one that a quiet level looks at. The rest
 * are shuffled by a Feistel network, which yields any one card without the
 * others, so hands need no memory and may be of any size.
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

#pragma GCC unroll 8
    for (uint64_t round = 0; round < APF_FEISTEL_ROUNDS; round++) {
        uint64_t mixed = (flow + (round << 32 | right)) * APF_GOLDEN;

        mixed = (mixed ^ mixed >> 32) * APF_GOLDEN;

        uint32_t next = left ^ (uint32_t) (mixed >> (64 - half_bits));

        left = right;
        right = next;
    }

    return left << half_bits | right;
}


static APF_DETOUR uint32_t
apf_shuffle(uint64_t flow, uint32_t cards, uint32_t card)
{
    uint32_t half_bits = 3;

    while (UINT64_C(1) << 2 * half_bits < cards) {
        half_bits++;
    }

    /* Skipping the values past the last card keeps it a permutation. */
    do {
        card = apf_feistel(flow, card, half_bits);
    } while (card >= cards);

    return card;
}


uint32_t
apf_hand_card(uint64_t flow, uint32_t shards, uint32_t position)
{
    uint64_t cut = (flow * APF_GOLDEN >> 32) * shards >> 32;

    if (position == 0) {
        return (uint32_t) cut;
    }

    uint64_t depth = 1 + apf_shuffle(flow, shards - 1, position - 1);

    return (uint32_t) ((cut + depth) % shards);
}
