/*
 * A request that waits for seats.
 *
 * Whichever comes first of a decision, the deadline and the client's departure
 * settles the ticket, under the lock. The request then goes on from its own
 * event, never from inside the lock or another request. In a dry run only the
 * ticket waits.
 */

#include "request/ngx_http_apf_request.h"


void
ngx_http_apf_settle_locked(ngx_http_apf_ctx_t *ctx, apf_reason_t reason,
    uint64_t now_ns)
{
    apf_scheduler_settle(ctx->zone->scheduler, ctx->decision.ticket, reason,
        now_ns, &ctx->decision);

    ngx_post_event(&ctx->wait->event, &ngx_posted_events);
}


static void
ngx_http_apf_stop_waiting(ngx_http_apf_ctx_t *ctx, apf_reason_t reason)
{
    if (ctx->decision.state == APF_TICKET_WAITING) {
        uint64_t now_ns = ngx_http_apf_lock(ctx->zone);

        ngx_http_apf_settle_locked(ctx, reason, now_ns);
        ngx_http_apf_unlock(ctx->zone, now_ns);
    }

    ngx_http_apf_unpark(ctx);
}


/* Unlike the pool's cleanup, this runs before the request is logged. */
static void
ngx_http_apf_cancel(void *data)
{
    ngx_http_apf_ctx_t *ctx = data;

    if (ctx->wait != NULL && !ctx->dry_run) {
        ngx_http_apf_stop_waiting(ctx, APF_REASON_CANCELLED);
    }
}


APF_DETOUR void
ngx_http_apf_abandon(ngx_http_apf_ctx_t *ctx)
{
    ngx_http_apf_cancel(ctx);
    ngx_http_apf_release(ctx);
}


static void
ngx_http_apf_resume(ngx_event_t *ev)
{
    ngx_http_apf_ctx_t *ctx =
        APF_CONTAINER(ev, ngx_http_apf_wait_t, event)->ctx;
    ngx_http_request_t *r = ctx->request;
    ngx_connection_t *c = r->connection;

    /* Its client has left, and the action has not come to our handler. */
    if (r->post_action) {
        ngx_http_apf_abandon(ctx);
        return;
    }

    ngx_http_set_log_request(c->log, r);
    ngx_http_apf_stop_waiting(ctx, APF_REASON_TIME_OUT);

    if (!ctx->dry_run) {
        r->read_event_handler = ngx_http_block_reading;
        r->write_event_handler = ngx_http_core_run_phases;
    }

    if (ctx->decision.state == APF_TICKET_REFUSED) {
        (void) ngx_http_apf_refuse(ctx);

    } else if (!ctx->dry_run) {
        r->phase_handler++;
        ngx_http_core_run_phases(r);
    }

    ngx_http_run_posted_requests(c);
}


/* An HTTP/3 client may cancel only the answer, which reading does not show. */
static void
ngx_http_apf_test_writing(ngx_http_request_t *r)
{
    if (r->connection->write->error) {
        ngx_http_finalize_request(r, NGX_HTTP_CLIENT_CLOSED_REQUEST);
    }
}


/*
 * A filter that fails starts the error page with the upstream still open, and
 * that upstream would then end the request. The page's own "*_pass" prevents
 * it in this way, but comes too late for a page that waits.
 */
static void
ngx_http_apf_end_failed_upstream(ngx_http_request_t *r)
{
    if (r->upstream != NULL && r->upstream->cleanup != NULL) {
        r->main->count++;
        (*r->upstream->cleanup)(r);
    }
}


static ngx_int_t
ngx_http_apf_watch_client(ngx_http_apf_ctx_t *ctx)
{
    ngx_http_request_t *r = ctx->request;
    ngx_event_t *read = r->connection->read;

    ngx_http_cleanup_t *cleanup = ngx_http_cleanup_add(r, 0);
    if (cleanup == NULL) {
        return NGX_ERROR;
    }

    cleanup->handler = ngx_http_apf_cancel;
    cleanup->data = ctx;

    ngx_http_apf_end_failed_upstream(r);

    /* The client may have closed already, and no new event would say so. */
    if (read->ready) {
        ngx_post_event(read, &ngx_posted_events);

    } else if (ngx_handle_read_event(read, 0) != NGX_OK) {
        return NGX_ERROR;
    }

    r->read_event_handler = ngx_http_test_reading;
    r->write_event_handler = ngx_http_apf_test_writing;

    return NGX_OK;
}


APF_DETOUR ngx_int_t
ngx_http_apf_park(ngx_http_apf_ctx_t *ctx)
{
    ngx_http_request_t *r = ctx->request;
    ngx_http_apf_zone_t *zone = ctx->zone;
    const apf_level_t *level = ctx->schema->level;

    ngx_http_apf_wait_t *wait =
        ngx_pcalloc(r->pool, sizeof(ngx_http_apf_wait_t));

    if (wait == NULL
        || (!ctx->dry_run && ngx_http_apf_watch_client(ctx) != NGX_OK)) {
        ngx_http_apf_release(ctx);
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    ctx->wait = wait;
    ctx->delayed = true;

    wait->ctx = ctx;
    wait->event.handler = ngx_http_apf_resume;
    wait->event.data = r->connection;
    wait->event.log = r->connection->log;

    /* Not cancelable: it keeps a draining worker until the answer is given. */
    ngx_add_timer(&wait->event,
        level->max_wait_ms ? level->max_wait_ms : zone->max_wait_ms);

    ngx_queue_insert_head(&zone->waiters, &wait->link);
    zone->waiter_count++;

    ngx_log_error(NGX_LOG_INFO, r->connection->log, 0,
        "apf queued request%s: level \"%*s\", schema \"%*s\"",
        ctx->dry_run ? ", dry run" : "",
        NGX_HTTP_APF_STR_ARG(level->object.name),
        NGX_HTTP_APF_STR_ARG(ctx->schema->object.name));

    if (ctx->dry_run) {
        return NGX_DECLINED;
    }

    ngx_http_apf_spare_connections(ctx);

    return NGX_AGAIN;
}


void
ngx_http_apf_unpark(ngx_http_apf_ctx_t *ctx)
{
    ngx_http_apf_wait_t *wait = ctx->wait;

    if (wait == NULL) {
        return;
    }

    if (wait->event.timer_set) {
        ngx_del_timer(&wait->event);
    }

    if (wait->event.posted) {
        ngx_delete_posted_event(&wait->event);
    }

    ngx_queue_remove(&wait->link);
    ctx->zone->waiter_count--;

    ctx->wait = NULL;
}


APF_DETOUR void
ngx_http_apf_collect_locked(ngx_http_apf_zone_t *zone, uint64_t now_ns)
{
    uint16_t slot = ngx_http_apf_slot(ngx_http_apf_self);
    apf_ticket_t *ticket;

    while ((ticket = apf_scheduler_decided(zone->scheduler, slot)) != NULL) {
        ngx_http_apf_settle_locked(ticket->request, APF_REASON_NONE, now_ns);
    }
}
