/*
 * How many seats a replica asks for. It is read from what the scheduler counts
 * anyway, so that a request does no work for it.
 */

#ifndef APF_DEMAND_H
#define APF_DEMAND_H

#include "schedule/apf_records.h"


/* The last reading. Start with zeros. */
typedef struct {
    uint64_t started;
    uint64_t hindered; /* queued, or refused for want of a seat */
    uint32_t wanted;
} apf_demand_t;


/* Call once for each renewal. An idle replica wants 0. */
uint32_t apf_demand_read(apf_demand_t *demand,
    const apf_scheduler_t *scheduler);


#endif /* APF_DEMAND_H */
