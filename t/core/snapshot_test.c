/*
 * Snapshots of large zones, and of zones that change between slices.
 */

#include "base/apf_text.h"
#include "observe/apf_dump.h"
#include "observe/apf_metrics.h"
#include "schedule/apf_scheduler.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>


#define SEATS   100
#define BACKLOG 60000
#define FLOWS   2000
#define NOW_NS  APF_NS_PER_S


typedef struct {
    apf_scheduler_t *scheduler;
    apf_policy_t policy;
    apf_snapshot_t snapshot;
} zone_t;


/* The schemas s0, s1 and so on all lead to one level. */
static apf_policy_t
policy_of(const char *level, size_t schemas)
{
    apf_policy_t policy = { 0 };
    apf_report_t report = { 0 };
    apf_origin_t origin = { 0 };

    assert_non_null(apf_policy_add_level(&policy, apf_str(level),
        APF_SOURCE_DIRECTIVE, origin, &report));

    for (size_t i = 0; i < schemas; i++) {
        char name[32];

        (void) snprintf(name, sizeof(name), "s%zu", i);
        apf_policy_add_schema(&policy, apf_str(name), APF_SOURCE_DIRECTIVE,
            origin, &report)
            ->level_name = apf_str(level);
    }

    assert_true(apf_policy_finish(&policy, SEATS, origin, &report));

    return policy;
}


/* Requests go round the schemas, and round the flows. */
static zone_t *
zone_of(size_t megabytes, size_t schemas, size_t requests)
{
    zone_t *zone = calloc(1, sizeof(zone_t));

    assert_non_null(zone);

    zone->policy = policy_of("a", schemas);
    zone->scheduler =
        apf_scheduler_create(calloc(megabytes, 1 << 20), megabytes << 20);
    zone->snapshot.policy = &zone->policy;
    zone->snapshot.with_requests = true;

    apf_scheduler_configure(zone->scheduler, &zone->policy, SEATS, BACKLOG,
        NOW_NS);

    for (size_t i = 0; i < requests; i++) {
        char name[32];

        (void) snprintf(name, sizeof(name), "s%zu", i % schemas);

        apf_route_t route = { .schema_id = apf_name_id(apf_str(name)),
            .level_id = apf_name_id(APF_STR("a")) };
        apf_arrival_t arrival = { .route = &route,
            .flow = i % FLOWS,
            .seats = 1,
            .details.caller = APF_STR("alice") };
        apf_decision_t decision;

        apf_scheduler_admit(zone->scheduler, &arrival, NOW_NS + i, &decision);
        assert_non_null(decision.ticket);
    }

    return zone;
}


static void
zone_free(zone_t *zone)
{
    apf_snapshot_free(&zone->snapshot);
    apf_policy_free(&zone->policy);
    free(zone->scheduler);
    free(zone);
}


/* Returns false once the snapshot is whole. */
static bool
copy_slice(zone_t *zone)
{
    apf_snapshot_t *snapshot = &zone->snapshot;
    size_t before = snapshot->series_count + snapshot->request_count;

    if (!apf_snapshot_prepare(snapshot)) {
        assert_false(snapshot->failed);
        return false;
    }

    apf_snapshot_copy_locked(snapshot, zone->scheduler, 2 * NOW_NS);
    assert_in_range(snapshot->series_count + snapshot->request_count - before,
        0, APF_SNAPSHOT_SLICE);

    return true;
}


static void
copy_rest(zone_t *zone)
{
    while (copy_slice(zone)) {
        /* Nothing changes meanwhile. */
    }
}


/* Frees the text. */
static size_t
count_lines(apf_writer_t *out, const char *prefix)
{
    size_t count = 0;

    assert_false(out->failed);

    for (apf_str_t text = apf_written(out); text.len != 0;) {
        count += apf_str_starts_with(apf_str_cut(&text, '\n'), apf_str(prefix));
    }

    apf_writer_free(out);

    return count;
}


static void
a_crowd_is_copied_in_slices(void **state)
{
    zone_t *zone = zone_of(16, 1, 50000 + SEATS);
    apf_writer_t out = { 0 };

    copy_rest(zone);

    /* Notes ran out early, but each flow has one. */
    assert_in_range(zone->snapshot.used_records[APF_RECORD_NOTE], FLOWS, 10000);

    for (size_t i = 0; i < zone->snapshot.request_count; i++) {
        assert_true(apf_str_equal(zone->snapshot.requests[i].flow_name,
            APF_STR("alice")));
    }

    apf_dump_write(&out, &zone->snapshot, APF_DUMP_REQUEST_DETAILS);
    assert_int_equal(count_lines(&out, "a,"), 50000 + SEATS);

    apf_dump_write(&out, &zone->snapshot, APF_DUMP_QUEUES);
    assert_int_equal(count_lines(&out, "a,"), FLOWS);

    zone_free(zone);
}


static void
the_most_schemas_are_copied_in_slices(void **state)
{
    zone_t *zone = zone_of(160, APF_MAX_SCHEMAS, APF_MAX_SCHEMAS);
    apf_snapshot_t *snapshot = &zone->snapshot;
    apf_writer_t out = { 0 };

    copy_rest(zone);
    apf_metrics_write(&out, &snapshot, 1);

    assert_int_equal(count_lines(&out,
                         "nginx_apf_arrived_requests_total{flow_schema=\"s"),
        APF_MAX_SCHEMAS);

    zone_free(zone);
}


static void
a_reload_between_any_two_slices_repeats_no_series(void **state)
{
    apf_policy_t newer = policy_of("b", 150);

    for (size_t slices = 0; slices < 8; slices++) {
        zone_t *zone = zone_of(16, 300, 300);
        apf_snapshot_t *snapshot = &zone->snapshot;
        apf_writer_t out = { 0 };

        for (size_t i = 0; i < slices && snapshot->stage != APF_COPY_DONE; i++)
        {
            assert_true(copy_slice(zone));
        }

        apf_scheduler_configure(zone->scheduler, &newer, SEATS, BACKLOG,
            2 * NOW_NS);
        copy_rest(zone);

        for (size_t i = 0; i < snapshot->series_count; i++) {
            for (size_t j = 0; j < i; j++) {
                assert_true(
                    snapshot->series[i].schema != snapshot->series[j].schema
                    || snapshot->series[i].level != snapshot->series[j].level);
            }
        }

        apf_dump_write(&out, snapshot, APF_DUMP_REQUESTS);
        assert_int_equal(count_lines(&out, ""), 1 + 300);

        zone_free(zone);
    }

    apf_policy_free(&newer);
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crowd_is_copied_in_slices),
        cmocka_unit_test(the_most_schemas_are_copied_in_slices),
        cmocka_unit_test(a_reload_between_any_two_slices_repeats_no_series),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
