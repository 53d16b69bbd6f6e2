/*
 * Copying. What runs under the lock allocates nothing and looks nothing up, and
 * writes only to memory that has been touched, so that it waits for no page.
 */

#include "observe/apf_snapshot.h"

#include <stdlib.h>


static uint32_t
apf_slice_end(const apf_snapshot_t *snapshot, uint32_t end)
{
    return end - snapshot->cursor < APF_SNAPSHOT_SLICE
               ? end
               : snapshot->cursor + APF_SNAPSHOT_SLICE;
}


/* The array is allocated at its greatest length, and touched by the slice. */
static void *
apf_slice_reserve(apf_snapshot_t *snapshot, void *items, size_t count,
    uint32_t end, size_t item_bytes)
{
    if (items == NULL) {
        items = malloc((end + 1) * item_bytes);
    }

    if (items == NULL) {
        snapshot->failed = true;
        return NULL;
    }

    memset((char *) items + count * item_bytes, 0,
        (apf_slice_end(snapshot, end) - snapshot->cursor) * item_bytes);

    return items;
}


static void
apf_reserve_notes(apf_snapshot_t *snapshot)
{
    const size_t count = (size_t) 8 * APF_SNAPSHOT_SLICE;

    if (snapshot->spare_note_count < APF_SNAPSHOT_SLICE) {
        snapshot->spare_notes =
            apf_arena_alloc(&snapshot->arena, count, sizeof(apf_note_t));
        snapshot->spare_note_count = count;
    }

    if (snapshot->spare_notes == NULL) {
        snapshot->failed = true;
        return;
    }

    memset(snapshot->spare_notes, 0, APF_SNAPSHOT_SLICE * sizeof(apf_note_t));
}


bool
apf_snapshot_prepare(apf_snapshot_t *snapshot)
{
    switch (snapshot->stage) {

    case APF_COPY_TOTALS:
        break;

    case APF_COPY_SERIES:
        snapshot->series = apf_slice_reserve(snapshot, snapshot->series,
            snapshot->series_count, snapshot->series_end,
            sizeof(apf_series_view_t));
        break;

    case APF_COPY_REQUESTS:
        snapshot->requests = apf_slice_reserve(snapshot, snapshot->requests,
            snapshot->request_count, snapshot->ticket_end,
            sizeof(apf_request_view_t));
        apf_reserve_notes(snapshot);
        break;

    case APF_COPY_DONE:
        apf_snapshot_arrange(snapshot);
        return false;
    }

    return !snapshot->failed;
}


static void
apf_copy_usage(apf_snapshot_t *snapshot, const apf_scheduler_t *scheduler)
{
    const apf_pool_t *pools[APF_RECORD_KINDS] = {
        [APF_RECORD_TICKET] = &scheduler->tickets,
        [APF_RECORD_SERIES] = &scheduler->stats.series,
        [APF_RECORD_NOTE] = &scheduler->stats.notes,
    };

    snapshot->used_bytes =
        sizeof(apf_scheduler_t) + scheduler->queues.used * sizeof(apf_queue_t);

    for (size_t i = 0; i < APF_RECORD_KINDS; i++) {
        snapshot->records[i] = pools[i]->capacity;
        snapshot->used_records[i] = pools[i]->used;
        snapshot->used_bytes +=
            (size_t) pools[i]->used * pools[i]->record_bytes;
    }
}


static void
apf_copy_levels(apf_snapshot_t *snapshot, const apf_scheduler_t *scheduler)
{
    for (uint32_t i = 0; i < scheduler->level_count; i++) {
        const apf_level_state_t *level = &scheduler->levels[i];

        if (level->id != 0) {
            snapshot->levels[snapshot->level_count++] = (apf_level_view_t) {
                .id = level->id,
                .seats = level->seats,
                .shards = level->shards,
                .seats_in_use = level->seats_in_use,
                .waiting = level->waiting,
                .active_queues = level->active_queues,
                .typical_ns = level->typical_ns,
            };
        }
    }
}


static void
apf_copy_totals(apf_snapshot_t *snapshot, const apf_scheduler_t *scheduler)
{
    const apf_stats_t *stats = &scheduler->stats;

    snapshot->capacity = scheduler->capacity;
    snapshot->backlog = scheduler->backlog;
    snapshot->seats_in_use = scheduler->seats_in_use;
    snapshot->waiting = scheduler->waiting;
    snapshot->recovered_seats = stats->recovered_seats;

    for (uint64_t n = stats->refusal_count;
         n > 0 && snapshot->refusal_count < APF_RECENT_REFUSALS; n--)
    {
        snapshot->refusals[snapshot->refusal_count++] =
            stats->refusals[(n - 1) % APF_RECENT_REFUSALS];
    }

    /* The overflow counts as one more record. */
    snapshot->series_end = stats->series.touched + 1;
    snapshot->ticket_end = scheduler->tickets.touched;

    apf_copy_usage(snapshot, scheduler);
    apf_copy_levels(snapshot, scheduler);
}


static void
apf_copy_series(apf_snapshot_t *snapshot, const apf_stats_t *stats)
{
    bool overflow = snapshot->cursor + 1 == snapshot->series_end;

    const apf_series_t *series =
        overflow ? &stats->overflow
                 : apf_pool_at(&stats->series, snapshot->cursor);

    if (overflow ? series->arrived + series->executing + series->streams != 0
                 : series->schema_id != 0)
    {
        snapshot->series[snapshot->series_count++].counts = *series;
    }
}


static void
apf_copy_request(apf_snapshot_t *snapshot, const apf_ticket_t *ticket)
{
    bool waits = ticket->state == APF_TICKET_WAITING;
    bool queued = waits || ticket->state == APF_TICKET_RUNNING;

    if (!queued && ticket->state != APF_TICKET_EXEMPT) {
        return;
    }

    snapshot->requests[snapshot->request_count++] = (apf_request_view_t) {
        .schema_id = ticket->schema_id,
        .level_id = ticket->level->id,
        .flow = ticket->flow,
        .queue_key = queued ? ticket->queue->key : 0,
        .queue_charge_ns = queued ? ticket->queue->charge_ns : 0,
        .arrived_ns = ticket->arrived_ns,
        .started_ns = waits ? 0 : ticket->started_ns,
        .seats = ticket->seats,
        .state = ticket->state,
        .watch = ticket->watch,
        .dry_run = ticket->dry_run,
        .note = ticket->note ? snapshot->spare_notes : NULL,
    };

    if (ticket->note != NULL) {
        *snapshot->spare_notes++ = *ticket->note;
        snapshot->spare_note_count--;
    }
}


void
apf_snapshot_copy_locked(apf_snapshot_t *snapshot,
    const apf_scheduler_t *scheduler, uint64_t now_ns)
{
    if (snapshot->stage == APF_COPY_TOTALS) {
        snapshot->now_ns = now_ns;
        apf_copy_totals(snapshot, scheduler);
        snapshot->stage = APF_COPY_SERIES;
        return;
    }

    bool series = snapshot->stage == APF_COPY_SERIES;
    uint32_t end = series ? snapshot->series_end : snapshot->ticket_end;

    for (uint32_t stop = apf_slice_end(snapshot, end); snapshot->cursor < stop;
         snapshot->cursor++)
    {
        if (series) {
            apf_copy_series(snapshot, &scheduler->stats);

        } else {
            apf_copy_request(snapshot,
                apf_pool_at(&scheduler->tickets, snapshot->cursor));
        }
    }

    if (snapshot->cursor == end) {
        snapshot->cursor = 0;
        snapshot->stage = series && snapshot->with_requests ? APF_COPY_REQUESTS
                                                            : APF_COPY_DONE;
    }
}


void
apf_snapshot_free(apf_snapshot_t *snapshot)
{
    free(snapshot->series);
    free(snapshot->requests);
    apf_arena_free(&snapshot->arena);
}
