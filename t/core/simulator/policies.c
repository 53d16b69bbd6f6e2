/*
 * Random policies, and the edits that a reload makes to them.
 */

#include "simulator/simulator.h"


#define SIM_PICK(sim, ...)                                                     \
    ((const uint32_t[]) { __VA_ARGS__ })[sim_random(sim,                       \
        APF_COUNT(((const uint32_t[]) { __VA_ARGS__ })))]


static const char *
sim_unused_name(sim_t *sim, const sim_config_t *config)
{
    static const char *const names[] = { "a", "b", "catch-all", "d", "exempt",
        "f", "g", "h" };

    for (;;) {
        const char *name = names[sim_random(sim, APF_COUNT(names))];
        bool used = false;

        for (size_t i = 0; i < config->count; i++) {
            used |= config->levels[i].name == name;
        }

        if (!used) {
            return name;
        }
    }
}


static void
sim_level_share(sim_t *sim, sim_level_t *level)
{
    level->shares = SIM_PICK(sim, 0, 1, 5, 10, 30, 30, 100);
    level->lendable_percent = SIM_PICK(sim, 0, 0, 25, 50, 100);
    level->borrowing_limit_percent =
        SIM_PICK(sim, 0, 50, 200, APF_UNLIMITED, APF_UNLIMITED);
}


static void
sim_level_shape(sim_t *sim, sim_level_t *level)
{
    apf_queuing_t *queuing = &level->queuing;

    *queuing = (apf_queuing_t) { 0 };
    queuing->kind = SIM_PICK(sim, APF_LEVEL_QUEUE, APF_LEVEL_QUEUE,
        APF_LEVEL_QUEUE, APF_LEVEL_QUEUE, APF_LEVEL_REJECT, APF_LEVEL_EXEMPT);
    queuing->queue_length = SIM_PICK(sim, 1, 5, 20, 50);
    queuing->queues = SIM_PICK(sim, 0, 0, 0, 0, 1, 8, 64);
    queuing->flow_seats = SIM_PICK(sim, 0, 0, 0, 0, 0, 0, 1, 3);

    if (queuing->queues != 0) {
        queuing->hand_size = 1 + sim_random(sim, (queuing->queues + 1) / 2);
    }

    if (queuing->flow_seats == 0) {
        queuing->flow_seats_percent = SIM_PICK(sim, 0, 0, 0, 0, 0, 0, 10, 50);
    }
}


static void
sim_config_add_level(sim_t *sim, sim_config_t *config)
{
    sim_level_t *level = &config->levels[config->count];

    level->name = sim_unused_name(sim, config);
    sim_level_share(sim, level);
    sim_level_shape(sim, level);
    config->count++;
}


static void
sim_config_resize(sim_t *sim, sim_config_t *config)
{
    config->seats = SIM_PICK(sim, 7, 8, 16, 40);
    config->backlog = SIM_PICK(sim, 0, 10, 60, 1000, 1000);
}


/* A policy is refused unless some limited level has shares. */
static void
sim_config_mend(sim_config_t *config)
{
    sim_level_t *first = &config->levels[0];

    first->shares += first->shares == 0;

    if (first->queuing.kind == APF_LEVEL_EXEMPT) {
        first->queuing.kind = APF_LEVEL_QUEUE;
    }
}


void
sim_config_invent(sim_t *sim, sim_config_t *config)
{
    size_t count = 1 + sim_random(sim, SIM_WRITTEN_LEVELS);

    for (config->count = 0; config->count < count;) {
        sim_config_add_level(sim, config);
    }

    sim_config_resize(sim, config);
    sim_config_mend(config);
}


void
sim_config_edit(sim_t *sim, sim_config_t *config)
{
    sim_level_t *level = &config->levels[sim_random(sim, config->count)];

    switch (sim_random(sim, 8)) {

    case 0:
        if (config->count < SIM_WRITTEN_LEVELS) {
            sim_config_add_level(sim, config);
        }

        break;

    case 1:
        if (config->count > 1) {
            *level = config->levels[--config->count];
        }

        break;

    case 2:
        level->name = sim_unused_name(sim, config);
        break;

    case 3:
        sim_level_shape(sim, level);
        break;

    case 4:
        sim_level_share(sim, level);
        break;

    case 5:
        sim_config_resize(sim, config);
        break;

    case 6:
        sim_config_invent(sim, config);
        break;

    default:
        break;
    }

    sim_config_mend(config);
}
