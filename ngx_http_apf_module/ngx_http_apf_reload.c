/*
 * Starting, reloading and stopping: how a configuration and its workers come
 * to the zones, and leave them.
 */

#include "ngx_http_apf_reload.h"

#include "fleet/ngx_http_apf_fleet.h"
#include "request/ngx_http_apf_request.h"


static void
ngx_http_apf_log_seats(ngx_log_t *log, const ngx_http_apf_zone_t *zone,
    const apf_level_t *old, const apf_level_t *new)
{
    if (old && new && old->seats.nominal == new->seats.nominal) {
        return;
    }

    ngx_log_error(NGX_LOG_NOTICE, log, 0,
        "apf zone \"%V\": %spriority level \"%*s\" goes from %uD to %uD seats",
        &zone->name,
        old == NULL   ? "new "
        : new == NULL ? "removed "
                      : "",
        NGX_HTTP_APF_STR_ARG((new ? new : old)->object.name),
        old ? old->seats.nominal : 0, new ? new->seats.nominal : 0);
}


/* More shares for one level mean fewer seats for the rest, so say how many. */
static void
ngx_http_apf_log_changes(ngx_log_t *log, const ngx_http_apf_zone_t *zone)
{
    const apf_policy_t *old = &zone->predecessor->policy;
    const apf_policy_t *new = &zone->policy;

    for (size_t i = 0; i < new->level_count; i++) {
        ngx_http_apf_log_seats(log, zone,
            apf_policy_level(old, new->levels[i]->object.id), new->levels[i]);
    }

    for (size_t i = 0; i < old->level_count; i++) {
        if (apf_policy_level(new, old->levels[i]->object.id) == NULL) {
            ngx_http_apf_log_seats(log, zone, old->levels[i], NULL);
        }
    }
}


/* Runs in the master, once a configuration can no longer fail. */
ngx_int_t
ngx_http_apf_zones_commit(ngx_cycle_t *cycle)
{
    ngx_uint_t count;
    ngx_http_apf_zone_t **zones = ngx_http_apf_zones(cycle, &count);

    ngx_core_conf_t *ccf =
        (ngx_core_conf_t *) ngx_get_conf(cycle->conf_ctx, ngx_core_module);

    ngx_uint_t connections =
        cycle->connection_n * (ccf->master ? ccf->worker_processes : 1);

    for (ngx_uint_t i = 0; i < count; i++) {
        ngx_http_apf_zone_t *zone = zones[i];

        zone->generation = ++zone->shared->last_generation;

        if (zone->generation == 1
            && ngx_http_apf_shared_memory_exists(cycle->old_cycle, zone->name))
        {
            ngx_log_error(NGX_LOG_WARN, cycle->log, 0,
                "apf zone \"%V\" starts afresh, as its size or the module has "
                "changed: old workers have seats of their own until they end",
                &zone->name);
        }

        if (zone->backlog == APF_UNLIMITED) {
            zone->backlog = ngx_min(connections / 2,
                ngx_http_apf_zone_room(zone->bytes) - zone->policy.seats);
        }

        if (zone->predecessor != NULL) {
            ngx_http_apf_log_changes(cycle->log, zone);
            zone->predecessor = NULL;
        }
    }

    return NGX_OK;
}


static void
ngx_http_apf_zone_join(ngx_http_apf_zone_t *zone)
{
    ngx_http_apf_shared_t *shared = zone->shared;
    uint16_t slot = ngx_http_apf_slot(ngx_http_apf_self);
    uint64_t now_ns = ngx_http_apf_lock(zone);

    /* The last worker in this slot may have left tickets. */
    ngx_http_apf_roll_call_locked(zone, now_ns);

    shared->slot_count = ngx_max(shared->slot_count, slot + 1U);
    shared->workers[slot] = ngx_http_apf_self;

    if (shared->generation < zone->generation) {
        apf_scheduler_configure(zone->scheduler, &zone->policy,
            ngx_http_apf_fleet_configure_locked(zone, now_ns), zone->backlog,
            now_ns);

        /* If this worker dies before here, the next one starts again. */
        atomic_signal_fence(memory_order_seq_cst);
        shared->generation = zone->generation;
    }

    ngx_http_apf_unlock(zone, now_ns);
}


ngx_int_t
ngx_http_apf_zones_join(ngx_cycle_t *cycle)
{
    ngx_uint_t count;
    ngx_http_apf_zone_t **zones = ngx_http_apf_zones(cycle, &count);

    /* The cache manager and loader come here too. */
    if (count == 0
        || (ngx_process != NGX_PROCESS_WORKER
            && ngx_process != NGX_PROCESS_SINGLE))
    {
        return NGX_OK;
    }

    if (ngx_http_apf_roster_join(cycle) != NGX_OK
        || ngx_http_apf_listen(cycle->log) != NGX_OK)
    {
        return NGX_ERROR;
    }

    for (ngx_uint_t i = 0; i < count; i++) {
        ngx_http_apf_zone_join(zones[i]);
        ngx_http_apf_fleet_join(zones[i]);

        if (zones[i]->kubernetes) {
            ngx_http_apf_measure_init();
        }
    }

    return NGX_OK;
}


/* A fast shutdown ends no request, so their tickets are freed here. */
void
ngx_http_apf_zones_leave(ngx_cycle_t *cycle)
{
    ngx_uint_t count;
    ngx_http_apf_zone_t **zones = ngx_http_apf_zones(cycle, &count);
    uint16_t slot = ngx_http_apf_slot(ngx_http_apf_self);

    for (ngx_uint_t i = 0; ngx_http_apf_self != 0 && i < count; i++) {
        uint64_t now_ns = ngx_http_apf_lock(zones[i]);

        ngx_http_apf_vacate_locked(zones[i], slot, now_ns);
        ngx_http_apf_unlock(zones[i], now_ns);
        ngx_http_apf_fleet_leave(zones[i]);
    }
}
