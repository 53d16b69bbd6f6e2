/*
 * Rows are first written with bare commas, which no cell holds, and then
 * padded.
 */

#include "observe/apf_dump.h"

#include "base/apf_text.h"
#include "classify/apf_identity.h"

#include <inttypes.h>
#include <time.h>


#define APF_DUMP_COLUMNS 18

/* Without the comma and the space. One long path must not widen every row. */
#define APF_DUMP_MIN_WIDTH 6
#define APF_DUMP_MAX_WIDTH 80

/* A level with more queues than this lists only those with requests. */
#define APF_DUMP_IDLE_QUEUES 1024


/* The requests of one queue, which lie together in a snapshot. */
typedef struct {
    const apf_request_view_t *requests;
    size_t count;
    int64_t index; /* -1 in a level without queues */
    uint32_t waiting;
    uint64_t waiting_seats;
    uint64_t seats_in_use;
} apf_queue_view_t;


/* Moves on to the next queue with requests. Start from a zeroed one. */
static bool
apf_next_queue(const apf_snapshot_t *snapshot, apf_queue_view_t *queue)
{
    const apf_request_view_t *end =
        snapshot->requests + snapshot->request_count;
    const apf_request_view_t *p =
        queue->count != 0 ? queue->requests + queue->count : snapshot->requests;

    if (p == end) {
        *queue = (apf_queue_view_t) { 0 };
        return false;
    }

    bool same_level = queue->count != 0 && p->level_id == p[-1].level_id;
    int64_t index = same_level ? queue->index + 1 : 0;

    if (p->level == NULL || p->level->queuing.kind != APF_LEVEL_QUEUE) {
        index = -1;

    } else if (p->queue_key < p->level->queuing.queues) {
        index = (int64_t) p->queue_key;
    }

    *queue = (apf_queue_view_t) { .requests = p, .index = index };

    for (; p != end && p->level_id == queue->requests->level_id
           && p->queue_key == queue->requests->queue_key;
         p++)
    {
        queue->count++;

        if (p->state == APF_TICKET_WAITING) {
            queue->waiting++;
            queue->waiting_seats += p->seats;

        } else if (p->state == APF_TICKET_RUNNING) {
            queue->seats_in_use += p->seats;
        }
    }

    return true;
}


static bool
apf_level_is_listed(const apf_snapshot_t *snapshot, uint64_t id)
{
    for (size_t i = 0; i < snapshot->level_count; i++) {
        if (snapshot->levels[i].id == id) {
            return true;
        }
    }

    return false;
}


/* Around a reload, requests may be in a level that the snapshot lacks. */
static void
apf_next_listed_queue(const apf_snapshot_t *snapshot, apf_queue_view_t *queue)
{
    while (apf_next_queue(snapshot, queue)
           && !apf_level_is_listed(snapshot, queue->requests->level_id))
    {
        /* Only dump_requests shows those. */
    }
}


static bool
apf_queue_is_in(const apf_queue_view_t *queue, const apf_level_view_t *level)
{
    return queue->count != 0 && queue->requests->level_id == level->id;
}


static void
apf_dump_level_counters(apf_writer_t *out, const apf_snapshot_t *snapshot,
    const apf_level_t *level)
{
    uint64_t dispatched = 0;
    uint64_t rejected[APF_REASON_COUNT] = { 0 };
    uint64_t all_rejected = 0;

    for (size_t i = 0; i < snapshot->series_count; i++) {
        const apf_series_view_t *view = &snapshot->series[i];

        if (view->level != level || view->retired) {
            continue;
        }

        dispatched += view->counts.dispatched;

        for (size_t reason = 0; reason < APF_REASON_COUNT; reason++) {
            rejected[reason] += view->counts.rejected[reason];
            all_rejected += view->counts.rejected[reason];
        }
    }

    apf_writef(out, ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64, dispatched,
        all_rejected, rejected[APF_REASON_TIME_OUT],
        rejected[APF_REASON_CANCELLED]);
}


static void
apf_dump_priority_levels(apf_writer_t *out, const apf_snapshot_t *snapshot)
{
    apf_queue_view_t queue = { 0 };

    apf_next_listed_queue(snapshot, &queue);

    apf_writef(out, "PriorityLevelName,ActiveQueues,IsIdle,IsQuiescing,"
                    "WaitingRequests,ExecutingRequests,DispatchedRequests,"
                    "RejectedRequests,TimedoutRequests,CancelledRequests\n");

    for (size_t i = 0; i < snapshot->level_count; i++) {
        const apf_level_view_t *level = &snapshot->levels[i];
        size_t active = 0;
        size_t waiting = 0;
        size_t requests = 0;

        for (; apf_queue_is_in(&queue, level);
             apf_next_listed_queue(snapshot, &queue)) {
            active += queue.waiting != 0;
            waiting += queue.waiting;
            requests += queue.count;
        }

        apf_write_cell(out, apf_level_name(level->level));
        apf_writef(out, ",%zu,%s,false,%zu,%zu", active,
            requests == 0 ? "true" : "false", waiting, requests - waiting);
        apf_dump_level_counters(out, snapshot, level->level);
        apf_writef(out, "\n");
    }
}


static void
apf_dump_queue(apf_writer_t *out, const apf_level_view_t *level,
    const apf_queue_view_t *queue)
{
    uint64_t charge_ns = queue->count ? queue->requests->queue_charge_ns : 0;

    apf_write_cell(out, apf_level_name(level->level));

    /* A head start may put a charge before zero. */
    apf_writef(out,
        ",%" PRId64 ",%" PRIu32 ",%zu,%" PRIu64 ",%.8fss,%" PRIu64 ",%" PRIu64
        ",%.8fss\n",
        queue->index, queue->waiting, queue->count - queue->waiting,
        queue->seats_in_use, (double) (int64_t) charge_ns / APF_NS_PER_S,
        queue->waiting_seats, queue->waiting_seats,
        (double) queue->waiting_seats * (double) level->typical_ns
            / APF_NS_PER_S);
}


static void
apf_dump_idle_queues(apf_writer_t *out, const apf_level_view_t *level,
    int64_t first, int64_t end)
{
    if (level->shards == 0 || level->shards > APF_DUMP_IDLE_QUEUES
        || level->level->queuing.kind != APF_LEVEL_QUEUE)
    {
        return;
    }

    for (int64_t index = first; index < end; index++) {
        apf_dump_queue(out, level, &(apf_queue_view_t) { .index = index });
    }
}


static void
apf_dump_queues(apf_writer_t *out, const apf_snapshot_t *snapshot)
{
    apf_queue_view_t queue = { 0 };

    apf_next_listed_queue(snapshot, &queue);

    apf_writef(out, "PriorityLevelName,Index,PendingRequests,ExecutingRequests,"
                    "SeatsInUse,NextDispatchR,InitialSeatsSum,MaxSeatsSum,"
                    "TotalWorkSum\n");

    for (size_t i = 0; i < snapshot->level_count; i++) {
        const apf_level_view_t *level = &snapshot->levels[i];
        int64_t next = 0;

        for (; apf_queue_is_in(&queue, level);
             apf_next_listed_queue(snapshot, &queue)) {
            if (queue.index >= 0) {
                apf_dump_idle_queues(out, level, next, queue.index);
                apf_dump_queue(out, level, &queue);
                next = queue.index + 1;
            }
        }

        apf_dump_idle_queues(out, level, next, level->shards);
    }
}


static void
apf_dump_cell(apf_writer_t *out, apf_str_t text)
{
    apf_write(out, APF_STR(","));
    apf_write_cell(out, text);
}


/* RFC 3339. Go writes a time that is not set as the year 1. */
static void
apf_dump_time(apf_writer_t *out, const apf_snapshot_t *snapshot, uint64_t at_ns)
{
    uint64_t unix_ns = snapshot->unix_ns - snapshot->now_ns + at_ns;
    time_t seconds = (time_t) (unix_ns / APF_NS_PER_S);
    char text[32];

    const struct tm *utc = at_ns != 0 ? gmtime(&seconds) : NULL;

    if (utc == NULL || strftime(text, sizeof(text), "%FT%T", utc) == 0) {
        apf_write(out, APF_STR(",0001-01-01T00:00:00Z"));
        return;
    }

    apf_writef(out, ",%s.%09" PRIu64 "Z", text, unix_ns % APF_NS_PER_S);
}


static void
apf_dump_details(apf_writer_t *out, apf_snapshot_t *snapshot,
    const apf_request_view_t *request)
{
    const apf_note_t *note = request->note;

    if (note == NULL) {
        apf_write(out, APF_STR(",,,,,,,,"));
        return;
    }

    apf_kube_request_t kube =
        apf_snapshot_read_note(snapshot, note, request->watch);

    apf_dump_cell(out,
        note->anonymous ? APF_STR(APF_ANONYMOUS) : APF_NOTED(note, caller));
    apf_dump_cell(out, kube.verb);
    apf_dump_cell(out, APF_NOTED(note, path));
    apf_dump_cell(out, kube.namespace_name);
    apf_dump_cell(out, kube.name);
    apf_dump_cell(out, kube.api_version);
    apf_dump_cell(out, kube.resource);
    apf_dump_cell(out, kube.subresource);
}


static void
apf_dump_queue_requests(apf_writer_t *out, apf_snapshot_t *snapshot,
    const apf_queue_view_t *queue, bool details)
{
    int64_t position = 0;

    for (size_t i = 0; i < queue->count; i++) {
        const apf_request_view_t *request = &queue->requests[i];

        apf_write_cell(out, apf_level_name(request->level));
        apf_dump_cell(out, apf_schema_name(request->schema));
        apf_writef(out, ",%" PRId64 ",%" PRId64, queue->index,
            request->state == APF_TICKET_WAITING ? position++ : -1);
        apf_dump_cell(out, request->flow_name);
        apf_dump_time(out, snapshot, request->arrived_ns);
        apf_writef(out, ",%" PRIu32 ",0,0s", request->seats);
        apf_dump_time(out, snapshot, request->started_ns);

        if (details) {
            apf_dump_details(out, snapshot, request);
        }

        apf_write(out, APF_STR("\n"));
    }
}


static void
apf_dump_requests(apf_writer_t *out, apf_snapshot_t *snapshot, bool details)
{
    apf_queue_view_t queue = { 0 };

    /* "FlowDistingsher" is how Kubernetes spells it. */
    apf_writef(out,
        "PriorityLevelName,FlowSchemaName,QueueIndex,RequestIndexInQueue,"
        "FlowDistingsher,ArriveTime,InitialSeats,FinalSeats,AdditionalLatency,"
        "StartTime%s\n",
        details ? ",UserName,Verb,APIPath,Namespace,Name,APIVersion,Resource,"
                  "SubResource"
                : "");

    while (apf_next_queue(snapshot, &queue)) {
        apf_dump_queue_requests(out, snapshot, &queue, details);
    }
}


/* In characters. */
static size_t
apf_cell_width(apf_str_t cell)
{
    size_t width = 0;

    for (size_t i = 0; i < cell.len; i++) {
        width += (cell.data[i] & 0xc0) != 0x80;
    }

    return width < APF_DUMP_MAX_WIDTH ? width : APF_DUMP_MAX_WIDTH;
}


static void
apf_dump_align(apf_writer_t *out, apf_str_t table)
{
    size_t widths[APF_DUMP_COLUMNS] = { 0 };
    char gap[APF_DUMP_MAX_WIDTH + 2];

    memset(gap, ' ', sizeof(gap));
    gap[0] = ',';

    for (apf_str_t rows = table; rows.len != 0;) {
        apf_str_t row = apf_str_cut(&rows, '\n');

        for (size_t *widest = widths; row.len != 0; widest++) {
            size_t width = apf_cell_width(apf_str_cut(&row, ','));

            width = width > APF_DUMP_MIN_WIDTH ? width : APF_DUMP_MIN_WIDTH;
            *widest = width > *widest ? width : *widest;
        }
    }

    while (table.len != 0) {
        apf_str_t row = apf_str_cut(&table, '\n');

        for (size_t *widest = widths; apf_str_holds(row, ','); widest++) {
            apf_str_t cell = apf_str_cut(&row, ',');

            apf_write(out, cell);
            apf_write(out,
                (apf_str_t) { 2 + *widest - apf_cell_width(cell), gap });
        }

        apf_write(out, row);
        apf_write(out, APF_STR("\n"));
    }
}


void
apf_dump_write(apf_writer_t *out, apf_snapshot_t *snapshot, apf_dump_t dump)
{
    apf_writer_t table = { 0 };

    if (dump == APF_DUMP_PRIORITY_LEVELS) {
        apf_dump_priority_levels(&table, snapshot);

    } else if (dump == APF_DUMP_QUEUES) {
        apf_dump_queues(&table, snapshot);

    } else {
        apf_dump_requests(&table, snapshot, dump == APF_DUMP_REQUEST_DETAILS);
    }

    apf_dump_align(out, apf_written(&table));

    out->failed |= table.failed || snapshot->failed;
    apf_writer_free(&table);
}
