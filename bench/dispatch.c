/*
 * Drives the scheduler for callgrind: "dispatch SEATS LEVELS WAITERS [FLOWS]".
 *
 * In each round the oldest running request ends and its flow asks again. So
 * many requests wait throughout; by default each request is its own flow.
 * It prints the number of rounds.
 */

#include "schedule/apf_scheduler.h"

#include <stdio.h>
#include <stdlib.h>


#define ROUNDS     100000
#define ZONE_BYTES (16 << 20)
#define REQUEST_NS (20 * APF_NS_PER_MS)


typedef struct {
    apf_scheduler_t *scheduler;
    uint64_t now_ns;
    apf_arrival_t *arrivals;
    apf_ticket_t **running; /* a ring, oldest first */
    size_t seats;
    size_t started;
} bench_t;


/* Callgrind counts only what runs within these. */
static __attribute__((noinline)) void
measured_admit(bench_t *bench, apf_arrival_t *arrival, apf_decision_t *decision)
{
    apf_scheduler_admit(bench->scheduler, arrival, bench->now_ns, decision);
}


static __attribute__((noinline)) void
measured_release(bench_t *bench, apf_ticket_t *ticket)
{
    apf_scheduler_release(bench->scheduler, ticket, false, bench->now_ns);
}


static __attribute__((noinline)) void
measured_settle(bench_t *bench, apf_ticket_t *ticket, apf_decision_t *decision)
{
    apf_scheduler_settle(bench->scheduler, ticket, APF_REASON_NONE,
        bench->now_ns, decision);
}


static void
take_up(bench_t *bench, const apf_decision_t *decision)
{
    if (decision->state == APF_TICKET_REFUSED) {
        (void) fputs("a request was refused\n", stderr);
        exit(1);
    }

    if (decision->state == APF_TICKET_RUNNING) {
        bench->running[bench->started++ % bench->seats] = decision->ticket;
    }
}


static void
play_round(bench_t *bench)
{
    apf_ticket_t *ticket = bench->running[bench->started % bench->seats];
    apf_arrival_t *arrival = ticket->request;
    apf_decision_t decision;

    bench->now_ns += REQUEST_NS / bench->seats;
    measured_release(bench, ticket);

    ticket = apf_scheduler_decided(bench->scheduler, 0);

    if (ticket != NULL) {
        measured_settle(bench, ticket, &decision);
        take_up(bench, &decision);
    }

    measured_admit(bench, arrival, &decision);
    take_up(bench, &decision);
}


static void
configure(bench_t *bench, apf_route_t *routes, size_t levels)
{
    apf_policy_t policy = { 0 };
    apf_report_t report = { 0 };
    apf_origin_t nowhere = { 0 };
    char name[32] = "catch-all";

    for (size_t i = 0; i < levels; i++) {
        apf_level_t *level = apf_policy_add_level(&policy, apf_str(name),
            APF_SOURCE_DIRECTIVE, nowhere, &report);

        level->seats.lendable_percent = 100;
        routes[i].schema_id = routes[i].level_id = level->object.id;
        (void) snprintf(name, sizeof(name), "level-%zu", i);
    }

    if (!apf_policy_finish(&policy, bench->seats, nowhere, &report)) {
        (void) fprintf(stderr, "%s\n", report.error);
        exit(1);
    }

    apf_scheduler_configure(bench->scheduler, &policy, bench->seats, UINT32_MAX,
        0);
}


int
main(int argc, char **argv)
{
    static apf_route_t routes[APF_MAX_LEVELS];

    if (argc < 4) {
        (void) fputs("usage: dispatch SEATS LEVELS WAITERS [FLOWS]\n", stderr);
        return 2;
    }

    bench_t bench = { .seats = strtoul(argv[1], NULL, 10) };
    size_t levels = strtoul(argv[2], NULL, 10);
    size_t requests = bench.seats + strtoul(argv[3], NULL, 10);
    size_t flows = argc > 4 ? strtoul(argv[4], NULL, 10) : requests;

    bench.scheduler = apf_scheduler_create(calloc(1, ZONE_BYTES), ZONE_BYTES);
    bench.arrivals = calloc(requests, sizeof(apf_arrival_t));
    bench.running = calloc(bench.seats, sizeof(apf_ticket_t *));
    configure(&bench, routes, levels);

    for (size_t i = 0; i < requests; i++) {
        apf_arrival_t *arrival = &bench.arrivals[i];
        apf_decision_t decision;
        uint64_t flow = (i % flows + 1) * APF_GOLDEN;

        *arrival = (apf_arrival_t) { .route = &routes[i % levels],
            .request = arrival,
            .flow = flow ^ flow >> 29,
            .seats = 1,
            .details = { APF_STR("203.0.113.25"), APF_STR("GET"),
                APF_STR("/v1/orders/12345") } };

        apf_scheduler_admit(bench.scheduler, arrival, 0, &decision);
        take_up(&bench, &decision);
    }

    for (int round = 0; round < ROUNDS; round++) {
        play_round(&bench);
    }

    (void) printf("%d\n", ROUNDS);

    return 0;
}
