/*
 * Keeping each schema's series, and counting a ticket's moves in it.
 */

#include "schedule/apf_stats.h"

#include "schedule/apf_records.h"

#include <stdatomic.h>


const apf_str_t apf_reason_names[APF_REASON_COUNT] = {
    [APF_REASON_NONE] = APF_STR_INIT(""),
    [APF_REASON_QUEUE_FULL] = APF_STR_INIT("queue-full"),
    [APF_REASON_CONCURRENCY_LIMIT] = APF_STR_INIT("concurrency-limit"),
    [APF_REASON_TIME_OUT] = APF_STR_INIT("time-out"),
    [APF_REASON_CANCELLED] = APF_STR_INIT("cancelled"),
};

const uint64_t apf_duration_bounds_us[] = { 0, 5000, 20000, 50000, 100000,
    200000, 500000, 1000000, 2000000, 5000000, 10000000, 15000000, 30000000,
    UINT64_MAX };

const uint64_t apf_queue_length_bounds[] = { 0, 10, 25, 50, 100, 250, 500, 1000,
    UINT64_MAX };

const uint64_t apf_width_bounds[] = { 1, 2, 4, 8, 16, 32, 64, 100, UINT64_MAX };


static inline void
apf_observe(apf_histogram_t *histogram, const uint64_t *bounds, uint64_t value)
{
    size_t i = 0;

    while (value > bounds[i]) {
        i++;
    }

    histogram->counts[i]++;
    histogram->sum += value;
}


static inline void
apf_observe_duration(apf_histogram_t *histogram, uint64_t duration_ns)
{
    apf_observe(histogram, apf_duration_bounds_us, (duration_ns + 999) / 1000);
}


static apf_series_t **
apf_series_bucket(apf_stats_t *stats, uint64_t schema_id)
{
    return &stats->buckets[schema_id % APF_SERIES_BUCKETS];
}


static void
apf_series_link(apf_stats_t *stats, apf_series_t *series)
{
    apf_series_t **bucket = apf_series_bucket(stats, series->schema_id);

    series->next = *bucket;
    *bucket = series;
}


apf_series_t *
apf_stats_series(apf_stats_t *stats, uint64_t schema_id, uint64_t level_id)
{
    apf_series_t *series = *apf_series_bucket(stats, schema_id);

    for (; series != NULL; series = series->next) {
        if (series->schema_id == schema_id && series->level_id == level_id) {
            return series;
        }
    }

    series = apf_pool_take(&stats->series);
    if (series == NULL) {
        return &stats->overflow;
    }

    *series = (apf_series_t) { .level_id = level_id };

    /* A death before this point leaves the record free. */
    atomic_signal_fence(memory_order_seq_cst);
    series->schema_id = schema_id;

    apf_series_link(stats, series);

    return series;
}


static void
apf_series_clear_gauges(apf_series_t *series)
{
    series->waiting = 0;
    series->waiting_seats = 0;
    series->executing = 0;
    series->executing_seats = 0;
    series->streams = 0;
}


void
apf_stats_reindex(apf_stats_t *stats)
{
    memset(stats->buckets, 0, sizeof(stats->buckets));
    apf_pool_take_all(&stats->series);
    apf_series_clear_gauges(&stats->overflow);

    for (uint32_t i = stats->series.touched; i-- > 0;) {
        apf_series_t *series = apf_pool_at(&stats->series, i);

        if (series->schema_id == 0) {
            apf_pool_give(&stats->series, series);

        } else {
            apf_series_clear_gauges(series);
            apf_series_link(stats, series);
        }
    }
}


static void
apf_series_reconcile(apf_series_t *series)
{
    uint64_t known = series->dispatched + series->waiting;

    for (size_t reason = 0; reason < APF_REASON_COUNT; reason++) {
        known += series->rejected[reason];
    }

    if (known < series->arrived) {
        series->rejected[APF_REASON_CANCELLED] += series->arrived - known;
    }
}


void
apf_stats_reconcile(apf_stats_t *stats)
{
    apf_series_reconcile(&stats->overflow);

    for (uint32_t i = 0; i < stats->series.touched; i++) {
        apf_series_reconcile(apf_pool_at(&stats->series, i));
    }
}


static inline uint8_t
apf_note_copy(char *field, size_t field_bytes, apf_str_t text)
{
    size_t len = text.len < field_bytes ? text.len : field_bytes;

    /* GCC would expand a bounded memcpy() into something slower. */
    if (len != 0) {
        memmove(field, text.data, len);
    }

    return (uint8_t) len;
}


void
apf_stats_arrived(apf_stats_t *stats, apf_ticket_t *ticket,
    const apf_details_t *details)
{
    ticket->series->arrived++;
    apf_observe(&ticket->series->width, apf_width_bounds, ticket->seats);

    apf_note_t *note = apf_pool_take(&stats->notes);

    ticket->note = note;

    if (note != NULL) {
        note->anonymous = details->anonymous;
        note->caller_len =
            apf_note_copy(note->caller, sizeof(note->caller), details->caller);
        note->method_len =
            apf_note_copy(note->method, sizeof(note->method), details->method);
        note->path_len =
            apf_note_copy(note->path, sizeof(note->path), details->path);
    }
}


void
apf_stats_queued(const apf_ticket_t *ticket)
{
    apf_observe(&ticket->series->queue_length, apf_queue_length_bounds,
        ticket->queue->waiting);
}


void
apf_stats_started(const apf_ticket_t *ticket, uint64_t now_ns)
{
    ticket->series->dispatched++;
    apf_observe_duration(&ticket->series->wait_us[true],
        now_ns - ticket->arrived_ns);
}


void
apf_stats_refused(apf_stats_t *stats, const apf_ticket_t *ticket,
    uint64_t now_ns)
{
    uint64_t waited_ns = now_ns - ticket->arrived_ns;

    ticket->series->rejected[ticket->reason]++;
    apf_observe_duration(&ticket->series->wait_us[false], waited_ns);

    if (ticket->reason == APF_REASON_CANCELLED) {
        return;
    }

    apf_refusal_t *refusal =
        &stats->refusals[stats->refusal_count % APF_RECENT_REFUSALS];

    refusal->at_ns = now_ns;
    refusal->waited_ns = waited_ns;
    refusal->schema_id = ticket->schema_id;
    refusal->level_id = ticket->level->id;
    refusal->flow = ticket->flow;
    refusal->reason = ticket->reason;
    refusal->dry_run = ticket->dry_run;

    if (ticket->note != NULL) {
        memmove(&refusal->note, ticket->note,
            offsetof(apf_note_t, path) + ticket->note->path_len);

    } else {
        refusal->note = (apf_note_t) { 0 };
    }

    stats->refusal_count++;
}


void
apf_stats_finished(const apf_ticket_t *ticket, uint64_t now_ns)
{
    apf_observe_duration(&ticket->series->execution_us[ticket->watch],
        now_ns - ticket->started_ns);
}


void
apf_stats_gauge(const apf_ticket_t *ticket, int sign)
{
    apf_series_t *series = ticket->series;
    uint32_t one = (uint32_t) sign;

    switch (ticket->state) {

    case APF_TICKET_WAITING:
        series->waiting += one;
        series->waiting_seats += one * ticket->seats;
        break;

    case APF_TICKET_RUNNING:
    case APF_TICKET_EXEMPT:
        series->executing += one;
        series->executing_seats += one * ticket->seats;
        break;

    case APF_TICKET_STREAMING:
        series->streams += one;
        break;

    default:
        break;
    }
}
