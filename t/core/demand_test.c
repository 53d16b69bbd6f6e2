/*
 * What a replica asks its fleet for, read from a real scheduler.
 */

#include "support/sim.h"

#include "lease/apf_demand.h"


#define SEATS 10

#define LEVEL(name, lendable, ...)                                             \
    {                                                                          \
        name, 30, lendable, APF_UNLIMITED, __VA_ARGS__                         \
    }


static sim_t *sim;
static apf_demand_t demand;


static void
start(const sim_level_t *levels, size_t count)
{
    sim = sim_start(SEATS, levels, count);
    demand = (apf_demand_t) { 0 };
}


static void
start_with(apf_queuing_t queuing)
{
    start(&(sim_level_t) LEVEL("catch-all", 0, queuing), 1);
}


static uint32_t
wanted(void)
{
    return apf_demand_read(&demand, sim->scheduler);
}


static void
burst(uint32_t count)
{
    sim_admit_many(sim, count, (sim_ask_t) { 0 });
    sim_remove_owner(sim, 0);
}


static void
running_and_waiting_seats_count(void **state)
{
    start_with((apf_queuing_t) SIM_PER_FLOW(50));
    assert_int_equal(wanted(), 0);

    sim_admit_many(sim, 4, (sim_ask_t) { 0 });
    assert_int_equal(wanted(), 5);

    sim_admit_many(sim, 12, (sim_ask_t) { .seats = 3 });
    assert_int_equal(wanted(), 50);
}


static void
a_burst_between_readings_counts_and_fades(void **state)
{
    start_with((apf_queuing_t) SIM_PER_FLOW(50));
    burst(SEATS + 4);

    assert_int_equal(wanted(), SEATS + 4);
    assert_int_equal(wanted(), 5);
    assert_int_equal(wanted(), 2);
    assert_int_equal(wanted(), 1);
    assert_int_equal(wanted(), 0);
}


static void
traffic_slows_the_fading(void **state)
{
    start_with((apf_queuing_t) SIM_PER_FLOW(50));
    burst(SEATS + 4);
    (void) wanted();

    burst(SEATS);
    assert_int_equal(wanted(), 8);
}


static void
refusals_count_within_reason(void **state)
{
    start_with((apf_queuing_t) { .kind = APF_LEVEL_REJECT });

    burst(SEATS + 3);
    assert_int_equal(wanted(), SEATS + 3);

    burst(500);
    assert_in_range(wanted(), 2 * SEATS, 3 * SEATS);
}


static void
a_flow_at_its_cap_asks_for_no_more(void **state)
{
    start_with((apf_queuing_t) { .queue_length = 50, .flow_seats = 2 });
    sim_admit_many(sim, 40, (sim_ask_t) { 0 });

    assert_int_equal(wanted(), 3);
}


static void
seats_that_are_not_lent_are_asked_for_too(void **state)
{
    for (uint32_t lendable = 0; lendable <= 100; lendable += 100) {
        const sim_level_t levels[] = {
            LEVEL("catch-all", 0, SIM_PER_FLOW(50)),
            LEVEL("idle", lendable, SIM_PER_FLOW(50)),
        };

        start(levels, APF_COUNT(levels));
        sim_admit_many(sim, 4, (sim_ask_t) { 0 });
        assert_int_equal(wanted(), lendable ? 5 : 10);
    }
}


static void
a_replica_with_no_seat_asks_for_some(void **state)
{
    start_with((apf_queuing_t) { .kind = APF_LEVEL_REJECT });
    sim_set_capacity(sim, 0);
    burst(2);

    assert_int_equal(wanted(), 2);
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(running_and_waiting_seats_count),
        cmocka_unit_test(a_burst_between_readings_counts_and_fades),
        cmocka_unit_test(traffic_slows_the_fading),
        cmocka_unit_test(refusals_count_within_reason),
        cmocka_unit_test(a_flow_at_its_cap_asks_for_no_more),
        cmocka_unit_test(seats_that_are_not_lent_are_asked_for_too),
        cmocka_unit_test(a_replica_with_no_seat_asks_for_some),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
