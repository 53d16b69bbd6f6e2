/*
 * Reloads and lost workers, with requests in the zone.
 */

#include "support/sim.h"

#include <stdio.h>


static sim_t *
crowded_zone(const sim_level_t *level)
{
    sim_t *sim = sim_start(4, level, 1);

    sim_admit_many(sim, 10, (sim_ask_t) { 0 });
    assert_int_equal(sim->scheduler->waiting, 6);

    return sim;
}


static const sim_level_t level_a = { "a", 30, 0, APF_UNLIMITED,
    SIM_PER_FLOW(50) };


static void
tickets_of_a_renamed_level_follow_their_schema(void **state)
{
    sim_t *sim = crowded_zone(&level_a);
    sim_level_t renamed = level_a;

    renamed.name = "b";
    sim_reload(sim, 4, 100, &renamed, 1);

    assert_null(sim_level(sim, "a"));
    assert_int_equal(sim_level(sim, "b")->seats_in_use, 4);
    assert_int_equal(sim_level(sim, "b")->waiting, 6);
}


static void
tickets_with_no_schema_left_go_to_catch_all(void **state)
{
    sim_t *sim = crowded_zone(&level_a);

    sim_reload(sim, 4, 100, NULL, 0);
    assert_int_equal(sim_level(sim, "catch-all")->waiting, 6);
}


static void
waiters_of_a_level_made_exempt_pass(void **state)
{
    sim_t *sim = crowded_zone(&level_a);
    sim_level_t exempt = { "a", .queuing = { .kind = APF_LEVEL_EXEMPT } };

    sim_reload(sim, 4, 100, &exempt, 1);
    assert_int_equal(sim->scheduler->seatless, 6);
    assert_int_equal(sim->scheduler->seats_in_use, 4);
}


static void
a_change_of_seats_keeps_debts(void **state)
{
    sim_t *sim = crowded_zone(&level_a);

    sim->now_ns += SIM_S(10);
    sim_release(sim, sim_next_to_end(sim), false);

    const apf_ticket_t *waiter = sim->requests[9].ticket;
    uint64_t charge_ns = waiter->queue->charge_ns;
    uint64_t version = sim->scheduler->version;

    sim_reload(sim, 6, 100, &level_a, 1);

    assert_int_equal(sim->scheduler->seats_in_use, 6);
    assert_int_equal(sim->scheduler->version, version);
    assert_true(charge_ns >= SIM_S(40));
    assert_int_equal(waiter->queue->charge_ns, charge_ns);
}


static void
thousands_of_reloads_use_no_more_records_than_one(void **state)
{
    sim_t *sim = crowded_zone(&level_a);
    apf_scheduler_t *scheduler = sim->scheduler;
    sim_level_t level = level_a;
    char name[16];
    uint32_t after_one = 0;

    level.name = name;

    for (int i = 0; i < 3000; i++) {
        (void) snprintf(name, sizeof(name), "level-%d", i);
        sim_reload(sim, 4, 100, &level, 1);
        sim_release(sim, sim_next_to_end(sim), false);
        sim_admit(sim, (sim_ask_t) { 0 });

        uint32_t records = scheduler->level_count + scheduler->tickets.touched
                           + scheduler->queues.touched
                           + scheduler->stats.series.touched
                           + scheduler->stats.notes.touched;

        after_one = i == 0 ? records : after_one;
        assert_int_equal(records, after_one);
    }
}


static void
a_dead_owner_returns_its_seats(void **state)
{
    sim_t *sim = crowded_zone(&level_a);

    sim_admit_many(sim, 5, (sim_ask_t) { .owner = 1 });
    sim_remove_owner(sim, 0);

    assert_int_equal(sim->scheduler->stats.recovered_seats, 4);
    assert_int_equal(sim->scheduler->seats_in_use, 4);
    assert_int_equal(sim->scheduler->waiting, 1);
}


static void
a_wake_that_dies_with_its_sender_is_sent_again(void **state)
{
    sim_t *sim = sim_start(1, NULL, 0);
    sim_request_t *only = sim_admit(sim, (sim_ask_t) { .owner = 0 });

    sim_admit(sim, (sim_ask_t) { .owner = 1 });
    sim_release(sim, only, false);

    sim->woken[1] = false;
    sim_remove_owner(sim, 0);
    assert_true(sim->woken[1]);
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tickets_of_a_renamed_level_follow_their_schema),
        cmocka_unit_test(tickets_with_no_schema_left_go_to_catch_all),
        cmocka_unit_test(waiters_of_a_level_made_exempt_pass),
        cmocka_unit_test(a_change_of_seats_keeps_debts),
        cmocka_unit_test(thousands_of_reloads_use_no_more_records_than_one),
        cmocka_unit_test(a_dead_owner_returns_its_seats),
        cmocka_unit_test(a_wake_that_dies_with_its_sender_is_sent_again),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
