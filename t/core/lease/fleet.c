#include "lease/fleet.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>


#define STEP_MS      5
#define MAX_MESSAGES 4096
#define UNIX_MS      INT64_C(1800000000000)


typedef struct {
    replica_t *replica;
    uint64_t due_ms;
    bool is_answer;
    bool answer_is_late;
    apf_renewal_t renewal;
    apf_grant_t grant;
} message_t;


static message_t messages[MAX_MESSAGES];
static size_t message_count;


static uint32_t
greater(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}


static uint64_t
now_ns(const fleet_t *fleet)
{
    return fleet->now_ms * APF_NS_PER_MS;
}


static apf_grant_t
call_server(const fleet_t *fleet, const apf_renewal_t *renewal)
{
    return server_renew(renewal,
        fleet->now_ms + UNIX_MS + fleet->clock_offset_ms);
}


uint32_t
fleet_random(fleet_t *fleet, uint32_t count)
{
    fleet->random = fleet->random * 6364136223846793005U + 1442695040888963407U;

    return (uint32_t) ((fleet->random >> 32) * count >> 32);
}


fleet_t *
fleet_create(uint32_t seats, uint32_t replicas, uint64_t seed)
{
    static fleet_t fleet;

    fleet = (fleet_t) {
        .seed = seed,
        .random = seed,
        .seats = seats,
        .replicas = replicas,
        .delay_ms = 1,
        .finish_percent = 10,
    };

    message_count = 0;
    server_start();

    return &fleet;
}


replica_t *
fleet_add(fleet_t *fleet, uint32_t load)
{
    assert_true(fleet->count < FLEET_MAX_REPLICAS);

    replica_t *replica = &fleet->members[fleet->count++];

    *replica = (replica_t) {
        .lease.id = (uint64_t) fleet_random(fleet, UINT32_MAX) << 32,
        .alive = true,
        .load = load,
        .tick_ms = fleet->now_ms + fleet_random(fleet, APF_RENEW_MS),
        .is_founder = fleet->count <= fleet->replicas,
    };

    apf_lease_configure(&replica->lease, fleet->seats, fleet->replicas);

    return replica;
}


void
fleet_stop(fleet_t *fleet, replica_t *replica, bool cleanly)
{
    replica->alive = false;

    if (cleanly) {
        apf_renewal_t farewell = apf_lease_give_up(&replica->lease);

        (void) call_server(fleet, &farewell);
    }
}


uint32_t
fleet_capacity(const fleet_t *fleet, const replica_t *replica)
{
    return apf_lease_capacity(&replica->lease, now_ns(fleet));
}


/* What it uses, or could use at any moment. */
static uint32_t
exposure(const fleet_t *fleet, const replica_t *replica)
{
    return replica->alive
               ? greater(fleet_capacity(fleet, replica), replica->in_use)
               : 0;
}


uint32_t
fleet_total(const fleet_t *fleet)
{
    uint32_t total = 0;

    for (uint32_t i = 0; i < fleet->count; i++) {
        total += exposure(fleet, &fleet->members[i]);
    }

    return total;
}


/* What is lost to its sender may still arrive, long after. */
static uint64_t
arrival_ms(fleet_t *fleet, bool is_late)
{
    return fleet->now_ms
           + (is_late ? APF_ANSWER_MS + fleet_random(fleet, 3 * APF_LEASE_MS)
                      : fleet_random(fleet, fleet->delay_ms));
}


static void
renew(fleet_t *fleet, replica_t *replica)
{
    bool is_unlucky = fleet_random(fleet, 100) < fleet->loss_percent
                      && (fleet->losses_repeat || !replica->was_unlucky);
    bool on_the_way_back = fleet_random(fleet, 2);

    assert_true(message_count < MAX_MESSAGES);

    messages[message_count++] = (message_t) {
        .replica = replica,
        .due_ms = arrival_ms(fleet, is_unlucky && !on_the_way_back),
        .answer_is_late = is_unlucky && on_the_way_back,
        .renewal = apf_lease_renew(&replica->lease, replica->in_use,
            greater(replica->load, replica->in_use), now_ns(fleet)),
    };

    replica->was_unlucky = is_unlucky;
    replica->awaited = replica->lease.sequence;
}


static void
tick(fleet_t *fleet, replica_t *replica)
{
    replica->tick_ms += APF_RENEW_MS;

    if (replica->awaited == 0
        || now_ns(fleet) - replica->lease.sent_ns
               >= APF_ANSWER_MS * APF_NS_PER_MS)
    {
        renew(fleet, replica);
    }
}


/* Returns whether it travels on. */
static bool
deliver(fleet_t *fleet, message_t *message)
{
    replica_t *replica = message->replica;

    if (replica->cut_off || fleet->server_is_down) {
        return false;
    }

    if (!message->is_answer) {
        message->grant = call_server(fleet, &message->renewal);
        message->due_ms = arrival_ms(fleet, message->answer_is_late);
        message->is_answer = true;

        return true;
    }

    if (apf_lease_accept(&replica->lease, message->renewal.sequence,
            message->grant))
    {
        replica->awaited = 0;
        replica->is_founder = false;

        if (replica->alive
            && apf_lease_has_seats_to_return(&replica->lease, replica->in_use,
                now_ns(fleet)))
        {
            renew(fleet, replica);
        }
    }

    return false;
}


static void
serve(fleet_t *fleet, replica_t *replica)
{
    uint32_t capacity = fleet_capacity(fleet, replica);

    replica->in_use -=
        (replica->in_use * fleet->finish_percent + fleet_random(fleet, 100))
        / 100;
    replica->in_use = greater(replica->in_use,
        replica->load < capacity ? replica->load : capacity);
}


static void
check_budget(fleet_t *fleet)
{
    uint32_t total = fleet_total(fleet);
    uint32_t allowed = fleet->seats;

    if (total > fleet->seats) {
        fleet->troubled_ms = fleet->now_ms;
    }

    for (uint32_t i = 0; i < fleet->count; i++) {
        replica_t *replica = &fleet->members[i];

        if (replica->alive && !replica->is_founder
            && !apf_lease_is_valid(&replica->lease, now_ns(fleet)))
        {
            fleet->lapses += replica->excuse == 0;
            fleet->troubled_ms = fleet->now_ms;
            replica->excuse =
                greater(replica->excuse, exposure(fleet, replica));

        } else if (fleet->now_ms - fleet->troubled_ms > APF_LEASE_MS) {
            replica->excuse = 0;
        }

        allowed += replica->excuse;
    }

    if (total > allowed) {
        fail_msg("seed %" PRIu64 ", %u replicas, at %" PRIu64 " ms: %u over %u",
            fleet->seed, fleet->replicas, fleet->now_ms, total, allowed);
    }
}


void
fleet_run(fleet_t *fleet, uint64_t ms)
{
    for (uint64_t end_ms = fleet->now_ms + ms; fleet->now_ms < end_ms;) {
        fleet->now_ms += STEP_MS;

        for (uint32_t i = 0; i < fleet->count; i++) {
            replica_t *replica = &fleet->members[i];

            if (replica->alive) {
                serve(fleet, replica);
            }

            if (replica->alive && replica->tick_ms <= fleet->now_ms) {
                tick(fleet, replica);
            }
        }

        check_budget(fleet);

        for (size_t i = message_count; i-- > 0;) {
            if (messages[i].due_ms <= fleet->now_ms
                && !deliver(fleet, &messages[i])) {
                messages[i] = messages[--message_count];
            }
        }

        check_budget(fleet);
    }
}
