/*
 * The hands of shuffle sharding.
 */

#include "schedule/apf_internal.h"
#include "support/sim_traffic.h"

#include <math.h>


#define FLOWS 40000


static uint64_t
hand_of(sim_t *sim, uint32_t shards, uint32_t size)
{
    uint64_t flow = sim_random(sim, UINT64_MAX);
    uint64_t hand = 0;

    for (uint32_t position = 0; position < size; position++) {
        hand |= UINT64_C(1) << apf_hand_card(flow, shards, position);
    }

    return hand;
}


/* Allows five standard deviations. */
static void
assert_as_often(uint32_t count, double chance)
{
    double margin = 5 * sqrt(FLOWS * chance * (1 - chance)) + 1;

    assert_between(count, FLOWS * chance - margin, FLOWS * chance + margin);
}


static double
choose(uint32_t n, uint32_t k)
{
    return k == 0 ? 1 : n < k ? 0 : choose(n - 1, k - 1) * n / k;
}


static void
a_whole_deck_holds_each_shard_once(void **state)
{
    static const uint32_t decks[] = { 1, 2, 7, 64, 65, 1000, 5000 };

    for (size_t i = 0; i < APF_COUNT(decks); i++) {
        bool dealt[5000] = { false };

        for (uint32_t position = 0; position < decks[i]; position++) {
            uint32_t card = apf_hand_card(i * APF_GOLDEN, decks[i], position);

            assert_in_range(card, 0, decks[i] - 1);
            assert_false(dealt[card]);
            dealt[card] = true;
        }
    }
}


static void
a_flow_fills_the_same_hand_across_a_rebuild(void **state)
{
    sim_level_t level = { "catch-all", 1, .queuing = SIM_SHARDED };
    sim_t *sim = sim_start(1, &level, 1);
    uint64_t hands[2] = { 0 };

    sim_admit_many(sim, 500, (sim_ask_t) { 0 });
    assert_int_equal(sim->scheduler->waiting, 8 * 50);

    for (size_t i = 0; i < APF_COUNT(hands); i++) {
        for (size_t request = 0; request <= 400; request++) {
            hands[i] |= UINT64_C(1)
                        << sim->requests[request].ticket->queue->key;
        }

        apf_scheduler_rebuild(sim->scheduler, sim->now_ns);
    }

    assert_int_equal(__builtin_popcountll(hands[0]), 8);
    assert_int_equal(hands[0], hands[1]);
}


static void
hands_are_evenly_spread(void **state)
{
    sim_t *sim = sim_create(256, 1);

    for (uint32_t shards = 10; shards <= 64; shards += 27) {
        uint32_t counts[64] = { 0 };

        for (int i = 0; i < FLOWS; i++) {
            uint64_t hand = hand_of(sim, shards, 4);

            for (uint32_t shard = 0; shard < shards; shard++) {
                counts[shard] += hand >> shard & 1;
            }
        }

        for (uint32_t shard = 0; shard < shards; shard++) {
            assert_as_often(counts[shard], 4.0 / shards);
        }
    }
}


static void
two_hands_overlap_as_random_ones_do(void **state)
{
    sim_t *sim = sim_create(256, 1);
    uint32_t counts[9] = { 0 };

    for (int i = 0; i < FLOWS; i++) {
        uint64_t first = hand_of(sim, 64, 8);

        counts[__builtin_popcountll(first & hand_of(sim, 64, 8))]++;
    }

    for (uint32_t shared = 0; shared <= 8; shared++) {
        assert_as_often(counts[shared],
            choose(8, shared) * choose(56, 8 - shared) / choose(64, 8));
    }
}


static void
sixteen_flooders_cover_a_hand_as_random_ones_do(void **state)
{
    sim_t *sim = sim_create(256, 1);
    uint32_t covered = 0;
    double chance = 0;

    for (int i = 0; i < FLOWS; i++) {
        uint64_t hand = hand_of(sim, 64, 8);

        for (int flooder = 0; flooder < 16; flooder++) {
            hand &= ~hand_of(sim, 64, 8);
        }

        covered += hand == 0;
    }

    /* By inclusion and exclusion over the shards that all of them miss. */
    for (uint32_t missed = 0; missed <= 8; missed++) {
        chance += pow(-1, missed) * choose(8, missed)
                  * pow(choose(64 - missed, 8) / choose(64, 8), 16);
    }

    assert_as_often(covered, chance);
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_deck_holds_each_shard_once),
        cmocka_unit_test(a_flow_fills_the_same_hand_across_a_rebuild),
        cmocka_unit_test(hands_are_evenly_spread),
        cmocka_unit_test(two_hands_overlap_as_random_ones_do),
        cmocka_unit_test(sixteen_flooders_cover_a_hand_as_random_ones_do),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
