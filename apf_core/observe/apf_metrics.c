/*
 * The families of metrics, and how each takes its samples from a snapshot.
 */

#include "observe/apf_metrics.h"

#include <inttypes.h>


#define APF_KUBERNETES "apiserver_flowcontrol_"
#define APF_OWN        "nginx_apf_"

#define APF_US_PER_S 1000000


typedef struct apf_metric_s apf_metric_t;


/* One metric, as it is being written for one zone, level or series. */
typedef struct {
    apf_writer_t *out;
    const apf_metric_t *metric;
    apf_writer_t labels;
} apf_sampler_t;


/* Its subject is an apf_snapshot_t, an apf_level_view_t or an apf_series_t. */
struct apf_metric_s {
    const char *name;
    const char *type;
    const char *help;

    enum {
        APF_PER_ZONE,
        APF_PER_FLEET, /* a zone that is in one */
        APF_PER_LEVEL,
        APF_PER_SERIES
    } scope;

    void (*write)(apf_sampler_t *sampler, const void *field);
    size_t offset; /* of the field in the subject */
};


/* Writes all of a line but the value. Any more labels begin with a comma. */
static void
apf_sample_begin(apf_sampler_t *sampler, const char *suffix,
    const char *more_labels)
{
    apf_writer_t *out = sampler->out;

    apf_write(out, apf_str(sampler->metric->name));
    apf_write(out, apf_str(suffix));
    apf_write(out, APF_STR("{"));
    apf_write(out, apf_written(&sampler->labels));
    apf_write(out, apf_str(more_labels));
}


static void
apf_sample(apf_sampler_t *sampler, const char *more_labels, uint64_t value)
{
    apf_sample_begin(sampler, "", more_labels);
    apf_writef(sampler->out, "} %" PRIu64 "\n", value);
}


static void
apf_sample_32(apf_sampler_t *sampler, const void *field)
{
    apf_sample(sampler, "", *(const uint32_t *) field);
}


static void
apf_sample_64(apf_sampler_t *sampler, const void *field)
{
    apf_sample(sampler, "", *(const uint64_t *) field);
}


static void
apf_sample_bytes(apf_sampler_t *sampler, const void *field)
{
    apf_sample(sampler, "", *(const size_t *) field);
}


static void
apf_sample_current_limit(apf_sampler_t *sampler, const void *field)
{
    const apf_level_view_t *view = field;

    apf_sample(sampler, "", view->seats.nominal + view->borrowed - view->lent);
}


static void
apf_sample_records(apf_sampler_t *sampler, const void *field)
{
    static const char *const kinds[APF_RECORD_KINDS] = {
        [APF_RECORD_TICKET] = ",kind=\"request\"",
        [APF_RECORD_SERIES] = ",kind=\"series\"",
        [APF_RECORD_NOTE] = ",kind=\"details\"",
    };

    const uint32_t *counts = field;

    for (size_t i = 0; i < APF_RECORD_KINDS; i++) {
        apf_sample(sampler, kinds[i], counts[i]);
    }
}


static void
apf_sample_lease(apf_sampler_t *sampler, const void *field)
{
    const apf_snapshot_t *zone = field;

    apf_sample(sampler, "",
        apf_lease_is_valid(&zone->lease, zone->now_ns) ? zone->lease.granted
                                                       : 0);
}


static void
apf_sample_link(apf_sampler_t *sampler, const void *field)
{
    const apf_link_state_t *state = field;

    for (size_t i = 0; i < APF_LINK_STATES; i++) {
        apf_sample_begin(sampler, "", ",state=");
        apf_write_label(sampler->out, apf_str(apf_link_state_names[i]));
        apf_writef(sampler->out, "} %d\n", i == *state);
    }
}


/* Zeros too, or rate() would miss the first refusals. */
static void
apf_sample_reasons(apf_sampler_t *sampler, const void *field)
{
    const uint64_t *rejected = field;

    for (size_t i = APF_REASON_NONE + 1; i < APF_REASON_COUNT; i++) {
        apf_sample_begin(sampler, "", ",reason=");
        apf_write_label(sampler->out, apf_reason_names[i]);
        apf_writef(sampler->out, "} %" PRIu64 "\n", rejected[i]);
    }
}


/* Exactly, with no zeros at the end of a fraction. The unit is 1 or 10^6. */
static void
apf_write_scaled(apf_writer_t *out, uint64_t value, uint64_t unit)
{
    uint64_t fraction = value % unit;
    int digits = 6;

    apf_writef(out, "%" PRIu64, value / unit);

    if (fraction != 0) {
        for (; fraction % 10 == 0; fraction /= 10) {
            digits--;
        }

        apf_writef(out, ".%0*" PRIu64, digits, fraction);
    }
}


/* As in Kubernetes, a histogram appears with its first observation. */
static void
apf_sample_histogram(apf_sampler_t *sampler, const char *more_labels,
    const apf_histogram_t *histogram, const uint64_t *bounds)
{
    static const apf_histogram_t empty;

    apf_writer_t *out = sampler->out;
    uint64_t unit = bounds == apf_duration_bounds_us ? APF_US_PER_S : 1;
    uint64_t count = 0;

    if (memcmp(histogram, &empty, sizeof(empty)) == 0) {
        return;
    }

    for (size_t i = 0; i == 0 || bounds[i - 1] != UINT64_MAX; i++) {
        count += histogram->counts[i];

        apf_sample_begin(sampler, "_bucket", more_labels);
        apf_write(out, APF_STR(",le=\""));

        if (bounds[i] == UINT64_MAX) {
            apf_write(out, APF_STR("+Inf"));

        } else {
            apf_write_scaled(out, bounds[i], unit);
        }

        apf_writef(out, "\"} %" PRIu64 "\n", count);
    }

    apf_sample_begin(sampler, "_sum", more_labels);
    apf_write(out, APF_STR("} "));
    apf_write_scaled(out, histogram->sum, unit);
    apf_write(out, APF_STR("\n"));

    apf_sample_begin(sampler, "_count", more_labels);
    apf_writef(out, "} %" PRIu64 "\n", count);
}


static void
apf_sample_waits(apf_sampler_t *sampler, const void *field)
{
    const apf_histogram_t *by_execute = field;

    apf_sample_histogram(sampler, ",execute=\"false\"", &by_execute[false],
        apf_duration_bounds_us);
    apf_sample_histogram(sampler, ",execute=\"true\"", &by_execute[true],
        apf_duration_bounds_us);
}


static void
apf_sample_executions(apf_sampler_t *sampler, const void *field)
{
    const apf_histogram_t *by_watch = field;

    apf_sample_histogram(sampler, ",type=\"regular\"", &by_watch[false],
        apf_duration_bounds_us);
    apf_sample_histogram(sampler, ",type=\"watch\"", &by_watch[true],
        apf_duration_bounds_us);
}


static void
apf_sample_queue_lengths(apf_sampler_t *sampler, const void *field)
{
    apf_sample_histogram(sampler, "", field, apf_queue_length_bounds);
}


static void
apf_sample_widths(apf_sampler_t *sampler, const void *field)
{
    apf_sample_histogram(sampler, "", field, apf_width_bounds);
}


#define APF_ZONE_FIELD(write, field)                                           \
    APF_PER_ZONE, write, offsetof(apf_snapshot_t, field)
#define APF_FLEET_FIELD(write, field)                                          \
    APF_PER_FLEET, write, offsetof(apf_snapshot_t, lease.field)
#define APF_LEVEL_FIELD(write, field)                                          \
    APF_PER_LEVEL, write, offsetof(apf_level_view_t, field)
#define APF_SERIES_FIELD(write, field)                                         \
    APF_PER_SERIES, write, offsetof(apf_series_t, field)


/* clang-format off */

static const apf_metric_t apf_metrics[] = {

    { APF_KUBERNETES "nominal_limit_seats", "gauge",
      "The level's part of the zone's seats.",
      APF_LEVEL_FIELD(apf_sample_32, seats.nominal) },

    { APF_KUBERNETES "request_concurrency_limit", "gauge",
      "The nominal seats, under their older name.",
      APF_LEVEL_FIELD(apf_sample_32, seats.nominal) },

    { APF_KUBERNETES "current_limit_seats", "gauge",
      "The nominal seats, plus those borrowed, less those lent.",
      APF_PER_LEVEL, apf_sample_current_limit, 0 },

    { APF_KUBERNETES "lower_limit_seats", "gauge",
      "Seats that the level never lends.",
      APF_LEVEL_FIELD(apf_sample_32, seats.lower) },

    { APF_KUBERNETES "upper_limit_seats", "gauge",
      "The most seats that the level may hold by borrowing.",
      APF_LEVEL_FIELD(apf_sample_64, seats.upper) },

    { APF_KUBERNETES "current_inqueue_requests", "gauge",
      "Requests that wait.",
      APF_SERIES_FIELD(apf_sample_32, waiting) },

    { APF_KUBERNETES "current_inqueue_seats", "gauge",
      "Seats that waiting requests ask for.",
      APF_SERIES_FIELD(apf_sample_32, waiting_seats) },

    { APF_KUBERNETES "current_executing_requests", "gauge",
      "Requests that run.",
      APF_SERIES_FIELD(apf_sample_32, executing) },

    { APF_KUBERNETES "current_executing_seats", "gauge",
      "Seats that running requests hold; one for each exempt request.",
      APF_SERIES_FIELD(apf_sample_32, executing_seats) },

    { APF_KUBERNETES "dispatched_requests_total", "counter",
      "Requests that were let through.",
      APF_SERIES_FIELD(apf_sample_64, dispatched) },

    { APF_KUBERNETES "rejected_requests_total", "counter",
      "Requests that were refused, or whose clients left the queue.",
      APF_SERIES_FIELD(apf_sample_reasons, rejected) },

    { APF_KUBERNETES "request_wait_duration_seconds", "histogram",
      "How long requests waited, by whether they then ran.",
      APF_SERIES_FIELD(apf_sample_waits, wait_us) },

    { APF_KUBERNETES "request_execution_seconds", "histogram",
      "How long requests held their seats.",
      APF_SERIES_FIELD(apf_sample_executions, execution_us) },

    { APF_KUBERNETES "request_queue_length_after_enqueue", "histogram",
      "The length of a queue just after a request joined it.",
      APF_SERIES_FIELD(apf_sample_queue_lengths, queue_length) },

    { APF_KUBERNETES "work_estimated_seats", "histogram",
      "Seats that requests asked for.",
      APF_SERIES_FIELD(apf_sample_widths, width) },

    { APF_OWN "arrived_requests_total", "counter",
      "Requests that were classified: dispatched, rejected or still waiting.",
      APF_SERIES_FIELD(apf_sample_64, arrived) },

    { APF_OWN "open_streams", "gauge",
      "Responses that are still open but have given their seats back.",
      APF_SERIES_FIELD(apf_sample_32, streams) },

    { APF_OWN "seats_in_use", "gauge",
      "Seats that the level holds.",
      APF_LEVEL_FIELD(apf_sample_32, seats_in_use) },

    { APF_OWN "borrowed_seats", "gauge",
      "Seats that the level holds beyond its nominal seats.",
      APF_LEVEL_FIELD(apf_sample_32, borrowed) },

    { APF_OWN "lent_seats", "gauge",
      "The level's nominal seats that other levels hold.",
      APF_LEVEL_FIELD(apf_sample_32, lent) },

    { APF_OWN "active_queues", "gauge",
      "Queues with a request that waits or runs.",
      APF_LEVEL_FIELD(apf_sample_32, active_queues) },

    { APF_OWN "zone_seats", "gauge",
      "Seats that the zone shares out.",
      APF_ZONE_FIELD(apf_sample_32, capacity) },

    { APF_OWN "zone_backlog_limit_requests", "gauge",
      "The most requests that may wait in the zone.",
      APF_ZONE_FIELD(apf_sample_32, backlog) },

    { APF_OWN "zone_memory_bytes", "gauge",
      "The size of the zone's shared memory.",
      APF_ZONE_FIELD(apf_sample_bytes, zone_bytes) },

    { APF_OWN "zone_memory_used_bytes", "gauge",
      "The part of the zone's shared memory that is in use.",
      APF_ZONE_FIELD(apf_sample_bytes, used_bytes) },

    { APF_OWN "zone_records", "gauge",
      "Records that the zone's memory has room for.",
      APF_ZONE_FIELD(apf_sample_records, records) },

    { APF_OWN "zone_used_records", "gauge",
      "Records in use.",
      APF_ZONE_FIELD(apf_sample_records, used_records) },

    { APF_OWN "recovered_seats_total", "counter",
      "Seats taken back from workers that died or were stopped.",
      APF_ZONE_FIELD(apf_sample_64, recovered_seats) },

    { APF_OWN "fleet_lease_seats", "gauge",
      "Seats that this replica has leased; 0 without a valid lease.",
      APF_PER_FLEET, apf_sample_lease, 0 },

    { APF_OWN "fleet_seats", "gauge",
      "Seats that the fleet shared at the last renewal.",
      APF_FLEET_FIELD(apf_sample_32, budget) },

    { APF_OWN "fleet_replicas", "gauge",
      "Replicas that the server knew at the last renewal.",
      APF_FLEET_FIELD(apf_sample_32, fleet_size) },

    { APF_OWN "fleet_configured_replicas", "gauge",
      "Replicas that the configuration expects.",
      APF_FLEET_FIELD(apf_sample_32, replicas) },

    { APF_OWN "fleet_link", "gauge",
      "1 for the state of the link to the fleet's server.",
      APF_FLEET_FIELD(apf_sample_link, link) },
};

/* clang-format on */


/* A name with NULL data gets no label. */
static void
apf_sample_subject(apf_sampler_t *sampler, const void *subject, apf_str_t zone,
    apf_str_t level, apf_str_t schema)
{
    apf_writer_t *labels = &sampler->labels;

    labels->len = 0;

    if (schema.data != NULL) {
        apf_write(labels, APF_STR("flow_schema="));
        apf_write_label(labels, schema);
        apf_write(labels, APF_STR(","));
    }

    if (level.data != NULL) {
        apf_write(labels, APF_STR("priority_level="));
        apf_write_label(labels, level);
        apf_write(labels, APF_STR(","));
    }

    apf_write(labels, APF_STR("zone="));
    apf_write_label(labels, zone);

    sampler->metric->write(sampler,
        (const char *) subject + sampler->metric->offset);
}


static void
apf_sample_zone(apf_sampler_t *sampler, const apf_snapshot_t *zone)
{
    const apf_str_t none = { 0 };

    bool gauge = strcmp(sampler->metric->type, "gauge") == 0;

    switch (sampler->metric->scope) {

    case APF_PER_ZONE:
    case APF_PER_FLEET:
        if (sampler->metric->scope == APF_PER_ZONE || zone->lease.replicas) {
            apf_sample_subject(sampler, zone, zone->zone_name, none, none);
        }

        break;

    case APF_PER_LEVEL:
        for (size_t i = 0; i < zone->level_count; i++) {
            apf_sample_subject(sampler, &zone->levels[i], zone->zone_name,
                apf_level_name(zone->levels[i].level), none);
        }

        break;

    case APF_PER_SERIES:
        for (size_t i = 0; i < zone->series_count; i++) {
            const apf_series_view_t *view = &zone->series[i];

            if (gauge || !view->retired) {
                apf_sample_subject(sampler, &view->counts, zone->zone_name,
                    apf_level_name(view->level), apf_schema_name(view->schema));
            }
        }

        break;
    }
}


void
apf_metrics_write(apf_writer_t *out, apf_snapshot_t *const *zones,
    size_t zone_count)
{
    apf_sampler_t sampler = { .out = out };

    for (size_t i = 0; i < APF_COUNT(apf_metrics); i++) {
        const apf_metric_t *metric = &apf_metrics[i];

        apf_writef(out, "# HELP %s %s\n# TYPE %s %s\n", metric->name,
            metric->help, metric->name, metric->type);

        sampler.metric = metric;

        for (size_t j = 0; j < zone_count; j++) {
            apf_sample_zone(&sampler, zones[j]);
        }
    }

    out->failed |= sampler.labels.failed;
    apf_writer_free(&sampler.labels);
}
