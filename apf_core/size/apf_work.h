/*
 * The work that a Kubernetes request makes for the backend, beyond one seat.
 */

#ifndef APF_WORK_H
#define APF_WORK_H

#include "classify/apf_request.h"
#include "size/apf_sizes.h"


typedef enum {
    APF_WORK_PLAIN,
    APF_WORK_LIST, /* or a watch that starts with the collection */
    APF_WORK_WRITE
} apf_work_kind_t;


typedef struct {
    apf_work_kind_t kind;
    bool watch;
    uint16_t topic;    /* that a watch counts in; 0: none */
    uint16_t wakes[3]; /* the topics that a write wakes; 0: none */
    apf_list_t list;
} apf_work_t;


typedef struct {
    uint32_t seats;
    uint32_t linger_ms; /* for how long it keeps them after its reply */
} apf_width_t;


/* The secret keys every hash. A list needs apf_work_ask() next. */
void apf_work_read(apf_work_t *work, apf_request_t *request, uint64_t secret);

/* Adds who asks for a list, and the value of their Accept header. */
void apf_work_ask(apf_list_t *list, uint64_t flow, apf_str_t user,
    apf_str_t accept);

uint32_t apf_list_seats(const apf_level_t *level, uint32_t expected_mib);
apf_width_t apf_write_width(const apf_level_t *level, uint32_t watchers);


#endif /* APF_WORK_H */
