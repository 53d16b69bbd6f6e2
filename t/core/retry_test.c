/*
 * The Retry-After of a level.
 */

#include "support/sim.h"


typedef struct {
    apf_retry_t retry;
    uint64_t now_ns;
} level_t;


/* Returns the last value, and checks that each is at least the one before. */
static uint32_t
keep_refusing(level_t *level, uint32_t per_second, uint32_t seconds)
{
    uint32_t after_s = 1;

    for (uint32_t i = 0; i < per_second * seconds; i++) {
        uint32_t before_s = after_s;

        level->now_ns += APF_NS_PER_S / per_second + 1;
        after_s = apf_retry_after(&level->retry, level->now_ns);
        assert_in_range(after_s, before_s, 32);
    }

    return after_s;
}


static uint32_t
after_silence(level_t level, uint32_t seconds)
{
    return apf_retry_after(&level.retry, level.now_ns + SIM_S(seconds));
}


static void
a_burst_is_told_one_second(void **state)
{
    level_t level = { .now_ns = SIM_S(5000) };

    assert_int_equal(keep_refusing(&level, 1000, 1), 1);
    assert_int_equal(after_silence(level, 10), 1);
}


static void
a_trickle_is_told_one_second(void **state)
{
    level_t level = { .now_ns = SIM_S(5000) };

    assert_int_equal(keep_refusing(&level, 2, 600), 1);
}


static void
it_doubles_up_to_32_while_refusals_go_on(void **state)
{
    level_t level = { .now_ns = SIM_S(5000) };

    assert_int_equal(keep_refusing(&level, 10, 2), 2);
    assert_int_equal(keep_refusing(&level, 10, 6), 8);
    assert_int_equal(keep_refusing(&level, 10, 24), 32);
    assert_int_equal(keep_refusing(&level, 10, 600), 32);
}


static void
it_falls_with_time(void **state)
{
    level_t level = { .now_ns = SIM_S(5000) };
    uint32_t before_s = keep_refusing(&level, 100, 100);

    for (uint32_t seconds = 0; seconds <= 94; seconds++) {
        uint32_t after_s = after_silence(level, seconds);

        assert_in_range(after_s, seconds < 30 ? 32 : 1, before_s);
        before_s = after_s;
    }

    assert_int_equal(before_s, 1);
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_burst_is_told_one_second),
        cmocka_unit_test(a_trickle_is_told_one_second),
        cmocka_unit_test(it_doubles_up_to_32_while_refusals_go_on),
        cmocka_unit_test(it_falls_with_time),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
