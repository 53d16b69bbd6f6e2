/*
 * "status.json": the present state of zones, which page/zone.js reads. It has
 * counters and no history.
 */

#include "admin/ngx_http_apf_question.h"

#include "base/apf_hash.h"
#include "base/apf_json.h"


#define NGX_HTTP_APF_HEAVIEST_FLOWS 10


typedef struct {
    const apf_request_view_t *example;
    uint64_t seats;
    uint64_t waiting;
} ngx_http_apf_flow_t;


static void
ngx_http_apf_write_counters(apf_writer_t *out, const apf_snapshot_t *snapshot,
    const apf_level_t *level, size_t *next)
{
    uint64_t running = 0, started = 0, refused = 0, waited_us = 0;

    while (*next < snapshot->series_count
           && snapshot->series[*next].level == level) {
        const apf_series_view_t *view = &snapshot->series[(*next)++];
        const apf_series_t *counts = &view->counts;

        running += counts->executing;

        if (!view->retired) {
            started += counts->dispatched;
            waited_us += counts->wait_us[true].sum;
            refused += counts->rejected[APF_REASON_QUEUE_FULL]
                       + counts->rejected[APF_REASON_CONCURRENCY_LIMIT]
                       + counts->rejected[APF_REASON_TIME_OUT]
                       + counts->rejected[APF_REASON_CANCELLED];
        }
    }

    apf_json_number(out, "running", running);
    apf_json_number(out, "started", started);
    apf_json_number(out, "refused", refused);
    apf_json_number(out, "waited_ms", waited_us / 1000);
}


static uint64_t
ngx_http_apf_longest_wait_ns(const apf_snapshot_t *snapshot,
    const apf_level_t *level, size_t *next)
{
    uint64_t earliest_ns = snapshot->now_ns;

    while (*next < snapshot->request_count
           && snapshot->requests[*next].level == level)
    {
        const apf_request_view_t *request = &snapshot->requests[(*next)++];

        if (request->state == APF_TICKET_WAITING) {
            earliest_ns = ngx_min(earliest_ns, request->arrived_ns);
        }
    }

    return snapshot->now_ns - earliest_ns;
}


static bool
ngx_http_apf_sorts_before(const apf_level_t *one, const apf_level_t *two)
{
    return strcmp(apf_level_name(one).data, apf_level_name(two).data) < 0;
}


static void
ngx_http_apf_write_levels(apf_writer_t *out, const apf_snapshot_t *snapshot)
{
    size_t series = 0;
    size_t request = 0;

    apf_json_raw(out, "levels", "[");

    for (size_t i = 0; i < snapshot->level_count; i++) {
        const apf_level_view_t *view = &snapshot->levels[i];
        const apf_level_t *level = view->level;

        /* All three are in order of name. Skip those of unknown levels. */
        while (
            series < snapshot->series_count
            && ngx_http_apf_sorts_before(snapshot->series[series].level, level))
        {
            series++;
        }

        while (request < snapshot->request_count
               && ngx_http_apf_sorts_before(snapshot->requests[request].level,
                   level))
        {
            request++;
        }

        apf_json_raw(out, NULL, "{");
        apf_json_text(out, "name", level->object.name);
        apf_json_flag(out, "exempt", level->queuing.kind == APF_LEVEL_EXEMPT);
        apf_json_number(out, "nominal", view->seats.nominal);
        apf_json_number(out, "in_use", view->seats_in_use);
        apf_json_number(out, "lent", view->lent);
        apf_json_number(out, "borrowed", view->borrowed);
        apf_json_number(out, "waiting", view->waiting);
        apf_json_number(out, "longest_wait_ms",
            ngx_http_apf_longest_wait_ns(snapshot, level, &request)
                / APF_NS_PER_MS);
        ngx_http_apf_write_counters(out, snapshot, level, &series);
        apf_json_close(out, "}");
    }

    apf_json_close(out, "]");
}


static void
ngx_http_apf_write_call(apf_writer_t *out, const apf_schema_t *schema,
    const apf_level_t *level, const apf_note_t *note)
{
    static const apf_note_t blank;

    note = note ? note : &blank;

    apf_json_text(out, "schema", apf_schema_name(schema));
    apf_json_text(out, "level", apf_level_name(level));
    apf_json_text(out, "caller", APF_NOTED(note, caller));
    apf_json_text(out, "method", APF_NOTED(note, method));
    apf_json_text(out, "path", APF_NOTED(note, path));
}


/* In each flow, the oldest request with a note comes first. */
static int ngx_libc_cdecl
ngx_http_apf_compare_by_flow(const void *one, const void *two)
{
    const apf_request_view_t *a = one;
    const apf_request_view_t *b = two;

    if (a->flow != b->flow) {
        return a->flow < b->flow ? -1 : 1;
    }

    if (!a->note != !b->note) {
        return a->note ? -1 : 1;
    }

    return (a->arrived_ns > b->arrived_ns) - (a->arrived_ns < b->arrived_ns);
}


/* Returns how many it found, the heaviest first. Reorders the requests. */
static size_t
ngx_http_apf_find_heaviest(apf_snapshot_t *snapshot, ngx_http_apf_flow_t *top)
{
    const apf_request_view_t *requests = snapshot->requests;
    size_t count = 0;

    ngx_qsort(snapshot->requests, snapshot->request_count, sizeof(*requests),
        ngx_http_apf_compare_by_flow);

    for (size_t i = 0; i < snapshot->request_count; /* void */) {
        ngx_http_apf_flow_t flow = { .example = &requests[i] };

        do {
            flow.waiting += requests[i].state == APF_TICKET_WAITING;
            flow.seats +=
                requests[i].state == APF_TICKET_RUNNING ? requests[i].seats : 0;
        } while (++i < snapshot->request_count
                 && requests[i].flow == flow.example->flow);

        uint64_t weight = flow.seats + flow.waiting;
        size_t place = count;

        while (place != 0
               && top[place - 1].seats + top[place - 1].waiting < weight) {
            place--;
        }

        if (weight != 0 && place < NGX_HTTP_APF_HEAVIEST_FLOWS) {
            count += count < NGX_HTTP_APF_HEAVIEST_FLOWS;
            ngx_memmove(&top[place + 1], &top[place],
                (count - 1 - place) * sizeof(flow));
            top[place] = flow;
        }
    }

    return count;
}


static void
ngx_http_apf_write_flows(apf_writer_t *out, apf_snapshot_t *snapshot)
{
    ngx_http_apf_flow_t top[NGX_HTTP_APF_HEAVIEST_FLOWS];
    size_t count = ngx_http_apf_find_heaviest(snapshot, top);

    apf_json_raw(out, "flows", "[");

    for (size_t i = 0; i < count; i++) {
        const apf_request_view_t *example = top[i].example;

        apf_json_raw(out, NULL, "{");
        apf_json_text(out, "flow", example->flow_name);
        apf_json_number(out, "seats", top[i].seats);
        apf_json_number(out, "waiting", top[i].waiting);
        ngx_http_apf_write_call(out, example->schema, example->level,
            example->note);
        apf_json_close(out, "}");
    }

    apf_json_close(out, "]");
}


static void
ngx_http_apf_write_refusals(apf_writer_t *out, const apf_snapshot_t *snapshot)
{
    apf_json_raw(out, "refusals", "[");

    for (size_t i = 0; i < snapshot->refusal_count; i++) {
        const apf_refusal_t *refusal = &snapshot->refusals[i];

        apf_json_raw(out, NULL, "{");
        apf_json_number(out, "at_ms", refusal->at_ns / APF_NS_PER_MS);
        apf_json_number(out, "waited_ms", refusal->waited_ns / APF_NS_PER_MS);
        apf_json_text(out, "reason", apf_reason_names[refusal->reason]);
        apf_json_flag(out, "dry_run", refusal->dry_run);
        ngx_http_apf_write_call(out,
            apf_policy_schema(snapshot->policy, refusal->schema_id),
            apf_policy_level(snapshot->policy, refusal->level_id),
            &refusal->note);
        apf_json_close(out, "}");
    }

    apf_json_close(out, "]");
}


static void
ngx_http_apf_write_fleet(apf_writer_t *out, const apf_snapshot_t *snapshot)
{
    const apf_lease_t *lease = &snapshot->lease;

    apf_json_raw(out, "fleet", "{");
    apf_json_flag(out, "leased", apf_lease_is_valid(lease, snapshot->now_ns));
    apf_json_number(out, "seats", lease->budget);
    apf_json_number(out, "replicas", lease->fleet_size);
    apf_json_text(out, "link", apf_str(apf_link_state_names[lease->link]));
    apf_json_close(out, "}");
}


static bool
ngx_http_apf_write_zone(ngx_http_apf_page_t *page, ngx_http_apf_zone_t *zone)
{
    apf_writer_t *out = &page->body;
    apf_snapshot_t *snapshot = ngx_http_apf_snapshot(page->request, zone, true);
    ngx_array_t *variables =
        ngx_http_apf_policy_variables(page->request->pool, &zone->policy);

    if (snapshot == NULL || variables == NULL) {
        return false;
    }

    /* The secret lives exactly as long as the counters. */
    uint32_t instance =
        (uint32_t) XXH3_64bits(zone->shared->secret, NGX_HTTP_APF_SECRET_BYTES);

    apf_json_raw(out, NULL, "{");
    apf_json_text(out, "name", snapshot->zone_name);
    apf_json_number(out, "instance", instance);
    apf_json_number(out, "generation", zone->generation);
    apf_json_number(out, "now_ms", snapshot->now_ns / APF_NS_PER_MS);
    apf_json_number(out, "seats", snapshot->capacity);

    if (snapshot->lease.replicas != 0) {
        ngx_http_apf_write_fleet(out, snapshot);
    }

    apf_json_key(out, "explain");
    apf_writef(out, "\"./%.*s%sexplain\"",
        APF_STR_ARG(page->zone ? APF_STR("") : snapshot->zone_name),
        page->zone ? "" : "/");

    apf_json_raw(out, "variables", "[");

    for (ngx_uint_t i = 0; i < variables->nelts; i++) {
        apf_json_text(out, NULL,
            ((ngx_http_apf_variable_t *) variables->elts)[i].name);
    }

    apf_json_close(out, "]");

    ngx_http_apf_write_levels(out, snapshot);
    ngx_http_apf_write_flows(out, snapshot);
    ngx_http_apf_write_refusals(out, snapshot);
    apf_json_close(out, "}");

    return true;
}


ngx_int_t
ngx_http_apf_status_page(ngx_http_apf_page_t *page)
{
    ngx_http_apf_main_conf_t *amcf =
        ngx_http_get_module_main_conf(page->request, ngx_http_apf_module);
    ngx_http_apf_zone_t **zones = page->zone ? &page->zone : amcf->zones.elts;
    ngx_uint_t count = page->zone ? 1 : amcf->zones.nelts;

    page->content_type = NGX_HTTP_APF_JSON;

    apf_json_raw(&page->body, NULL, "{\"zones\":[");

    for (ngx_uint_t i = 0; i < count; i++) {
        if (!ngx_http_apf_write_zone(page, zones[i])) {
            return NGX_HTTP_INTERNAL_SERVER_ERROR;
        }
    }

    apf_json_close(&page->body, "]}\n");

    return NGX_OK;
}
