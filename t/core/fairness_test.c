/*
 * Flows that compete for the 8 seats of one level. SIM_FIGURES=1 prints what
 * each test measures.
 */

#include "support/sim_traffic.h"


#define QUIET                                                                  \
    {                                                                          \
        .flows = 20, .connections = 1, .run_ms = 20, .think_ms = 400           \
    }


static sim_t *
level_of(apf_queuing_t queuing)
{
    return sim_start(8, &(sim_level_t) { "catch-all", 30, .queuing = queuing },
        1);
}


static sim_t *
per_flow(void)
{
    return level_of((apf_queuing_t) SIM_PER_FLOW(400));
}


static sim_t *
sharded(void)
{
    return level_of((apf_queuing_t) SIM_SHARDED);
}


static void
quiet_callers_wait_only_for_a_free_seat_in_a_flood(void **state)
{
    sim_crowd_t crowds[] = { { .flows = 1, .connections = 300, .run_ms = 20 },
        QUIET };

    assert_between(RUN(per_flow(), crowds, 1000, 8000), 0.999, 1);
    assert_int_equal(crowds[1].most_overtaken, 0);
    assert_int_equal(crowds[1].refusals, 0);
    assert_between(sim_delay_ms(&crowds[1], 0.99), 0, 15);
}


static void
quiet_callers_wait_only_for_a_free_seat_in_a_herd(void **state)
{
    sim_crowd_t crowds[] = { { .flows = 16, .connections = 30, .run_ms = 20 },
        QUIET };

    assert_between(RUN(per_flow(), crowds, 1000, 8000), 0.999, 1);
    assert_between(sim_delay_ms(&crowds[1], 0.5), 0, 3);
    assert_between(sim_delay_ms(&crowds[1], 0.99), 0, 30);
}


static void
connections_buy_no_seats(void **state)
{
    sim_crowd_t crowds[] = { { .flows = 1, .connections = 300, .run_ms = 20 },
        { .flows = 1, .connections = 6, .run_ms = 20 } };

    assert_between(RUN(per_flow(), crowds, 1000, 6000), 0.999, 1);
    assert_between(SHARE(crowds, 1), 0.47, 0.53);
}


static void
slow_requests_buy_no_seats(void **state)
{
    sim_crowd_t crowds[] = { { .flows = 1, .connections = 100, .run_ms = 200 },
        { .flows = 1, .connections = 100, .run_ms = 20 } };

    assert_between(RUN(per_flow(), crowds, 2000, 10000), 0.999, 1);
    assert_between(SHARE(crowds, 1), 0.47, 0.53);
}


static void
wide_requests_buy_no_seats(void **state)
{
    sim_crowd_t crowds[] = {
        { .flows = 1, .connections = 20, .run_ms = 20, .seats = 5 },
        { .flows = 1, .connections = 20, .run_ms = 20 }
    };

    assert_between(RUN(per_flow(), crowds, 1000, 30000), 0.7, 1);
    assert_between(SHARE(crowds, 1), 0.47, 0.53);
}


static void
running_requests_are_charged_so_a_hog_gets_half(void **state)
{
    sim_crowd_t crowds[] = {
        { .flows = 1, .connections = 30, .run_ms = 20000, .from_ms = 1000 },
        { .flows = 1, .connections = 30, .run_ms = 20 }
    };

    assert_between(RUN(per_flow(), crowds, 2000, 90000), 0.999, 1);
    assert_between(SHARE(crowds, 1), 0.47, 0.53);
}


static void
the_deposit_denies_a_hog_a_fifth_seat(void **state)
{
    for (uint32_t from_ms = 1000; from_ms < 1400; from_ms += 20) {
        sim_crowd_t crowds[] = { { .flows = 1,
                                     .connections = 30,
                                     .run_ms = 20000,
                                     .from_ms = from_ms },
            { .flows = 1, .connections = 30, .run_ms = 20 } };

        RUN(per_flow(), crowds, 0, 3000);
        assert_int_equal(crowds[0].most_seats, 4);
    }
}


static void
idle_seats_are_free_of_charge(void **state)
{
    sim_crowd_t crowds[] = { { .flows = 1, .connections = 7, .run_ms = 100 },
        { .flows = 1, .connections = 30, .run_ms = 100, .from_ms = 60000 } };

    RUN(per_flow(), crowds, 60200, 65000);
    assert_between(SHARE(crowds, 0), 0.45, 0.55);
}


static void
very_slow_requests_do_not_stall_a_quick_flow_later(void **state)
{
    sim_crowd_t crowds[] = {
        { .flows = 1, .connections = 300, .run_ms = 5 },
        { .flows = 1, .connections = 20, .run_ms = 1, .from_ms = 300 },
    };
    sim_t *sim = per_flow();

    for (int i = 0; i < 4; i++) {
        sim_request_t *slow = sim_admit(sim, (sim_ask_t) { .flow = 9 });

        sim->now_ns += SIM_S(100);
        sim_release(sim, slow, false);
    }

    RUN(sim, crowds, 0, 1000);
    assert_between(crowds[1].starts, 2000, 3000);
    assert_between(sim_delay_ms(&crowds[1], 1), 0, 50);
}


static void
a_very_slow_request_hardly_moves_the_typical_time(void **state)
{
    sim_t *sim = per_flow();

    for (int i = 0; i <= 100; i++) {
        sim_request_t *request = sim_admit(sim, (sim_ask_t) { 0 });

        sim->now_ns += i < 100 ? SIM_MS(1) : SIM_S(100);
        sim_release(sim, request, false);
    }

    assert_in_range(sim_level(sim, "catch-all")->typical_ns, SIM_MS(1),
        SIM_MS(3));
}


static void
an_open_request_banks_no_credit(void **state)
{
    sim_crowd_t crowds[] = {
        { .flows = 1, .connections = 30, .run_ms = 20, .from_ms = 20000 },
        { .flows = 1, .connections = 30, .run_ms = 20 }
    };
    sim_t *sim = per_flow();

    sim_admit(sim, (sim_ask_t) { .flow = 0, .run_ns = SIM_S(1000) });

    /* With the open one, that flow holds four seats and the other four. */
    RUN(sim, crowds, 20100, 23000);
    assert_between(SHARE(crowds, 0), 0.39, 0.47);
}


static void
single_connections_do_not_starve_a_busy_flow(void **state)
{
    sim_crowd_t crowds[] = { { .flows = 1, .connections = 30, .run_ms = 20 },
        { .flows = 20, .connections = 1, .run_ms = 20 } };

    RUN(per_flow(), crowds, 1000, 20000);
    assert_between(SHARE(crowds, 0) * 21, 0.9, 1.2);
}


static void
ever_new_flows_do_not_starve_one_that_stays(void **state)
{
    sim_crowd_t crowds[] = { { .flows = 1, .connections = 30, .run_ms = 20 },
        { .flows = 20, .connections = 1, .run_ms = 20, .renamed = true } };

    RUN(per_flow(), crowds, 1000, 20000);
    assert_between(SHARE(crowds, 0) * 21, 0.8, 1.3);
}


/* Between two requests, each of the six has no ticket at all. */
static void
debts_outlive_an_idle_moment(void **state)
{
    sim_crowd_t crowds[] = { { .flows = 6, .connections = 1, .run_ms = 2000 },
        { .flows = 32, .connections = 3, .run_ms = 100 } };

    RUN(per_flow(), crowds, 10000, 150000);
    assert_between(SHARE(crowds, 0), 0.14, 0.18);
}


static void
more_flows_than_seats_share_alike(void **state)
{
    sim_crowd_t crowds[] = { { .flows = 10, .connections = 2, .run_ms = 10 },
        { .flows = 10, .connections = 10, .run_ms = 100 },
        { .flows = 10, .connections = 4, .run_ms = 30, .seats = 2 } };

    RUN(per_flow(), crowds, 2000, 20000);

    for (size_t i = 0; i < APF_COUNT(crowds); i++) {
        assert_between(SHARE(crowds, i), 0.31, 0.36);
    }
}


static void
several_hogs_get_a_share_each(void **state)
{
    sim_crowd_t crowds[] = {
        { .flows = 3, .connections = 10, .run_ms = 20000, .from_ms = 1000 },
        { .flows = 1, .connections = 30, .run_ms = 20 }
    };

    RUN(per_flow(), crowds, 2000, 200000);
    assert_between(SHARE(crowds, 1), 0.22, 0.28);
}


static void
flows_that_come_and_go_share_alike_while_there(void **state)
{
    sim_crowd_t crowds[] = { { .flows = 1, .connections = 20, .run_ms = 20 },
        { .flows = 2, .connections = 20, .run_ms = 50, .until_ms = 3000 },
        { .flows = 1, .connections = 50, .run_ms = 20, .from_ms = 2000 },
        { .flows = 2, .connections = 10, .run_ms = 40, .from_ms = 5000 } };

    RUN(per_flow(), crowds, 5100, 9000);
    assert_between(SHARE(crowds, 0), 0.23, 0.27);
    assert_between(SHARE(crowds, 2), 0.23, 0.27);
}


static void
hanging_up_costs_a_typical_request(void **state)
{
    sim_t *sim = per_flow();
    sim_request_t *first = sim_admit(sim, (sim_ask_t) { 0 });

    sim_admit_many(sim, 7, (sim_ask_t) { 0 });
    sim_admit(sim, (sim_ask_t) { .flow = 1 });

    const apf_queue_t *queue = first->ticket->queue;
    uint64_t before_ns = queue->charge_ns;

    sim_release(sim, first, true);
    assert_int_equal(queue->charge_ns - before_ns, queue->level->typical_ns);
}


static void
flow_seats_leave_room_for_newcomers(void **state)
{
    sim_crowd_t crowds[] = { { .flows = 1, .connections = 30, .run_ms = 20000 },
        { .flows = 1,
            .connections = 1,
            .run_ms = 20,
            .think_ms = 100,
            .from_ms = 500 } };

    RUN(level_of((apf_queuing_t) { 0, 64, 8, 50, .flow_seats_percent = 75 }),
        crowds, 0, 5000);
    assert_int_equal(crowds[0].most_seats, 6);
    assert_between(sim_delay_ms(&crowds[1], 1), 0, 0);
}


static void
shards_shield_quiet_callers_from_a_flood(void **state)
{
    sim_crowd_t crowds[] = { { .flows = 1, .connections = 300, .run_ms = 20 },
        QUIET };

    assert_between(RUN(sharded(), crowds, 1000, 8000), 0.999, 1);
    assert_between(sim_delay_ms(&crowds[1], 0.99), 0, 15);
}


static void
shards_shield_most_quiet_calls_from_a_herd(void **state)
{
    sim_crowd_t crowds[] = { { .flows = 16, .connections = 30, .run_ms = 20 },
        QUIET };

    assert_between(RUN(sharded(), crowds, 1000, 8000), 0.999, 1);
    assert_between(sim_delay_ms(&crowds[1], 0.5), 0, 30);
}


/* Shards are served alike, and six connections fill no more than six. */
static void
shards_bound_what_connections_buy(void **state)
{
    sim_crowd_t crowds[] = { { .flows = 1, .connections = 300, .run_ms = 20 },
        { .flows = 1, .connections = 6, .run_ms = 20 } };

    RUN(sharded(), crowds, 1000, 6000);
    assert_between(SHARE(crowds, 1), 0.41, 0.53);
}


static void
shards_charge_slow_requests(void **state)
{
    sim_crowd_t crowds[] = { { .flows = 1, .connections = 100, .run_ms = 200 },
        { .flows = 1, .connections = 100, .run_ms = 20 } };

    RUN(sharded(), crowds, 2000, 10000);
    assert_between(SHARE(crowds, 1), 0.47, 0.53);
}


static void
flow_seats_hold_a_hog_of_a_sharded_level_to_half(void **state)
{
    sim_crowd_t crowds[] = {
        { .flows = 1, .connections = 30, .run_ms = 20000, .from_ms = 1000 },
        { .flows = 1, .connections = 30, .run_ms = 20 },
    };
    apf_queuing_t queuing = SIM_SHARDED;

    queuing.flow_seats_percent = 100;
    RUN(level_of(queuing), crowds, 2000, 10000);
    assert_between(SHARE(crowds, 1), 0.47, 0.53);
}


static void
shards_make_a_hog_repay(void **state)
{
    sim_crowd_t crowds[] = {
        { .flows = 1, .connections = 30, .run_ms = 20000, .from_ms = 1000 },
        { .flows = 1, .connections = 30, .run_ms = 20 }
    };

    RUN(sharded(), crowds, 2000, 200000);
    assert_between(SHARE(crowds, 1), 0.45, 0.55);
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quiet_callers_wait_only_for_a_free_seat_in_a_flood),
        cmocka_unit_test(quiet_callers_wait_only_for_a_free_seat_in_a_herd),
        cmocka_unit_test(connections_buy_no_seats),
        cmocka_unit_test(slow_requests_buy_no_seats),
        cmocka_unit_test(wide_requests_buy_no_seats),
        cmocka_unit_test(running_requests_are_charged_so_a_hog_gets_half),
        cmocka_unit_test(the_deposit_denies_a_hog_a_fifth_seat),
        cmocka_unit_test(idle_seats_are_free_of_charge),
        cmocka_unit_test(very_slow_requests_do_not_stall_a_quick_flow_later),
        cmocka_unit_test(a_very_slow_request_hardly_moves_the_typical_time),
        cmocka_unit_test(an_open_request_banks_no_credit),
        cmocka_unit_test(single_connections_do_not_starve_a_busy_flow),
        cmocka_unit_test(ever_new_flows_do_not_starve_one_that_stays),
        cmocka_unit_test(debts_outlive_an_idle_moment),
        cmocka_unit_test(more_flows_than_seats_share_alike),
        cmocka_unit_test(several_hogs_get_a_share_each),
        cmocka_unit_test(flows_that_come_and_go_share_alike_while_there),
        cmocka_unit_test(hanging_up_costs_a_typical_request),
        cmocka_unit_test(flow_seats_leave_room_for_newcomers),
        cmocka_unit_test(shards_shield_quiet_callers_from_a_flood),
        cmocka_unit_test(shards_shield_most_quiet_calls_from_a_herd),
        cmocka_unit_test(shards_bound_what_connections_buy),
        cmocka_unit_test(shards_charge_slow_requests),
        cmocka_unit_test(flow_seats_hold_a_hog_of_a_sharded_level_to_half),
        cmocka_unit_test(shards_make_a_hog_repay),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
