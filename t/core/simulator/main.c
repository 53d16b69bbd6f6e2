/*
 * The simulator. A run is a row of episodes, each a new zone with its own seed.
 *
 *     SIM_SEED    the first episode's seed; a failure prints the one to replay
 *     SIM_STEPS   the steps in all
 */

#include "simulator/simulator.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>


/* Sanitized code has several times the instructions to step through. */
#ifdef __SANITIZE_ADDRESS__
#define SIM_DEFAULT_STEPS 40000
#else
#define SIM_DEFAULT_STEPS 200000
#endif

#define SIM_EPISODE_STEPS 5000

/* So few that the zone fills. */
#define SIM_EPISODE_TICKETS 256

/* A death costs as much as thousands of steps. */
#define SIM_STEPS_PER_DEATH 1000


typedef struct {
    sim_t *sim;
    sim_config_t config;
    apf_policy_t policy;

    /* The episode's character. */
    uint32_t flows;
    uint32_t widest;
    uint32_t arrivals_percent;
    bool steady; /* nothing rebuilds the zone, so debts grow old */
} sim_episode_t;


static uint64_t sim_seed;
static uint64_t sim_death_points;


static uint64_t
sim_setting(const char *name, uint64_t fallback)
{
    const char *text = getenv(name);

    return text ? strtoull(text, NULL, 10) : fallback;
}


static sim_ask_t
sim_invent_ask(const sim_episode_t *episode)
{
    sim_t *sim = episode->sim;
    sim_ask_t ask = { .owner = sim_random(sim, SIM_OWNERS) };

    ask.schema = sim_random(sim, episode->config.count + 1);
    ask.flow = sim_random(sim, episode->flows);
    ask.seats = 1 + sim_random(sim, ask.flow % 3 ? 1 : episode->widest);
    ask.run_ns = sim_random(sim, ask.flow % 2 ? SIM_MS(5) : SIM_MS(40));
    ask.dry_run = sim_random(sim, 20) == 0;

    return ask;
}


/* Whatever may happen next to some request, or else an arrival. */
static void
sim_invent_ending(sim_t *sim, sim_call_t *call)
{
    sim_request_t *request =
        &sim->requests[sim_random(sim, sim->scheduler->tickets.touched + 1)];

    if (request->ticket == NULL) {
        return;
    }

    call->request = request;
    call->ask = request->ask;
    call->kind = SIM_RELEASE;
    call->abandoned = sim_random(sim, 4) == 0;
    call->topic = sim_random(sim, SIM_TOPICS);
    call->reason =
        sim_random(sim, 2) ? APF_REASON_TIME_OUT : APF_REASON_CANCELLED;

    if (request->state != APF_TICKET_STREAMING && sim_random(sim, 3) != 0) {
        call->kind = request->parked ? SIM_SETTLE : SIM_STREAM;
    }
}


static void
sim_invent_change(sim_episode_t *episode, sim_call_t *call)
{
    sim_t *sim = episode->sim;
    sim_config_t *config = &episode->config;
    uint64_t choice = sim_random(sim, episode->steady ? 1 : 4);

    if (choice == 0) {
        call->kind = SIM_SET_CAPACITY;
        call->capacity =
            sim_random(sim, 2) ? config->seats : sim_random(sim, config->seats);

    } else if (choice == 1) {
        call->kind = SIM_REMOVE_OWNER;

    } else {
        sim_config_edit(sim, config);
        apf_policy_free(&episode->policy);
        episode->policy =
            sim_policy(config->seats, config->levels, config->count);

        call->kind = SIM_CONFIGURE;
        call->policy = &episode->policy;
        call->capacity = config->seats;
        call->backlog = config->backlog;
    }
}


static void
sim_configure(sim_t *sim, const sim_call_t *call)
{
    apf_scheduler_configure(sim->scheduler, call->policy, call->capacity,
        call->backlog, sim->now_ns);
    sim_check(sim);

    for (size_t i = 0; i < call->policy->level_count; i++) {
        const apf_level_t *wanted = call->policy->levels[i];
        const apf_level_state_t *level =
            apf_scheduler_level(sim->scheduler, wanted->object.id);

        sim_expect(sim, level->queuing.kind == wanted->queuing.kind);
        sim_expect(sim, level->seats.lower == wanted->seats.lower);
        sim_expect(sim, level->seats.nominal == wanted->seats.nominal);
        sim_expect(sim, level->seats.upper == wanted->seats.upper);
    }

    /* Owner 0 stays behind, as an old worker does. */
    for (uint16_t owner = sim_random(sim, 4) != 0; owner < SIM_OWNERS; owner++)
    {
        sim_adopt_routes(sim, owner, call->policy);
    }
}


static void
sim_call(sim_t *sim, const sim_call_t *call)
{
    uint32_t waiting = sim->scheduler->waiting;

    switch (call->kind) {

    case SIM_ADMIT:
        sim_admit(sim, call->ask);
        sim_expect(sim,
            sim->scheduler->waiting <= waiting
                || sim->scheduler->waiting <= sim->scheduler->backlog);
        break;

    case SIM_SETTLE:
        sim_settle(sim, call->request, call->reason);
        break;

    case SIM_RELEASE:
        sim_release(sim, call->request, call->abandoned);
        break;

    case SIM_STREAM:
        sim_stream(sim, call->request, call->topic);
        break;

    case SIM_SET_CAPACITY:
        sim_set_capacity(sim, call->capacity);
        break;

    case SIM_CONFIGURE:
        sim_configure(sim, call);
        break;

    case SIM_REMOVE_OWNER:
        sim_remove_owner(sim, call->ask.owner);
        break;
    }
}


/* Time moves on, but never past the end of a request. */
static void
sim_invent_time(sim_t *sim, sim_call_t *call)
{
    sim_request_t *request = sim_next_to_end(sim);

    if (request == NULL) {
        sim->now_ns += sim_random(sim, SIM_MS(20));
        return;
    }

    sim->now_ns = request->started_ns + request->ask.run_ns;

    call->kind = SIM_RELEASE;
    call->request = request;
    call->ask = request->ask;
}


static void
sim_step(sim_episode_t *episode)
{
    sim_t *sim = episode->sim;
    sim_call_t call = { .kind = SIM_ADMIT, .ask = sim_invent_ask(episode) };

    bool dies = !episode->steady && sim_random(sim, SIM_STEPS_PER_DEATH) == 0;

    if (sim_random(sim, 4) == 0) {
        sim_wake(sim, sim_random(sim, SIM_OWNERS));
    }

    if (sim_random(sim, dies ? 4 : 100) == 0) {
        sim_invent_change(episode, &call);

    } else if (sim_random(sim, dies ? 3 : 8) == 0) {
        sim_invent_ending(sim, &call);

    } else if (sim_random(sim, 100) >= episode->arrivals_percent) {
        sim_invent_time(sim, &call);
    }

    if (dies) {
        sim_death_points += sim_die_in(sim, &call);

    } else {
        sim_call(sim, &call);
    }
}


static void
sim_run_episode(uint64_t seed)
{
    sim_t *sim = sim_create(SIM_EPISODE_TICKETS, seed);
    sim_episode_t episode = { .sim = sim };
    sim_config_t *config = &episode.config;

    episode.flows = 2 + sim_random(sim, sim_random(sim, 3) ? 5 : 1000);
    episode.widest = 1 + sim_random(sim, sim_random(sim, 3) ? 12 : 1);
    episode.arrivals_percent = 45 + sim_random(sim, 40);
    episode.steady = sim_random(sim, 3) == 0;

    sim_config_invent(sim, config);
    sim_reload(sim, config->seats, config->backlog, config->levels,
        config->count);

    /* Charges wrap around in a zone that lives long enough. */
    for (uint32_t i = 0; i < sim->scheduler->level_count; i++) {
        apf_level_state_t *level = &sim->scheduler->levels[i];

        level->clock_ns = level->highest_debt_ns = -sim_random(sim, SIM_S(1));
    }

    for (sim->step = 0; sim->step < SIM_EPISODE_STEPS; sim->step++) {
        sim_step(&episode);
    }

    for (uint32_t i = 0; i < sim->scheduler->tickets.touched; i++) {
        if (sim->requests[i].ticket != NULL) {
            sim_release(sim, &sim->requests[i], false);
        }
    }

    sim_expect(sim, sim->scheduler->tickets.used == 0);
    apf_policy_free(&episode.policy);
}


static void
promises_hold_at_every_step(void **state)
{
    uint64_t steps = sim_setting("SIM_STEPS", SIM_DEFAULT_STEPS);
    uint64_t done = 0;

    for (sim_seed = sim_setting("SIM_SEED", 1); done < steps; sim_seed++) {
        sim_run_episode(sim_seed);
        done += SIM_EPISODE_STEPS;
    }

    print_message("# %" PRIu64 " steps, %" PRIu64 " points of death\n", done,
        sim_death_points);
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(promises_hold_at_every_step),
    };

    int failures = cmocka_run_group_tests(tests, NULL, NULL);

    /* A crash passes no check that would have named the seed. */
    if (failures != 0) {
        (void) fprintf(stderr, "replay with SIM_SEED=%" PRIu64 " SIM_STEPS=1\n",
            sim_seed);
    }

    return failures;
}
