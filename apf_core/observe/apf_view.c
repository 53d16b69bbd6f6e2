/*
 * Making sense of a snapshot, outside the lock: names, order, and who lends.
 */

#include "observe/apf_snapshot.h"

#include "classify/apf_identity.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>


/* Returns from a comparison if the two values differ. */
#define APF_ORDER_BY(a, b)                                                     \
    if ((a) != (b)) {                                                          \
        return (a) < (b) ? -1 : 1;                                             \
    }


typedef struct {
    apf_request_t core;
    apf_snapshot_t *snapshot;
} apf_noted_request_t;


apf_str_t
apf_schema_name(const apf_schema_t *schema)
{
    return schema ? schema->object.name : APF_STR(APF_OTHER);
}


apf_str_t
apf_level_name(const apf_level_t *level)
{
    return level ? level->object.name : APF_STR(APF_OTHER);
}


static void *
apf_noted_allocate(apf_request_t *request, size_t bytes)
{
    apf_snapshot_t *snapshot = ((apf_noted_request_t *) request)->snapshot;
    void *memory = apf_arena_alloc(&snapshot->arena, 1, bytes);

    snapshot->failed |= memory == NULL;

    return memory;
}


apf_kube_request_t
apf_snapshot_read_note(apf_snapshot_t *snapshot, const apf_note_t *note,
    bool watch)
{
    apf_noted_request_t request = {
        .core.method = APF_NOTED(note, method),
        .core.target.path = APF_NOTED(note, path),
        .core.target.query = watch ? APF_STR("watch=1") : APF_STR(""),
        .core.allocate = apf_noted_allocate,
        .snapshot = snapshot,
    };

    return *apf_request_kube(&request.core);
}


/*
 * The user, address or namespace that makes the flow. A flow made from
 * variables, or with no schema or note to tell, shows as its keyed digest.
 */
static apf_str_t
apf_snapshot_flow_name(apf_snapshot_t *snapshot, const apf_schema_t *schema,
    uint64_t flow, const apf_note_t *note)
{
    apf_flow_kind_t kind = schema ? schema->flow : APF_FLOW_VALUE;

    if (kind == APF_FLOW_NONE) {
        return APF_STR("");
    }

    /* A refusal that had no note holds an empty one. */
    if (kind == APF_FLOW_VALUE || note == NULL || note->caller_len == 0) {
        char digest[sizeof(flow) * 2 + 1];

        (void) snprintf(digest, sizeof(digest), "%016" PRIx64, flow);

        apf_str_t name = apf_arena_copy(&snapshot->arena, apf_str(digest));

        snapshot->failed |= name.data == NULL;

        return name.data ? name : APF_STR("");
    }

    if (kind == APF_FLOW_NAMESPACE) {
        return apf_snapshot_read_note(snapshot, note, false).namespace_name;
    }

    return kind == APF_FLOW_USER && note->anonymous ? APF_STR(APF_ANONYMOUS)
                                                    : APF_NOTED(note, caller);
}


static int
apf_compare_levels(const apf_level_t *a, const apf_level_t *b)
{
    return a == b ? 0 : strcmp(apf_level_name(a).data, apf_level_name(b).data);
}


static int
apf_compare_level_views(const void *one, const void *two)
{
    const apf_level_view_t *a = one;
    const apf_level_view_t *b = two;

    return apf_compare_levels(a->level, b->level);
}


static uint32_t
apf_idle_lendable_seats(const apf_level_view_t *view)
{
    uint32_t kept = view->seats_in_use > view->seats.lower ? view->seats_in_use
                                                           : view->seats.lower;

    return view->seats.nominal > kept ? view->seats.nominal - kept : 0;
}


/* Seats are lent from one pool, so who lent them is a matter of proportion. */
static void
apf_apportion_loans(apf_snapshot_t *snapshot)
{
    uint64_t borrowed = 0;
    uint64_t idle = 0;

    for (size_t i = 0; i < snapshot->level_count; i++) {
        apf_level_view_t *view = &snapshot->levels[i];

        if (view->seats_in_use > view->seats.nominal) {
            view->borrowed = view->seats_in_use - view->seats.nominal;
        }

        borrowed += view->borrowed;
        idle += apf_idle_lendable_seats(view);
    }

    /* After a cut in capacity, more may be held than anyone has to lend. */
    borrowed = borrowed < idle ? borrowed : idle;

    for (size_t i = 0; idle != 0 && i < snapshot->level_count; i++) {
        apf_level_view_t *view = &snapshot->levels[i];
        uint32_t own = apf_idle_lendable_seats(view);

        view->lent = (uint32_t) ((borrowed * own + idle / 2) / idle);
        borrowed -= view->lent;
        idle -= own;
    }
}


static void
apf_arrange_levels(apf_snapshot_t *snapshot)
{
    size_t count = 0;

    apf_apportion_loans(snapshot);

    for (size_t i = 0; i < snapshot->level_count; i++) {
        apf_level_view_t view = snapshot->levels[i];

        view.level = apf_policy_level(snapshot->policy, view.id);

        if (view.seats.upper > snapshot->capacity) {
            view.seats.upper = snapshot->capacity;
        }

        if (view.level != NULL) {
            snapshot->levels[count++] = view;
        }
    }

    snapshot->level_count = count;

    qsort(snapshot->levels, count, sizeof(apf_level_view_t),
        apf_compare_level_views);
}


/* Of those with the same names, the one with counters comes first. */
static int
apf_compare_series(const void *one, const void *two)
{
    const apf_series_view_t *a = one;
    const apf_series_view_t *b = two;

    if (a->level != b->level) {
        return apf_compare_levels(a->level, b->level);
    }

    if (a->schema != b->schema) {
        return strcmp(apf_schema_name(a->schema).data,
            apf_schema_name(b->schema).data);
    }

    return a->retired - b->retired;
}


static void
apf_add_gauges(apf_series_t *sum, const apf_series_t *series)
{
    sum->waiting += series->waiting;
    sum->waiting_seats += series->waiting_seats;
    sum->executing += series->executing;
    sum->executing_seats += series->executing_seats;
    sum->streams += series->streams;
}


static void
apf_arrange_series(apf_snapshot_t *snapshot)
{
    apf_series_view_t *series = snapshot->series;
    size_t count = 0;

    for (size_t i = 0; i < snapshot->series_count; i++) {
        apf_series_view_t *view = &series[i];
        uint64_t schema_id = view->counts.schema_id;

        view->schema = apf_policy_schema(snapshot->policy, schema_id);
        view->level = apf_policy_level(snapshot->policy, view->counts.level_id);
        view->retired = schema_id != 0
                        && (view->schema == NULL || view->level == NULL
                            || view->schema->level != view->level);
    }

    qsort(series, snapshot->series_count, sizeof(*series), apf_compare_series);

    for (size_t i = 0; i < snapshot->series_count; i++) {
        const apf_series_t *counts = &series[i].counts;

        if (series[i].retired
            && counts->waiting + counts->executing + counts->streams == 0)
        {
            continue;
        }

        if (count != 0 && series[count - 1].schema == series[i].schema
            && series[count - 1].level == series[i].level)
        {
            apf_add_gauges(&series[count - 1].counts, counts);

        } else {
            memmove(&series[count++], &series[i], sizeof(*series));
        }
    }

    snapshot->series_count = count;
}


/* In each flow, a request with a note comes first. */
static int
apf_compare_flows(const void *one, const void *two)
{
    const apf_request_view_t *a = one;
    const apf_request_view_t *b = two;

    APF_ORDER_BY(a->flow, b->flow)

    return (a->note == NULL) - (b->note == NULL);
}


static int
apf_compare_places(const void *one, const void *two)
{
    const apf_request_view_t *a = one;
    const apf_request_view_t *b = two;

    if (a->level != b->level) {
        return apf_compare_levels(a->level, b->level);
    }

    APF_ORDER_BY(a->level_id, b->level_id)
    APF_ORDER_BY(a->state == APF_TICKET_EXEMPT, b->state == APF_TICKET_EXEMPT)
    APF_ORDER_BY(a->queue_key, b->queue_key)
    APF_ORDER_BY(a->state, b->state)
    APF_ORDER_BY(a->arrived_ns, b->arrived_ns)

    return 0;
}


static void
apf_arrange_requests(apf_snapshot_t *snapshot)
{
    apf_request_view_t *requests = snapshot->requests;
    size_t count = snapshot->request_count;

    qsort(requests, count, sizeof(*requests), apf_compare_flows);

    for (size_t i = 0; i < count; i++) {
        apf_request_view_t *view = &requests[i];

        view->schema = apf_policy_schema(snapshot->policy, view->schema_id);
        view->level = apf_policy_level(snapshot->policy, view->level_id);
        view->flow_name = i != 0 && requests[i - 1].flow == view->flow
                              ? requests[i - 1].flow_name
                              : apf_snapshot_flow_name(snapshot, view->schema,
                                  view->flow, view->note);
    }

    qsort(requests, count, sizeof(*requests), apf_compare_places);
}


void
apf_snapshot_arrange(apf_snapshot_t *snapshot)
{
    apf_arrange_levels(snapshot);
    apf_arrange_series(snapshot);

    if (snapshot->with_requests) {
        apf_arrange_requests(snapshot);
    }
}
