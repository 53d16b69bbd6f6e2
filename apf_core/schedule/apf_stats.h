/*
 * What the scheduler remembers for operators: counters for each flow schema,
 * details of the requests in the zone, and the latest refusals. No decision
 * depends on any of it.
 */

#ifndef APF_STATS_H
#define APF_STATS_H

#include "base/apf_string.h"
#include "schedule/apf_pool.h"


#define APF_NS_PER_MS UINT64_C(1000000)
#define APF_NS_PER_S  UINT64_C(1000000000)

#define APF_HISTOGRAM_BUCKETS 14
#define APF_SERIES_BUCKETS    256
#define APF_RECENT_REFUSALS   32


typedef enum {
    APF_REASON_NONE,
    APF_REASON_QUEUE_FULL,
    APF_REASON_CONCURRENCY_LIMIT,
    APF_REASON_TIME_OUT,
    APF_REASON_CANCELLED,
    APF_REASON_COUNT
} apf_reason_t;

/* As Kubernetes spells them: "queue-full". */
extern const apf_str_t apf_reason_names[APF_REASON_COUNT];


/* Each count is of the values above the previous bound, up to its own. */
typedef struct {
    uint64_t counts[APF_HISTOGRAM_BUCKETS];
    uint64_t sum;
} apf_histogram_t;

/* Kubernetes' bounds. Each list ends with UINT64_MAX. */
extern const uint64_t apf_duration_bounds_us[];
extern const uint64_t apf_queue_length_bounds[];
extern const uint64_t apf_width_bounds[];


/*
 * The requests of one schema in one level. At all times arrived is the sum of
 * dispatched, rejected and waiting.
 */
typedef struct apf_series_s apf_series_t;

struct apf_series_s {
    apf_series_t *next;
    uint64_t schema_id; /* 0: a free record, or the overflow */
    uint64_t level_id;

    uint64_t arrived;
    uint64_t dispatched;
    uint64_t rejected[APF_REASON_COUNT];

    uint32_t waiting;
    uint32_t waiting_seats;
    uint32_t executing; /* exempt requests too, at one seat each */
    uint32_t executing_seats;
    uint32_t streams;

    apf_histogram_t wait_us[2];      /* by whether the request then ran */
    apf_histogram_t execution_us[2]; /* by whether it is a watch */
    apf_histogram_t queue_length;
    apf_histogram_t width;
};


typedef struct {
    apf_str_t caller; /* the user or, when anonymous, the address */
    apf_str_t method;
    apf_str_t path;
    bool anonymous;
} apf_details_t;


/* A copy of apf_details_t, cut to fit. */
typedef struct apf_note_s apf_note_t;

struct apf_note_s {
    apf_note_t *next;
    uint8_t caller_len;
    uint8_t method_len;
    uint8_t path_len;
    bool anonymous;
    char method[12];
    char caller[104];
    char path[192]; /* last, so that a copy may stop at its length */
};


typedef struct {
    uint64_t at_ns;
    uint64_t waited_ns;
    uint64_t schema_id;
    uint64_t level_id;
    uint64_t flow;
    apf_reason_t reason;
    bool dry_run;
    apf_note_t note;
} apf_refusal_t;


typedef struct {
    apf_pool_t series;
    apf_pool_t notes;
    apf_series_t *buckets[APF_SERIES_BUCKETS];
    apf_series_t overflow; /* for schemas that found no series left */

    uint64_t recovered_seats; /* from dead owners */

    uint64_t refusal_count;
    apf_refusal_t refusals[APF_RECENT_REFUSALS]; /* a ring, by refusal_count */
} apf_stats_t;


/* The Retry-After of one level. */
typedef struct {
    uint64_t since_ns;
    uint32_t refusals;
    uint32_t doublings;
} apf_retry_t;


/* Counts a refusal, and returns the seconds that its client should wait. */
uint32_t apf_retry_after(apf_retry_t *retry, uint64_t now_ns);

/* Finds the series or starts it. */
apf_series_t *apf_stats_series(apf_stats_t *stats, uint64_t schema_id,
    uint64_t level_id);

/* Remakes the index and the free list, and zeroes the gauges. */
void apf_stats_reindex(apf_stats_t *stats);

/* Counts as cancelled the requests whose end went unrecorded. */
void apf_stats_reconcile(apf_stats_t *stats);

/* The events of a ticket's life, each told just after it. */
struct apf_ticket_s;

void apf_stats_arrived(apf_stats_t *stats, struct apf_ticket_s *ticket,
    const apf_details_t *details);
void apf_stats_queued(const struct apf_ticket_s *ticket);
void apf_stats_started(const struct apf_ticket_s *ticket, uint64_t now_ns);
void apf_stats_refused(apf_stats_t *stats, const struct apf_ticket_s *ticket,
    uint64_t now_ns);
void apf_stats_finished(const struct apf_ticket_s *ticket, uint64_t now_ns);

/* Adds the ticket, in its present state, to the gauges or takes it off. */
void apf_stats_gauge(const struct apf_ticket_s *ticket, int sign);


#endif /* APF_STATS_H */
