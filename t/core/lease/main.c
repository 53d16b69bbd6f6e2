/*
 * The rules of leases. LEASE_SEEDS=N runs more of the random histories.
 */

#include "lease/fleet.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>


#define SETTLE_MS (2 * APF_LEASE_MS)
#define FLOOD     1000000

#define assert_seats(fleet, index, seats)                                      \
    assert_int_equal(fleet_capacity(fleet, &(fleet)->members[index]), seats)


static fleet_t *
trio(uint32_t a, uint32_t b, uint32_t c)
{
    fleet_t *fleet = fleet_create(60, 3, 1);

    fleet_add(fleet, a);
    fleet_add(fleet, b);
    fleet_add(fleet, c);
    fleet_run(fleet, SETTLE_MS);

    return fleet;
}


static void
leases_follow_demand(void **state)
{
    fleet_t *fleet = trio(FLOOD, 0, 0);

    assert_seats(fleet, 0, 58);
    assert_seats(fleet, 1, 1);

    fleet = trio(FLOOD, 100, 10);
    assert_seats(fleet, 0, 25);
    assert_seats(fleet, 1, 25);
    assert_seats(fleet, 2, 10);
}


static void
spare_seats_are_spread(void **state)
{
    fleet_t *fleet = trio(31, 0, 0);

    assert_seats(fleet, 0, 40);
    assert_seats(fleet, 1, 10);
}


static void
seats_pass_only_once_freed(void **state)
{
    fleet_t *fleet = trio(FLOOD, 0, 0);

    fleet->finish_percent = 0;
    fleet->members[1].load = FLOOD;
    fleet_run(fleet, 60000);
    assert_seats(fleet, 1, 1);

    fleet->members[0].in_use -= 5;
    fleet_run(fleet, 1000);
    assert_seats(fleet, 1, 6);
}


/* For how long the fleet's seats were in no replica's hands, on average. */
static uint32_t
idle_ms(fleet_t *fleet, uint32_t ms)
{
    uint32_t idle_seat_ms = 0;

    for (uint32_t i = 0; i < ms / 5; i++) {
        fleet_run(fleet, 5);
        idle_seat_ms += 5 * (fleet->seats - fleet_total(fleet));
    }

    return idle_seat_ms / fleet->seats;
}


static void
even_load_leaves_no_seat_idle(void **state)
{
    fleet_t *fleet = trio(FLOOD, FLOOD, FLOOD);

    fleet->delay_ms = 100;
    fleet->loss_percent = 10;

    for (int step = 0; step < 600; step++) {
        for (int i = 0; i < 3; i++) {
            fleet->members[i].load = 21 + fleet_random(fleet, 100);
        }

        assert_int_equal(idle_ms(fleet, 5), 0);
        fleet_run(fleet, 50);
    }
}


static void
free_seats_move_within_one_renewal(void **state)
{
    fleet_t *fleet = trio(FLOOD, 0, 0);
    uint32_t total_ms = 0;

    for (int move = 0; move < 30; move++) {
        fleet->members[move % 3].load = 0;
        fleet->members[move % 3].in_use = 0;
        fleet->members[(move + 1) % 3].load = FLOOD;

        total_ms += idle_ms(fleet, 2000);
        assert_seats(fleet, (move + 1) % 3, 58);
    }

    assert_in_range(total_ms / 30, 1, APF_RENEW_MS);
}


static void
seats_are_kept_for_replicas_that_start_late(void **state)
{
    fleet_t *fleet = fleet_create(60, 3, 1);

    for (int i = 0; i < 3; i++) {
        fleet_add(fleet, FLOOD);
        fleet_run(fleet, 4000);
        assert_seats(fleet, 0, 20);
    }

    fleet = fleet_create(60, 3, 1);
    fleet_add(fleet, FLOOD);
    fleet_run(fleet, 11000);
    assert_seats(fleet, 0, 60);
}


static void
empty_server_waits_for_leases_that_it_forgot(void **state)
{
    fleet_t *fleet = trio(FLOOD, 0, 0);

    server_start();
    fleet->members[0].cut_off = true;
    fleet->members[1].load = FLOOD;
    fleet_run(fleet, APF_LEASE_MS);
    assert_seats(fleet, 1, 1);

    fleet_run(fleet, SETTLE_MS);
    assert_seats(fleet, 0, 20);
    assert_seats(fleet, 1, 39);
}


static void
seats_of_a_stopped_replica_return(void **state)
{
    fleet_t *fleet = trio(FLOOD, FLOOD, FLOOD);

    fleet_stop(fleet, &fleet->members[2], true);
    fleet_run(fleet, 2 * APF_RENEW_MS);
    assert_seats(fleet, 0, 30);

    fleet_stop(fleet, &fleet->members[1], false);
    fleet_run(fleet, APF_LEASE_MS);
    assert_seats(fleet, 0, 30);

    fleet_run(fleet, APF_LEASE_MS);
    assert_seats(fleet, 0, 60);
}


static void
fewest_seats_rule_a_rollout(void **state)
{
    fleet_t *fleet = trio(FLOOD, FLOOD, FLOOD);

    apf_lease_configure(&fleet->members[0].lease, 30, 3);
    apf_lease_configure(&fleet->members[1].lease, 90, 3);
    fleet_run(fleet, SETTLE_MS);
    assert_int_equal(fleet_total(fleet), 30);

    fleet->seats = 90;
    apf_lease_configure(&fleet->members[0].lease, 90, 3);
    apf_lease_configure(&fleet->members[2].lease, 90, 3);
    fleet_run(fleet, SETTLE_MS);
    assert_int_equal(fleet_total(fleet), 90);
}


static void
more_replicas_than_seats_take_turns(void **state)
{
    fleet_t *fleet = fleet_create(2, 2, 1);
    uint32_t served = 0;

    for (int i = 0; i < 5; i++) {
        fleet_add(fleet, i < 4 ? FLOOD : 0);
    }

    fleet_run(fleet, SETTLE_MS);

    for (int step = 0; step < 600; step++) {
        fleet_run(fleet, 100);

        for (int i = 0; i < 5; i++) {
            served |= fleet_capacity(fleet, &fleet->members[i]) << i;
        }
    }

    assert_int_equal(served, 0xF);
}


/* None of these ends a lease. */
static void
disturb(fleet_t *fleet)
{
    for (uint32_t i = 0; i < fleet->count; i++) {
        if (fleet_random(fleet, 3) == 0) {
            fleet->members[i].load =
                fleet_random(fleet, 2) * fleet_random(fleet, fleet->seats);
        }
    }

    fleet->finish_percent = fleet_random(fleet, 4);

    switch (fleet_random(fleet, 24)) {

    case 0:
        server_start();
        break;

    case 1:
        fleet->clock_offset_ms += (int64_t) fleet_random(fleet, 8000) - 4000;
        break;

    default:
        break;
    }
}


static void
break_something(fleet_t *fleet)
{
    replica_t *replica = &fleet->members[fleet_random(fleet, fleet->count)];

    fleet->server_is_down =
        fleet_random(fleet, 20) < (fleet->server_is_down ? 16 : 1);

    if (fleet_random(fleet, 3) == 0) {
        replica->cut_off = !replica->cut_off;

    } else if (fleet->count < fleet->replicas + 8 && !fleet_random(fleet, 4)) {
        if (replica->alive && fleet_random(fleet, 2)) {
            fleet_stop(fleet, replica, fleet_random(fleet, 2));
        }

        fleet_add(fleet, FLOOD);
    }
}


/* Once all is well again, a flood fills every seat, evenly. */
static void
assert_recovers(fleet_t *fleet)
{
    uint32_t living = 0;

    fleet->loss_percent = 0;
    fleet->finish_percent = 10;
    fleet->server_is_down = false;

    for (uint32_t i = 0; i < fleet->count; i++) {
        fleet->members[i].cut_off = false;
        fleet->members[i].load = FLOOD;
        living += fleet->members[i].alive;
    }

    fleet_run(fleet, 7 * APF_LEASE_MS);

    if (living <= fleet->seats) {
        assert_int_equal(fleet_total(fleet), fleet->seats);

        for (uint32_t i = 0; i < fleet->count; i++) {
            assert_true(!fleet->members[i].alive
                        || fleet_capacity(fleet, &fleet->members[i])
                                   - fleet->seats / living
                               <= 1);
        }
    }
}


static void
run_history(uint32_t replicas, uint64_t seed, bool with_faults)
{
    fleet_t *fleet =
        fleet_create(replicas * (1 + seed * 7 % 30) + seed % 3, replicas, seed);

    for (uint32_t i = 0; i < replicas; i++) {
        fleet_add(fleet, FLOOD);
    }

    fleet->delay_ms = with_faults ? 450 : 120;
    fleet->loss_percent = 10;
    fleet->losses_repeat = with_faults;

    for (int round = 0; round < 60; round++) {
        fleet_run(fleet, 100 + fleet_random(fleet, 600));
        disturb(fleet);

        if (with_faults && fleet->now_ms > SETTLE_MS) {
            break_something(fleet);
        }
    }

    /* With no lapse there is no excuse, and the budget has held exactly. */
    assert_int_equal(fleet->lapses != 0, with_faults);

    fleet->delay_ms = 100;
    assert_recovers(fleet);
}


static void
run_histories(bool with_faults)
{
    static const uint32_t sizes[] = { 2, 3, 7, 40, 200 };

    const char *text = getenv("LEASE_SEEDS");
    uint64_t seeds = text ? strtoull(text, NULL, 10) : 10;

    for (size_t i = 0; i < APF_COUNT(sizes); i++) {
        for (uint64_t seed = 0; seed * (1 + sizes[i] / 8) < seeds; seed++) {
            run_history(sizes[i], seed + 1, with_faults);
        }
    }
}


static void
delays_losses_and_restarts_keep_the_budget(void **state)
{
    run_histories(false);
}


static void
faults_stay_within_the_stated_overshoot(void **state)
{
    run_histories(true);
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(leases_follow_demand),
        cmocka_unit_test(spare_seats_are_spread),
        cmocka_unit_test(seats_pass_only_once_freed),
        cmocka_unit_test(even_load_leaves_no_seat_idle),
        cmocka_unit_test(free_seats_move_within_one_renewal),
        cmocka_unit_test(seats_are_kept_for_replicas_that_start_late),
        cmocka_unit_test(empty_server_waits_for_leases_that_it_forgot),
        cmocka_unit_test(seats_of_a_stopped_replica_return),
        cmocka_unit_test(fewest_seats_rule_a_rollout),
        cmocka_unit_test(more_replicas_than_seats_take_turns),
        cmocka_unit_test(delays_losses_and_restarts_keep_the_budget),
        cmocka_unit_test(faults_stay_within_the_stated_overshoot),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
