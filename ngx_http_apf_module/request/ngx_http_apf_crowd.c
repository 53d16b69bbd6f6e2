/*
 * Keeping one worker's connections from running out.
 *
 * A zone's backlog bounds the waiters of all workers together, but the kernel
 * may give most of a flood to one, and zones add up. A worker with no free
 * connection could neither accept an exempt request nor reach the backend.
 */

#include "request/ngx_http_apf_request.h"

/* By its path, for a module configured without the HTTP/2 that nginx has. */
#include <v2/ngx_http_v2.h>


/* One connection in so many stays free for new clients. */
#define NGX_HTTP_APF_FREE_PARTS 8

/* How many waiters are compared to find the one that gives way. */
#define NGX_HTTP_APF_SAMPLE 32


/* Each waiter that gets a seat will need a second connection. */
static bool
ngx_http_apf_worker_is_crowded(const ngx_http_apf_zone_t *zone)
{
    return ngx_cycle->free_connection_n + ngx_cycle->reusable_connections_n
           < ngx_cycle->connection_n / NGX_HTTP_APF_FREE_PARTS
                 + ngx_min(zone->waiter_count, zone->policy.seats);
}


static ngx_http_apf_zone_t *
ngx_http_apf_fullest_zone(ngx_http_apf_zone_t *fullest)
{
    ngx_uint_t count;
    ngx_http_apf_zone_t **zones =
        ngx_http_apf_zones((ngx_cycle_t *) ngx_cycle, &count);

    for (ngx_uint_t i = 0; i < count; i++) {
        if (zones[i]->waiter_count > fullest->waiter_count) {
            fullest = zones[i];
        }
    }

    return fullest;
}


/* The sample starts with the newest waiter, and moves on with each call. */
static ngx_http_apf_ctx_t *
ngx_http_apf_pick_locked(ngx_http_apf_zone_t *zone)
{
    ngx_http_apf_ctx_t *victim = NULL;
    uint64_t worst = 0;

    for (ngx_uint_t n = ngx_min(zone->waiter_count, NGX_HTTP_APF_SAMPLE); n;
         n--) {
        ngx_queue_t *link = ngx_queue_head(&zone->waiters);
        ngx_http_apf_ctx_t *ctx =
            APF_CONTAINER(link, ngx_http_apf_wait_t, link)->ctx;

        ngx_queue_remove(link);
        ngx_queue_insert_tail(&zone->waiters, link);

        if (ctx->decision.state == APF_TICKET_WAITING && !ctx->dry_run
            && apf_ticket_crowding(ctx->decision.ticket) > worst)
        {
            victim = ctx;
            worst = apf_ticket_crowding(ctx->decision.ticket);
        }
    }

    return victim;
}


void
ngx_http_apf_spare_connections(ngx_http_apf_ctx_t *newcomer)
{
    ngx_http_v2_stream_t *stream = newcomer->request->stream;

    /*
     * If a frame came in pieces, nginx may still list the connection as
     * reusable, though it cannot close it before the stream ends.
     */
    if (stream) {
        ngx_reusable_connection(stream->connection->connection, 0);
    }

    if (!ngx_http_apf_worker_is_crowded(newcomer->zone)) {
        return;
    }

    ngx_http_apf_zone_t *zone = ngx_http_apf_fullest_zone(newcomer->zone);
    uint64_t now_ns = ngx_http_apf_lock(zone);

    /* Refusing one stream may free no connection, so their number must fall. */
    for (int refused = 0; refused < 2; refused++) {
        ngx_http_apf_ctx_t *victim = ngx_http_apf_pick_locked(zone);
        if (victim == NULL) {
            break;
        }

        ngx_http_apf_settle_locked(victim, APF_REASON_QUEUE_FULL, now_ns);

        if (victim->request->http_version < NGX_HTTP_VERSION_20) {
            break;
        }
    }

    ngx_http_apf_unlock(zone, now_ns);
}
