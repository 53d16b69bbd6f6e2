/*
 * Seats are divided as kube-apiserver divides them, but add up exactly.
 */

#include "support/classify_zone.h"
#include "support/recording.h"


/* Recordings that have too few seats to be both exact and within one. */
static size_t refused_count;
static size_t squeezed_count;


static int64_t
number(const apf_node_t *object, const char *key)
{
    const apf_node_t *node = recording_member(object, key);

    return node->kind != APF_NODE_NULL ? (int64_t) node->number : APF_UNLIMITED;
}


static void
check_within_one(const apf_node_t *level, const char *key, uint64_t ours)
{
    if (llabs(number(level, key) - (int64_t) ours) > 1) {
        fail_msg("line %u: %s of %s is %zu", level->line, key,
            recording_text(level, "name"), (size_t) ours);
    }
}


static void
replay_case(const apf_node_t *line)
{
    const apf_node_t *levels = recording_member(line, "levels");
    int64_t total = number(line, "total");
    int64_t sharers = 0;
    int64_t least_within_one = 0;
    apf_seats_t seats[APF_MAX_LEVELS];
    apf_seats_t *pointers[APF_MAX_LEVELS];

    for (size_t i = 0; i < levels->count; i++) {
        const apf_node_t *level = levels->entries[i].value;
        int64_t nominal = number(level, "nominal");

        seats[i] = (apf_seats_t) {
            .shares = number(level, "shares"),
            .lendable_percent = number(level, "lendable_percent"),
            .borrowing_limit_percent = number(level, "borrowing_limit_percent"),
        };

        pointers[i] = &seats[i];
        sharers += seats[i].shares != 0;
        least_within_one += nominal - (nominal > 1);
    }

    if (!apf_seats_divide(total, pointers, levels->count)) {
        assert_true(sharers > total);
        refused_count++;
        return;
    }

    int64_t sum = 0;

    for (size_t i = 0; i < levels->count; i++) {
        const apf_node_t *level = levels->entries[i].value;

        sum += seats[i].nominal;
        assert_int_equal(seats[i].nominal != 0, seats[i].shares != 0);

        if (least_within_one <= total) {
            check_within_one(level, "nominal", seats[i].nominal);
            check_within_one(level, "lower", seats[i].lower);
            check_within_one(level, "upper", seats[i].upper);
        }
    }

    assert_int_equal(sum, total);
    squeezed_count += least_within_one > total;
}


static void
recorded_seats_are_within_one_and_add_up(void **state)
{
    assert_int_equal(recording_replay("t/data/seats/cases.jsonl", replay_case),
        23);
    assert_int_equal(refused_count, 2);
    assert_int_equal(squeezed_count, 2);
}


static uint32_t
nominal_of(const char *name)
{
    return apf_policy_level(&zone.policy, apf_name_id(apf_str(name)))
        ->seats.nominal;
}


static void
the_largest_remainder_gets_the_spare_seat(void **state)
{
    zone_load("level a shares=1\nlevel b shares=4\nlevel catch-all shares=2",
        "");

    assert_int_equal(nominal_of("a"), 14);
    assert_int_equal(nominal_of("b"), 57);
    assert_int_equal(nominal_of("catch-all"), 29);
}


static void
a_tiny_share_still_gets_a_seat(void **state)
{
    zone_load("level big shares=100000\nlevel none shares=0", "");

    assert_int_equal(nominal_of("big"), 99);
    assert_int_equal(nominal_of("catch-all"), 1);
    assert_int_equal(nominal_of("none"), 0);
    assert_int_equal(nominal_of("exempt"), 0);
}


static void
seats_that_no_level_could_use_are_an_error(void **state)
{
    assert_non_null(strstr(zone_try("level catch-all shares=0", ""),
        "no priority level can use the seats"));
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recorded_seats_are_within_one_and_add_up),
        cmocka_unit_test(the_largest_remainder_gets_the_spare_seat),
        cmocka_unit_test(a_tiny_share_still_gets_a_seat),
        cmocka_unit_test(seats_that_no_level_could_use_are_an_error),
    };

    return cmocka_run_group_tests(tests, NULL, zone_free);
}
