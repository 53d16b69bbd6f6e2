/*
 * The workers' side of each call of the scheduler.
 */

#include "support/sim.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>


/* Addresses shape the heaps and buckets, so a seed replays best at one. */
#define SIM_ADDRESS ((void *) 0x200000000000)


static sim_t sim_zone;


sim_t *
sim_create(uint32_t tickets, uint64_t seed)
{
    sim_t *sim = &sim_zone;

    if (sim->scheduler != NULL) {
        munmap(sim->scheduler, sim->bytes);
    }

    *sim = (sim_t) { .now_ns = SIM_S(1000), .seed = seed, .random = seed };

    while (apf_scheduler_tickets_for(sim->bytes) < tickets) {
        sim->bytes += 128;
    }

    void *block = mmap(SIM_ADDRESS, sim->bytes, PROT_READ | PROT_WRITE,
        MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    assert_ptr_not_equal(block, MAP_FAILED);
    sim->scheduler = apf_scheduler_create(block, sim->bytes);
    assert_true(sim->scheduler->tickets.capacity <= SIM_TICKETS);

    return sim;
}


sim_t *
sim_start(uint32_t seats, const sim_level_t *levels, size_t count)
{
    sim_t *sim = sim_create(SIM_TICKETS, 1);

    sim_reload(sim, seats, SIM_TICKETS, levels, count);

    return sim;
}


void
sim_fail(const sim_t *sim, const char *what, const char *file, int line)
{
    (void) fprintf(stderr, "SIM_SEED=%" PRIu64 " fails at step %" PRIu64 "\n",
        sim->seed, sim->step);
    _assert_true(false, what, file, line);
}


static uint64_t
sim_mix(uint64_t value)
{
    for (int round = 0; round < 3; round++) {
        value = (value ^ value >> 31) * APF_GOLDEN;
    }

    return value ^ value >> 32;
}


uint64_t
sim_random(sim_t *sim, uint64_t count)
{
    sim->random += APF_GOLDEN;

    return sim_mix(sim->random) % count;
}


uint64_t
sim_flow_hash(const sim_t *sim, uint32_t flow)
{
    return sim_mix(sim->seed << 32 | flow);
}


static apf_str_t
sim_schema_name(size_t index)
{
    return (apf_str_t) { 1, &"01234567"[index] };
}


apf_policy_t
sim_policy(uint32_t seats, const sim_level_t *levels, size_t count)
{
    apf_policy_t policy = { 0 };
    apf_report_t report = { 0 };
    apf_origin_t nowhere = { 0 };

    for (size_t i = 0; i < count; i++) {
        apf_level_t *level = apf_policy_add_level(&policy,
            apf_str(levels[i].name), APF_SOURCE_MANIFEST, nowhere, &report);
        apf_schema_t *schema = apf_policy_add_schema(&policy,
            sim_schema_name(i), APF_SOURCE_DIRECTIVE, nowhere, &report);

        level->seats.shares = levels[i].shares;
        level->seats.lendable_percent = levels[i].lendable_percent;
        level->seats.borrowing_limit_percent =
            levels[i].borrowing_limit_percent;
        level->queuing = levels[i].queuing;
        schema->level_name = level->object.name;
    }

    apf_policy_finish(&policy, seats, nowhere, &report);
    assert_string_equal(report.error, "");
    apf_arena_free(&report.arena);

    return policy;
}


void
sim_adopt_routes(sim_t *sim, uint16_t owner, const apf_policy_t *policy)
{
    for (size_t i = 0; i < SIM_LEVELS; i++) {
        const apf_schema_t *schema =
            apf_policy_schema(policy, apf_name_id(sim_schema_name(i)));

        schema = schema ? schema : policy->catch_all_schema;
        sim->routes[owner][i] = (apf_route_t) { .schema_id = schema->object.id,
            .level_id = schema->level->object.id };
    }
}


void
sim_reload(sim_t *sim, uint32_t seats, uint32_t backlog,
    const sim_level_t *levels, size_t count)
{
    apf_policy_t policy = sim_policy(seats, levels, count);

    apf_scheduler_configure(sim->scheduler, &policy, seats, backlog,
        sim->now_ns);

    for (uint16_t owner = 0; owner < SIM_OWNERS; owner++) {
        sim_adopt_routes(sim, owner, &policy);
    }

    apf_policy_free(&policy);
    sim_check(sim);
}


void
sim_set_capacity(sim_t *sim, uint32_t capacity)
{
    apf_scheduler_set_capacity(sim->scheduler, capacity, sim->now_ns);
    sim_check(sim);
}


apf_level_state_t *
sim_level(sim_t *sim, const char *name)
{
    return apf_scheduler_level(sim->scheduler, apf_name_id(apf_str(name)));
}


static sim_request_t *
sim_request_of(sim_t *sim, const apf_ticket_t *ticket)
{
    const apf_ticket_t *first = apf_pool_at(&sim->scheduler->tickets, 0);

    return &sim->requests[ticket - first];
}


static void
sim_check_decision(sim_t *sim)
{
    const apf_decision_t *decision = &sim->decision;

    if (decision->state == APF_TICKET_REFUSED) {
        sim_expect(sim, decision->ticket == NULL);
        sim_expect(sim, decision->reason != APF_REASON_NONE);
        sim_expect(sim, decision->retry_after_s <= 32);
        sim_expect(sim, (decision->retry_after_s == 0)
                            == (decision->reason == APF_REASON_CANCELLED));

    } else if (decision->state == APF_TICKET_RUNNING) {
        sim_expect(sim, decision->seats == decision->ticket->seats);
    }
}


/* Whether the request fits in seats that its level never lends. */
static bool
sim_has_own_seats(const sim_t *sim, const apf_level_state_t *level,
    uint32_t seats)
{
    const apf_scheduler_t *scheduler = sim->scheduler;

    return level != NULL && level->queuing.kind != APF_LEVEL_EXEMPT
           && level->waiting == 0 && level->flow_cap == APF_UNLIMITED
           && level->seats_in_use + seats <= level->seats.lower
           && scheduler->seats_in_use + seats <= scheduler->capacity;
}


apf_arrival_t
sim_arrival(sim_t *sim, sim_ask_t ask)
{
    return (apf_arrival_t) {
        .route = &sim->routes[ask.owner][ask.schema],
        .flow = sim_flow_hash(sim, ask.flow),
        .seats = ask.seats ? ask.seats : 1,
        .owner = ask.owner,
        .dry_run = ask.dry_run,
        .details = { APF_STR("alice"), APF_STR("GET"), APF_STR("/orders"),
            false },
    };
}


sim_request_t *
sim_admit(sim_t *sim, sim_ask_t ask)
{
    apf_arrival_t arrival = sim_arrival(sim, ask);

    bool entitled = sim_has_own_seats(sim,
        apf_scheduler_level(sim->scheduler, arrival.route->level_id),
        arrival.seats);

    apf_scheduler_admit(sim->scheduler, &arrival, sim->now_ns, &sim->decision);

    apf_ticket_state_t state = sim->decision.state;
    sim_request_t *request = NULL;

    sim_check_decision(sim);
    sim_expect(sim, !entitled || state == APF_TICKET_RUNNING);
    sim_expect(sim,
        (state == APF_TICKET_EXEMPT)
            == (arrival.route->level->queuing.kind == APF_LEVEL_EXEMPT));

    if (sim->decision.ticket != NULL) {
        request = sim_request_of(sim, sim->decision.ticket);
        sim_expect(sim, request->ticket == NULL);

        *request = (sim_request_t) { .ask = ask,
            .ticket = sim->decision.ticket,
            .state = APF_TICKET_WAITING,
            .parked = state == APF_TICKET_WAITING,
            .arrived_ns = sim->now_ns };
    }

    sim_check(sim);

    return request;
}


void
sim_admit_many(sim_t *sim, uint32_t count, sim_ask_t ask)
{
    while (count-- > 0) {
        sim_admit(sim, ask);
    }
}


void
sim_settle(sim_t *sim, sim_request_t *request, apf_reason_t reason)
{
    apf_scheduler_settle(sim->scheduler, request->ticket, reason, sim->now_ns,
        &sim->decision);
    sim_check_decision(sim);

    /* A grant that races a time-out stands. */
    if (request->state == APF_TICKET_WAITING) {
        sim_expect(sim, sim->decision.reason == reason);

    } else {
        sim_expect(sim, sim->decision.state == request->state);
    }

    sim_expect(sim,
        sim->decision.waited_ns == sim->now_ns - request->arrived_ns);

    request->ticket = sim->decision.ticket;
    request->parked = false;
    sim_check(sim);
}


void
sim_release(sim_t *sim, sim_request_t *request, bool abandoned)
{
    size_t level = request->ticket->level - sim->scheduler->levels;

    /* Its flow pays for more than it was served, so it is compared afresh. */
    if (abandoned && request->ask.flow < SIM_GAP_FLOWS) {
        sim->gaps[level].backlogged[request->ask.flow] = false;
    }

    apf_scheduler_release(sim->scheduler, request->ticket, abandoned,
        sim->now_ns);
    request->ticket = NULL;
    sim_check(sim);
}


void
sim_stream(sim_t *sim, sim_request_t *request, uint16_t topic)
{
    request->ticket = apf_scheduler_stream(sim->scheduler, request->ticket,
        topic, sim->now_ns);
    request->state = APF_TICKET_STREAMING;
    sim_check(sim);
}


void
sim_wake(sim_t *sim, uint16_t owner)
{
    apf_ticket_t *ticket;

    while (sim->woken[owner]
           && (ticket = apf_scheduler_decided(sim->scheduler, owner)) != NULL)
    {
        sim_settle(sim, sim_request_of(sim, ticket), APF_REASON_NONE);
    }

    sim->woken[owner] = false;
}


void
sim_remove_owner(sim_t *sim, uint16_t owner)
{
    apf_scheduler_remove_owner(sim->scheduler, owner, sim->now_ns);

    for (uint32_t i = 0; i < sim->scheduler->tickets.touched; i++) {
        if (sim->requests[i].ask.owner == owner) {
            sim->requests[i].ticket = NULL;
        }
    }

    sim_check(sim);
}


sim_request_t *
sim_next_to_end(sim_t *sim)
{
    sim_request_t *first = NULL;

    for (uint32_t i = 0; i < sim->scheduler->tickets.touched; i++) {
        sim_request_t *request = &sim->requests[i];

        if (request->ticket != NULL && request->state == APF_TICKET_RUNNING
            && (first == NULL
                || request->started_ns + request->ask.run_ns
                       < first->started_ns + first->ask.run_ns))
        {
            first = request;
        }
    }

    return first;
}
