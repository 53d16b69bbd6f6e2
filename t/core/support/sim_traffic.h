/*
 * Callers that send one request after another through a simulated zone.
 */

#ifndef SIM_TRAFFIC_H
#define SIM_TRAFFIC_H

#include "support/sim.h"


#define SIM_DELAYS 8192


/* So many flows that behave alike. Times vary at random around their means. */
typedef struct {
    uint32_t flows;
    uint32_t connections; /* of each flow */
    uint32_t run_ms;
    uint32_t think_ms; /* between two requests */
    uint32_t seats;
    uint32_t schema;
    uint32_t from_ms;
    uint32_t until_ms; /* 0: to the end */
    bool renamed;      /* each request is a new flow */

    /* Measured after the warm-up. */
    uint64_t seat_ns;
    uint32_t most_seats;
    uint32_t refusals;
    uint32_t starts;
    uint32_t most_overtaken; /* by so many starts of other crowds */
    uint64_t delays_ns[SIM_DELAYS];
} sim_crowd_t;


typedef struct {
    uint32_t warm_up_ms;
    uint32_t end_ms;
} sim_span_t;


/* Returns the part of the zone's seat time that was used. */
double sim_run(sim_t *sim, sim_crowd_t *crowds, size_t count, sim_span_t span);

/* One crowd's part of the seat time that all used. */
double sim_share(const sim_crowd_t *crowds, size_t count, size_t index);

double sim_delay_ms(sim_crowd_t *crowd, double quantile);


#define RUN(sim, crowds, warm_up_ms, end_ms)                                   \
    sim_run(sim, crowds, APF_COUNT(crowds), (sim_span_t) { warm_up_ms, end_ms })

#define SHARE(crowds, index) sim_share(crowds, APF_COUNT(crowds), index)

#define assert_between(value, low, high)                                       \
    sim_assert_between(value, low, high, #value, __FILE__, __LINE__)

void sim_assert_between(double value, double low, double high, const char *what,
    const char *file, int line);


#endif /* SIM_TRAFFIC_H */
