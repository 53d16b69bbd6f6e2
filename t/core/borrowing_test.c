/*
 * Seats between priority levels.
 */

#include "support/sim_traffic.h"


#define QUEUES SIM_PER_FLOW(400)

#define START(seats, levels) sim_start(seats, levels, APF_COUNT(levels))


static const sim_level_t borrower_and_lender[] = {
    { "catch-all", 10, 0, 100, QUEUES },
    { "lender", 10, 100, 0, QUEUES },
};


static uint32_t
held(sim_t *sim, const char *name)
{
    return sim_level(sim, name)->seats_in_use;
}


static void
end_one(sim_t *sim)
{
    sim_release(sim, sim_next_to_end(sim), false);
}


static void
a_level_that_lends_nothing_holds_its_share(void **state)
{
    const sim_level_t levels[] = { { "a", 40, 0, APF_UNLIMITED, QUEUES },
        { "catch-all", 60, 0, APF_UNLIMITED, QUEUES } };
    sim_t *sim = START(400, levels);

    sim_admit_many(sim, 300, (sim_ask_t) { 0 });
    assert_int_equal(held(sim, "a"), 160);
}


static void
the_built_in_catch_all_leaves_no_seat_idle(void **state)
{
    const sim_level_t levels[] = { { "a", 30, 0, APF_UNLIMITED, QUEUES } };
    sim_t *sim = START(100, levels);

    sim_admit_many(sim, 120, (sim_ask_t) { 0 });
    assert_int_equal(held(sim, "a"), 100);
}


static void
a_lender_gets_the_next_freed_seats(void **state)
{
    sim_t *sim = START(16, borrower_and_lender);

    sim_admit_many(sim, 40, (sim_ask_t) { .schema = 0 });
    assert_int_equal(held(sim, "catch-all"), 16);

    sim_admit_many(sim, 40, (sim_ask_t) { .schema = 1, .run_ns = SIM_S(1) });

    for (uint32_t freed = 1; freed <= 12; freed++) {
        end_one(sim);
        assert_int_equal(held(sim, "lender"), freed < 8 ? freed : 8);
    }
}


static void
lent_seats_are_back_within_100_ms(void **state)
{
    sim_crowd_t crowds[] = { { .flows = 1, .connections = 40, .run_ms = 20 },
        { .flows = 1,
            .connections = 40,
            .run_ms = 20,
            .schema = 1,
            .from_ms = 1000 } };

    assert_between(RUN(START(16, borrower_and_lender), crowds, 1050, 1150),
        0.999, 1);
    assert_between(SHARE(crowds, 1), 0.49, 0.5);
}


static void
spare_seats_split_by_nominal_seats(void **state)
{
    const sim_level_t levels[] = { { "a", 10, 0, APF_UNLIMITED, QUEUES },
        { "b", 30, 0, APF_UNLIMITED, QUEUES },
        { "catch-all", 40, 100, APF_UNLIMITED, QUEUES } };
    sim_crowd_t crowds[] = { { .flows = 1, .connections = 40, .run_ms = 20 },
        { .flows = 1, .connections = 40, .run_ms = 50, .schema = 1 } };

    RUN(START(32, levels), crowds, 500, 2000);
    assert_between(SHARE(crowds, 0), 0.24, 0.26);
}


static void
a_level_without_shares_gets_only_unwanted_seats(void **state)
{
    const sim_level_t levels[] = { { "spare", 0, 0, APF_UNLIMITED, QUEUES },
        { "catch-all", 30, 100, 0, QUEUES } };
    sim_t *sim = START(4, levels);

    sim_admit_many(sim, 10, (sim_ask_t) { 0 });
    assert_int_equal(held(sim, "spare"), 4);

    sim_admit_many(sim, 10, (sim_ask_t) { .schema = 1, .run_ns = SIM_S(1) });

    for (int i = 0; i < 8; i++) {
        end_one(sim);
    }

    assert_int_equal(held(sim, "spare"), 0);
}


static void
a_level_that_can_never_run_refuses_at_once(void **state)
{
    const sim_level_t levels[] = { { "spare", 0, 0, APF_UNLIMITED, QUEUES },
        { "catch-all", 30, 0, 0, QUEUES } };
    sim_t *sim = START(4, levels);

    assert_null(sim_admit(sim, (sim_ask_t) { 0 }));
    assert_int_equal(sim->decision.reason, APF_REASON_CONCURRENCY_LIMIT);
}


static void
narrow_requests_of_its_level_do_not_starve_a_wide_one(void **state)
{
    sim_crowd_t crowds[] = { { .flows = 10, .connections = 5, .run_ms = 20 },
        { .flows = 1,
            .connections = 1,
            .run_ms = 20,
            .seats = 8,
            .think_ms = 1000 } };

    RUN(sim_start(8, borrower_and_lender, 1), crowds, 0, 20000);
    assert_between(crowds[1].starts, 10, 30);
    assert_between(sim_delay_ms(&crowds[1], 0.5), 0, 30);
}


static void
a_newcomer_takes_no_seat_that_is_being_gathered(void **state)
{
    sim_t *sim = sim_start(8, borrower_and_lender, 1);

    sim_admit_many(sim, 7, (sim_ask_t) { 0 });
    sim_admit(sim, (sim_ask_t) { .flow = 1, .run_ns = SIM_S(1) });

    sim_request_t *wide = sim_admit(sim, (sim_ask_t) { .flow = 1, .seats = 2 });

    end_one(sim);
    sim_admit(sim, (sim_ask_t) { .flow = 2 });
    assert_int_equal(sim->decision.state, APF_TICKET_WAITING);

    end_one(sim);
    assert_int_equal(wide->state, APF_TICKET_RUNNING);
}


static void
narrow_borrowers_do_not_starve_a_wide_lender(void **state)
{
    sim_crowd_t crowds[] = { { .flows = 10, .connections = 5, .run_ms = 20 },
        { .flows = 1,
            .connections = 1,
            .run_ms = 20,
            .seats = 8,
            .think_ms = 200,
            .schema = 1 } };

    RUN(START(16, borrower_and_lender), crowds, 0, 5000);
    assert_between(crowds[1].starts, 10, 40);
    assert_between(sim_delay_ms(&crowds[1], 1), 0, 30);
}


static void
own_seats_do_not_wait_for_a_wide_claim(void **state)
{
    const sim_level_t levels[] = { { "a", 10, 0, APF_UNLIMITED, QUEUES },
        { "b", 10, 0, 0, QUEUES }, { "catch-all", 10, 0, 0, QUEUES } };
    sim_t *sim = START(30, levels);

    /* With the capacity cut, "a" holds seats that are now the others' own. */
    sim_admit_many(sim, 10, (sim_ask_t) { 0 });
    sim_set_capacity(sim, 12);

    sim_admit(sim, (sim_ask_t) { .schema = 1, .seats = 4 });
    assert_int_equal(sim->decision.state, APF_TICKET_WAITING);

    sim_admit(sim, (sim_ask_t) { .schema = 2 });
    assert_int_equal(sim->decision.state, APF_TICKET_RUNNING);
}


static void
seats_gathered_for_a_request_that_leaves_are_used(void **state)
{
    sim_t *sim = START(16, borrower_and_lender);

    sim_admit_many(sim, 30, (sim_ask_t) { 0 });

    sim_request_t *wide =
        sim_admit(sim, (sim_ask_t) { .schema = 1, .seats = 8 });

    end_one(sim);
    end_one(sim);
    assert_int_equal(held(sim, "catch-all"), 14);

    sim_settle(sim, wide, APF_REASON_TIME_OUT);
    assert_int_equal(held(sim, "catch-all"), 16);
}


static void
levels_take_turns_by_shares_when_seats_are_fewer(void **state)
{
    const sim_level_t levels[] = { { "a", 10, 0, 0, QUEUES },
        { "b", 30, 0, 0, QUEUES }, { "catch-all", 60, 0, 0, QUEUES } };
    sim_crowd_t crowds[] = { { .flows = 1, .connections = 5, .run_ms = 20 },
        { .flows = 1, .connections = 5, .run_ms = 20, .schema = 1 },
        { .flows = 1, .connections = 5, .run_ms = 20, .schema = 2 } };
    sim_t *sim = START(10, levels);

    sim_set_capacity(sim, 1);
    assert_between(RUN(sim, crowds, 500, 30000), 0.999, 1);
    assert_between(SHARE(crowds, 0), 0.09, 0.11);
    assert_between(SHARE(crowds, 1), 0.28, 0.32);
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_level_that_lends_nothing_holds_its_share),
        cmocka_unit_test(the_built_in_catch_all_leaves_no_seat_idle),
        cmocka_unit_test(a_lender_gets_the_next_freed_seats),
        cmocka_unit_test(lent_seats_are_back_within_100_ms),
        cmocka_unit_test(spare_seats_split_by_nominal_seats),
        cmocka_unit_test(a_level_without_shares_gets_only_unwanted_seats),
        cmocka_unit_test(a_level_that_can_never_run_refuses_at_once),
        cmocka_unit_test(narrow_requests_of_its_level_do_not_starve_a_wide_one),
        cmocka_unit_test(a_newcomer_takes_no_seat_that_is_being_gathered),
        cmocka_unit_test(narrow_borrowers_do_not_starve_a_wide_lender),
        cmocka_unit_test(own_seats_do_not_wait_for_a_wide_claim),
        cmocka_unit_test(seats_gathered_for_a_request_that_leaves_are_used),
        cmocka_unit_test(levels_take_turns_by_shares_when_seats_are_fewer),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
