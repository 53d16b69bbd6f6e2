/*
 * What happens when queues, the backlog or the zone's memory are full.
 */

#include "support/sim.h"

#include <stdlib.h>


static const sim_level_t levels[] = {
    { "a", 10, 0, 0, SIM_PER_FLOW(1000) },
    { "catch-all", 10, 0, 0, SIM_PER_FLOW(5) },
    { "exempt", .queuing = { .kind = APF_LEVEL_EXEMPT } },
};


static sim_t *
zone_of(uint32_t seats, uint32_t backlog)
{
    sim_t *sim = sim_create(256, 1);

    sim_reload(sim, seats, backlog, levels, APF_COUNT(levels));

    return sim;
}


static void
a_full_queue_refuses_only_its_own_flow(void **state)
{
    sim_t *sim = zone_of(2, 100);

    sim_admit_many(sim, 6, (sim_ask_t) { .schema = 1 });
    assert_int_equal(sim->decision.state, APF_TICKET_WAITING);

    assert_null(sim_admit(sim, (sim_ask_t) { .schema = 1 }));
    assert_int_equal(sim->decision.reason, APF_REASON_QUEUE_FULL);
    assert_non_null(sim_admit(sim, (sim_ask_t) { .schema = 1, .flow = 1 }));
}


static void
the_newest_of_the_longest_queue_makes_room(void **state)
{
    sim_t *sim = zone_of(2, 10);

    sim_admit_many(sim, 4, (sim_ask_t) { .flow = 1 });
    sim_admit_many(sim, 6, (sim_ask_t) { .flow = 2 });

    sim_request_t *newest = sim_admit(sim, (sim_ask_t) { .flow = 2 });

    assert_int_equal(newest->state, APF_TICKET_WAITING);
    assert_non_null(sim_admit(sim, (sim_ask_t) { .flow = 3 }));
    assert_int_equal(newest->state, APF_TICKET_REFUSED);
    assert_int_equal(newest->ticket->reason, APF_REASON_QUEUE_FULL);
    assert_int_equal(sim->scheduler->waiting, 10);
}


static void
the_fullest_level_makes_room_whatever_its_queues(void **state)
{
    sim_t *sim = zone_of(2, 10);

    for (uint32_t flow = 0; flow < 20; flow++) {
        sim_admit(sim, (sim_ask_t) { .flow = flow });
    }

    sim_admit_many(sim, 5, (sim_ask_t) { .schema = 1 });
    assert_int_equal(sim_level(sim, "catch-all")->waiting, 4);
    assert_int_equal(sim_level(sim, "a")->waiting, 6);
}


static void
a_tie_refuses_the_newcomer(void **state)
{
    sim_t *sim = zone_of(2, 3);

    for (uint32_t flow = 0; flow < 4; flow++) {
        assert_non_null(sim_admit(sim, (sim_ask_t) { .flow = flow }));
    }

    assert_null(sim_admit(sim, (sim_ask_t) { .flow = 4 }));
}


static void
a_full_zone_keeps_a_ticket_for_every_seat(void **state)
{
    sim_t *sim = zone_of(160, 1000);
    sim_request_t *wide =
        sim_admit(sim, (sim_ask_t) { .schema = 1, .seats = 80 });

    sim_admit_many(sim, 300, (sim_ask_t) { 0 });
    assert_int_equal(sim->decision.reason, APF_REASON_QUEUE_FULL);

    sim_release(sim, wide, false);
    sim_admit_many(sim, 80, (sim_ask_t) { .schema = 1 });
    assert_int_equal(sim_level(sim, "catch-all")->seats_in_use, 80);
}


static void
exempt_requests_pass_but_take_a_quarter_at_most(void **state)
{
    sim_t *sim = zone_of(2, 1000);

    sim_admit_many(sim, 300, (sim_ask_t) { .schema = 2 });
    assert_int_equal(sim->scheduler->tickets.used, 64);

    sim_admit_many(sim, 300, (sim_ask_t) { 0 });
    assert_null(sim_admit(sim, (sim_ask_t) { .schema = 2 }));
    assert_int_equal(sim->decision.state, APF_TICKET_EXEMPT);
}


static void
debtors_give_up_their_records_to_new_flows(void **state)
{
    sim_t *sim = zone_of(4, 100);

    /* The one open request keeps the level from forgiving. */
    sim_admit(sim, (sim_ask_t) { .flow = 9 });

    for (uint32_t flow = 10; flow < 600; flow++) {
        sim_request_t *debtor = sim_admit(sim, (sim_ask_t) { .flow = flow });
        sim_request_t *waiter = sim_admit(sim, (sim_ask_t) { .flow = 8 });

        sim->now_ns += SIM_S(1);
        sim_settle(sim, waiter, APF_REASON_TIME_OUT);
        sim_release(sim, debtor, false);
    }

    assert_int_equal(sim->scheduler->queues.touched, 256);
}


static void
sixteen_megabytes_hold_50000_waiting_flows(void **state)
{
    size_t bytes = 16 << 20;
    apf_scheduler_t *scheduler = apf_scheduler_create(calloc(1, bytes), bytes);
    apf_policy_t policy = sim_policy(800, levels, APF_COUNT(levels));
    apf_route_t route = { 1, .level_id = apf_name_id(APF_STR("a")) };
    apf_arrival_t arrival = { .route = &route, .seats = 1 };
    apf_decision_t decision;

    apf_scheduler_configure(scheduler, &policy, 800, UINT32_MAX, 0);

    for (arrival.flow = 0; arrival.flow < 50400; arrival.flow++) {
        apf_scheduler_admit(scheduler, &arrival, 0, &decision);
    }

    assert_int_equal(scheduler->waiting, 50000);

    apf_policy_free(&policy);
    free(scheduler);
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_queue_refuses_only_its_own_flow),
        cmocka_unit_test(the_newest_of_the_longest_queue_makes_room),
        cmocka_unit_test(the_fullest_level_makes_room_whatever_its_queues),
        cmocka_unit_test(a_tie_refuses_the_newcomer),
        cmocka_unit_test(a_full_zone_keeps_a_ticket_for_every_seat),
        cmocka_unit_test(exempt_requests_pass_but_take_a_quarter_at_most),
        cmocka_unit_test(debtors_give_up_their_records_to_new_flows),
        cmocka_unit_test(sixteen_megabytes_hold_50000_waiting_flows),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
