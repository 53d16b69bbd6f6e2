#include "support/sim_traffic.h"

#include <stdio.h>
#include <stdlib.h>


#define SIM_CONNECTIONS 700

#define SIM_RAMP_MS  100
#define SIM_RETRY_MS 100

/* From a reply to the same connection's next request. */
#define SIM_TURNAROUND_NS 200000


typedef struct {
    sim_crowd_t *crowd;
    sim_request_t *request; /* NULL between requests */
    uint32_t flow;
    bool runs;
    uint64_t due_ns;        /* of its next request, or the end of this */
    uint32_t others_starts; /* at its arrival */
} sim_connection_t;


typedef struct {
    sim_t *sim;
    uint64_t start_ns;
    uint64_t warm_ns;
    uint32_t starts;
    uint32_t flows;
    size_t count;
    sim_connection_t connections[SIM_CONNECTIONS];
} sim_traffic_t;


static uint64_t
sim_around_ns(sim_t *sim, uint32_t mean_ms)
{
    return SIM_MS(mean_ms) / 2 + sim_random(sim, SIM_MS(mean_ms) + 1);
}


static void
sim_connect(sim_traffic_t *traffic, sim_crowd_t *crowd)
{
    for (uint32_t flow = 0; flow < crowd->flows; flow++, traffic->flows++) {
        for (uint32_t i = 0; i < crowd->connections; i++) {
            assert_true(traffic->count < SIM_CONNECTIONS);

            traffic->connections[traffic->count++] = (sim_connection_t) {
                .crowd = crowd,
                .flow = traffic->flows,
                .due_ns = traffic->start_ns + SIM_MS(crowd->from_ms)
                          + sim_random(traffic->sim, SIM_MS(SIM_RAMP_MS)),
            };
        }
    }
}


static void
sim_send(sim_traffic_t *traffic, sim_connection_t *connection)
{
    sim_t *sim = traffic->sim;
    sim_crowd_t *crowd = connection->crowd;

    connection->due_ns = UINT64_MAX;

    if (crowd->until_ms != 0
        && sim->now_ns >= traffic->start_ns + SIM_MS(crowd->until_ms))
    {
        return;
    }

    connection->others_starts = traffic->starts - crowd->starts;
    connection->request = sim_admit(sim,
        (sim_ask_t) { .owner = sim_random(sim, SIM_OWNERS),
            .schema = crowd->schema,
            .flow = crowd->renamed ? traffic->flows++ : connection->flow,
            .seats = crowd->seats,
            .run_ns = sim_around_ns(sim, crowd->run_ms) });

    if (connection->request == NULL) {
        crowd->refusals++;
        connection->due_ns = sim->now_ns + sim_around_ns(sim, SIM_RETRY_MS);
    }
}


static void
sim_finish(sim_t *sim, sim_connection_t *connection)
{
    sim_release(sim, connection->request, false);

    connection->request = NULL;
    connection->runs = false;
    connection->due_ns =
        sim->now_ns + SIM_TURNAROUND_NS
        + sim_random(sim, 2 * SIM_MS(connection->crowd->think_ms) + 1);
}


static void
sim_note_start(sim_traffic_t *traffic, sim_connection_t *connection)
{
    const sim_request_t *request = connection->request;
    sim_crowd_t *crowd = connection->crowd;

    connection->runs = true;
    connection->due_ns = request->started_ns + request->ask.run_ns;

    if (request->started_ns < traffic->warm_ns) {
        return;
    }

    uint32_t overtaken =
        traffic->starts++ - crowd->starts - connection->others_starts;

    if (overtaken > crowd->most_overtaken) {
        crowd->most_overtaken = overtaken;
    }

    crowd->delays_ns[crowd->starts++ % SIM_DELAYS] =
        request->started_ns - request->arrived_ns;
}


/* Takes up the latest decisions, and returns the connection that is due. */
static sim_connection_t *
sim_poll(sim_traffic_t *traffic)
{
    sim_connection_t *due = traffic->connections;

    for (uint16_t owner = 0; owner < SIM_OWNERS; owner++) {
        sim_wake(traffic->sim, owner);
    }

    for (size_t i = 0; i < traffic->count; i++) {
        sim_connection_t *connection = &traffic->connections[i];

        if (connection->request != NULL && !connection->runs
            && connection->request->state == APF_TICKET_RUNNING)
        {
            sim_note_start(traffic, connection);
        }

        due = connection->due_ns < due->due_ns ? connection : due;
    }

    return due;
}


/* A crowd's connections lie side by side. */
static void
sim_pass_time(sim_traffic_t *traffic, uint64_t until_ns)
{
    uint64_t from_ns = apf_later(traffic->sim->now_ns, traffic->warm_ns);
    uint32_t seats = 0;

    for (size_t i = 0; from_ns < until_ns && i < traffic->count; i++) {
        const sim_connection_t *connection = &traffic->connections[i];
        sim_crowd_t *crowd = connection->crowd;
        uint32_t held = connection->runs ? connection->request->seats : 0;

        seats = i != 0 && connection[-1].crowd == crowd ? seats + held : held;
        crowd->most_seats =
            seats > crowd->most_seats ? seats : crowd->most_seats;
        crowd->seat_ns += held * (until_ns - from_ns);
    }

    traffic->sim->now_ns = until_ns;
}


static double
sim_seat_ns(const sim_crowd_t *crowds, size_t count)
{
    uint64_t seat_ns = 0;

    for (size_t i = 0; i < count; i++) {
        seat_ns += crowds[i].seat_ns;
    }

    return (double) seat_ns;
}


double
sim_run(sim_t *sim, sim_crowd_t *crowds, size_t count, sim_span_t span)
{
    uint64_t end_ns = sim->now_ns + SIM_MS(span.end_ms);
    sim_traffic_t traffic = { .sim = sim,
        .start_ns = sim->now_ns,
        .warm_ns = sim->now_ns + SIM_MS(span.warm_up_ms) };

    for (size_t i = 0; i < count; i++) {
        sim_connect(&traffic, &crowds[i]);
    }

    for (sim_connection_t *due; (due = sim_poll(&traffic))->due_ns < end_ns;) {
        sim_pass_time(&traffic, due->due_ns);
        sim->step++;

        if (due->runs) {
            sim_finish(sim, due);

        } else {
            sim_send(&traffic, due);
        }
    }

    sim_pass_time(&traffic, end_ns);

    return sim_seat_ns(crowds, count) / sim->scheduler->capacity
           / (double) (end_ns - traffic.warm_ns);
}


double
sim_share(const sim_crowd_t *crowds, size_t count, size_t index)
{
    return (double) crowds[index].seat_ns / sim_seat_ns(crowds, count);
}


static int
sim_compare_delays(const void *one, const void *two)
{
    uint64_t a = *(const uint64_t *) one;
    uint64_t b = *(const uint64_t *) two;

    return (a > b) - (a < b);
}


double
sim_delay_ms(sim_crowd_t *crowd, double quantile)
{
    size_t count = crowd->starts < SIM_DELAYS ? crowd->starts : SIM_DELAYS;

    assert_true(count != 0);
    qsort(crowd->delays_ns, count, sizeof(uint64_t), sim_compare_delays);

    return (double) crowd->delays_ns[(size_t) (quantile * (double) (count - 1))]
           / APF_NS_PER_MS;
}


void
sim_assert_between(double value, double low, double high, const char *what,
    const char *file, int line)
{
    bool between = value >= low && value <= high;

    if (!between || getenv("SIM_FIGURES") != NULL) {
        (void) fprintf(stderr, "%s:%d: %s is %.3f, wanted %g to %g\n", file,
            line, what, value, low, high);
    }

    _assert_true(between, what, file, line);
}
