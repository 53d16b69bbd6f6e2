/*
 * A private copy of a scheduler's state, from which pages are made.
 *
 * It is copied in slices of a fixed size, so a zone of any size is never locked
 * for long. The totals, levels and refusals are of one instant, and so is each
 * series and each request; requests may come and go between slices.
 *
 *     while (apf_snapshot_prepare(snapshot)) {
 *         lock;  apf_snapshot_copy_locked(snapshot, scheduler, now_ns); unlock;
 *     }
 *
 * The scheduler knows ids, and names come from this process's policy. Around a
 * reload there are ids that the policy lacks, so a schema or level may be NULL.
 */

#ifndef APF_SNAPSHOT_H
#define APF_SNAPSHOT_H

#include "classify/apf_request.h"
#include "lease/apf_lease.h"
#include "schedule/apf_records.h"


/* The most series, or tickets, that one slice looks at. */
#define APF_SNAPSHOT_SLICE 128

/* Stands for a name that is not known. No object can have it. */
#define APF_OTHER "(other)"


typedef struct {
    const apf_level_t *level; /* never NULL */
    uint64_t id;
    apf_seats_t seats; /* upper is at most the capacity */
    uint32_t shards;   /* 0: a queue per flow */
    uint32_t seats_in_use;
    uint32_t waiting;
    uint32_t active_queues;
    uint64_t typical_ns; /* a request's time on its seats */

    /* What is borrowed counts against lenders by their idle lendable seats. */
    uint32_t borrowed;
    uint32_t lent;
} apf_level_view_t;


typedef struct {
    const apf_schema_t *schema;
    const apf_level_t *level;

    /*
     * The policy does not send this schema to this level. Such a series comes
     * and goes with old workers' requests: only its gauges mean anything.
     */
    bool retired;

    apf_series_t counts;
} apf_series_view_t;


typedef struct {
    const apf_schema_t *schema;
    const apf_level_t *level;
    apf_str_t flow_name; /* the caller, namespace or a digest */

    uint64_t schema_id;
    uint64_t level_id;
    uint64_t flow;
    uint64_t queue_key; /* the flow, or the shard's index */
    uint64_t queue_charge_ns;
    uint64_t arrived_ns;
    uint64_t started_ns; /* 0 while it waits */
    uint32_t seats;

    apf_ticket_state_t state; /* waiting, running or exempt */
    bool watch;
    bool dry_run;

    const apf_note_t *note; /* NULL if the zone had no room for one */
} apf_request_view_t;


typedef enum {
    APF_RECORD_TICKET,
    APF_RECORD_SERIES,
    APF_RECORD_NOTE,
    APF_RECORD_KINDS
} apf_record_kind_t;


typedef struct {
    /* The caller sets these, and zeroes the rest. */
    apf_str_t zone_name;
    size_t zone_bytes;
    const apf_policy_t *policy;
    bool with_requests;

    /* One instant, on the scheduler's clock and, from the caller, in UTC. */
    uint64_t now_ns;
    uint64_t unix_ns;

    apf_lease_t lease; /* from the caller too */

    uint32_t capacity;
    uint32_t backlog;
    uint32_t seats_in_use;
    uint32_t waiting;
    uint64_t recovered_seats;

    size_t used_bytes;
    uint32_t records[APF_RECORD_KINDS];
    uint32_t used_records[APF_RECORD_KINDS];

    apf_level_view_t levels[APF_MAX_LEVELS]; /* by name */
    size_t level_count;

    apf_refusal_t refusals[APF_RECENT_REFUSALS]; /* the latest first */
    size_t refusal_count;

    /* By level, then schema. No two have the same pair of names. */
    apf_series_view_t *series;
    size_t series_count;

    /* By level and queue; in a queue, waiting before running, then by age. */
    apf_request_view_t *requests;
    size_t request_count;

    bool failed; /* memory ran out */

    /* Lives as long as the snapshot. Pages may use it too. */
    apf_arena_t arena;

    /* How far the copy has come. */
    enum {
        APF_COPY_TOTALS,
        APF_COPY_SERIES,
        APF_COPY_REQUESTS,
        APF_COPY_DONE
    } stage;

    uint32_t cursor;
    uint32_t series_end;
    uint32_t ticket_end;
    apf_note_t *spare_notes;
    size_t spare_note_count;
} apf_snapshot_t;


/* apf_snapshot.c */

/* Makes room for the next slice. False once the snapshot is whole, or failed.
 */
bool apf_snapshot_prepare(apf_snapshot_t *snapshot);

void apf_snapshot_copy_locked(apf_snapshot_t *snapshot,
    const apf_scheduler_t *scheduler, uint64_t now_ns);

void apf_snapshot_free(apf_snapshot_t *snapshot);


/* apf_view.c */

/* Names and orders what was copied. apf_snapshot_prepare() calls it. */
void apf_snapshot_arrange(apf_snapshot_t *snapshot);

/* APF_OTHER for NULL. */
apf_str_t apf_schema_name(const apf_schema_t *schema);
apf_str_t apf_level_name(const apf_level_t *level);

/* The noted request as kube-apiserver reads it. */
apf_kube_request_t apf_snapshot_read_note(apf_snapshot_t *snapshot,
    const apf_note_t *note, bool watch);

/* The text that a note holds: APF_NOTED(note, path). */
#define APF_NOTED(note, field)                                                 \
    ((apf_str_t) { (note)->field##_len, (note)->field })


#endif /* APF_SNAPSHOT_H */
