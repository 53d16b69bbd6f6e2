/*
 * Keeping a zone's lease.
 *
 * Every worker looks at it on a timer, because one that is stopped or blocked
 * tells nobody. Whoever looks ends a lease that has run out, and becomes the
 * talker if there is no fit one.
 */

#include "fleet/ngx_http_apf_fleet.h"

#include "base/apf_hash.h"

#include <sys/random.h>


/* A talker that has not looked for so long is replaced, within its lease. */
#define NGX_HTTP_APF_STALL_NS (APF_NS_PER_MS * 3 * APF_RENEW_MS)


uint32_t
ngx_http_apf_fleet_configure_locked(ngx_http_apf_zone_t *zone, uint64_t now_ns)
{
    ngx_http_apf_membership_t *membership = &zone->shared->membership;
    ngx_http_apf_fleet_t *fleet = zone->fleet;
    apf_lease_t *lease = &membership->lease;

    if (fleet != NULL && lease->id == 0
        && getrandom(&lease->id, sizeof(lease->id), 0) == -1)
    {
        ngx_log_error(NGX_LOG_ALERT, ngx_cycle->log, ngx_errno,
            "getrandom() failed");
    }

    membership->name_hash = fleet ? fleet->name_hash : 0;
    membership->talker = 0;
    membership->logged_count = 0;

    apf_lease_configure(lease, zone->policy.seats, fleet ? fleet->replicas : 0);

    return apf_lease_capacity(lease, now_ns);
}


static void
ngx_http_apf_fleet_apply_locked(ngx_http_apf_zone_t *zone, uint64_t now_ns)
{
    uint32_t capacity =
        apf_lease_capacity(&zone->shared->membership.lease, now_ns);

    if (capacity != zone->scheduler->capacity) {
        apf_scheduler_set_capacity(zone->scheduler, capacity, now_ns);
    }
}


/* An old worker stands in only when it must: its password may be outdated. */
static bool
ngx_http_apf_fleet_elect_locked(ngx_http_apf_zone_t *zone, uint64_t now_ns)
{
    ngx_http_apf_membership_t *membership = &zone->shared->membership;

    if (membership->name_hash != zone->fleet->name_hash) {
        return false;
    }

    bool is_vacant =
        membership->talker == 0 || !ngx_http_apf_is_alive(membership->talker);

    if (membership->talker == ngx_http_apf_self
        || now_ns - membership->talked_ns > NGX_HTTP_APF_STALL_NS
        || (zone->generation == zone->shared->generation
            && (is_vacant || membership->talker_generation < zone->generation)))
    {
        membership->talker = ngx_http_apf_self;
        membership->talker_generation = zone->generation;
        membership->talked_ns = now_ns;

        return true;
    }

    return false;
}


static void
ngx_http_apf_fleet_tick(ngx_event_t *tick)
{
    ngx_http_apf_zone_t *zone = tick->data;
    ngx_http_apf_membership_t *membership = &zone->shared->membership;
    ngx_http_apf_link_t *link = &zone->fleet->link;
    apf_renewal_t renewal;

    uint64_t now_ns = ngx_http_apf_lock(zone);

    ngx_http_apf_fleet_apply_locked(zone, now_ns);

    bool talks = ngx_http_apf_fleet_elect_locked(zone, now_ns);
    bool renews = talks && !link->busy;

    if (renews) {
        renewal =
            apf_lease_renew(&membership->lease, zone->scheduler->seats_in_use,
                apf_demand_read(&membership->demand, zone->scheduler), now_ns);
    }

    ngx_http_apf_unlock(zone, now_ns);

    if (renews) {
        ngx_http_apf_link_send(link, &renewal);

    } else if (!talks) {
        ngx_http_apf_link_close(link);
    }

    ngx_add_timer(tick, APF_RENEW_MS);
}


static void
ngx_http_apf_fleet_granted(ngx_http_apf_link_t *link, apf_grant_t grant)
{
    ngx_http_apf_zone_t *zone = link->data;
    ngx_http_apf_membership_t *membership = &zone->shared->membership;
    bool is_news = false;
    bool renews = false;
    apf_renewal_t renewal;

    uint64_t now_ns = ngx_http_apf_lock(zone);

    if (apf_lease_accept(&membership->lease, link->renewal.sequence, grant)) {
        is_news = membership->lease.link != APF_LINK_UP;
        membership->lease.link = APF_LINK_UP;
        membership->logged_count = 0;

        ngx_http_apf_fleet_apply_locked(zone, now_ns);

        renews = membership->talker == ngx_http_apf_self
                 && apf_lease_has_seats_to_return(&membership->lease,
                     zone->scheduler->seats_in_use, now_ns);
    }

    if (renews) {
        renewal = apf_lease_renew(&membership->lease,
            zone->scheduler->seats_in_use, membership->demand.wanted, now_ns);
    }

    ngx_http_apf_unlock(zone, now_ns);

    if (is_news) {
        ngx_log_error(NGX_LOG_NOTICE, ngx_cycle->log, 0,
            "apf zone \"%V\" has a lease from %V", &zone->name,
            &link->server.url.url);
    }

    if (renews) {
        ngx_http_apf_link_send(link, &renewal);
    }
}


/* Returns whether the cause is one to log. */
static bool
ngx_http_apf_fleet_note_locked(ngx_http_apf_membership_t *membership,
    const char *cause)
{
    uint64_t hash = apf_hash(apf_str(cause), 0);

    for (uint32_t i = 0; i < membership->logged_count; i++) {
        if (membership->logged_causes[i] == hash) {
            return false;
        }
    }

    if (membership->logged_count == NGX_HTTP_APF_MAX_CAUSES) {
        return false;
    }

    membership->logged_causes[membership->logged_count++] = hash;

    return true;
}


static void
ngx_http_apf_fleet_failed(ngx_http_apf_link_t *link, apf_link_state_t state,
    ngx_err_t err, const char *cause)
{
    ngx_http_apf_zone_t *zone = link->data;
    ngx_http_apf_membership_t *membership = &zone->shared->membership;
    bool is_news = false;

    uint64_t now_ns = ngx_http_apf_lock(zone);
    uint32_t own_seats = apf_lease_capacity(&membership->lease, UINT64_MAX);

    if (membership->talker == ngx_http_apf_self) {
        is_news = ngx_http_apf_fleet_note_locked(membership, cause);
        membership->lease.link = state;
    }

    ngx_http_apf_unlock(zone, now_ns);

    if (is_news) {
        ngx_log_error(NGX_LOG_ERR, ngx_cycle->log, err,
            "apf zone \"%V\" gets no lease from %V, and has %uD seats without "
            "one: %s",
            &zone->name, &link->server.url.url, own_seats, cause);
    }
}


void
ngx_http_apf_fleet_join(ngx_http_apf_zone_t *zone)
{
    ngx_http_apf_fleet_t *fleet = zone->fleet;

    if (fleet == NULL) {
        return;
    }

    fleet->link.data = zone;
    fleet->link.granted = ngx_http_apf_fleet_granted;
    fleet->link.failed = ngx_http_apf_fleet_failed;

    fleet->tick = (ngx_event_t) {
        .data = zone,
        .handler = ngx_http_apf_fleet_tick,
        .log = ngx_cycle->log,
        .cancelable = 1,
    };

    ngx_http_apf_fleet_tick(&fleet->tick);
}


static bool
ngx_http_apf_zone_is_deserted_locked(const ngx_http_apf_shared_t *shared)
{
    for (uint32_t slot = 0; slot < shared->slot_count; slot++) {
        if (shared->workers[slot] != 0) {
            return false;
        }
    }

    /* Otherwise a reload's workers are on their way. */
    return shared->generation == shared->last_generation;
}


void
ngx_http_apf_fleet_leave(ngx_http_apf_zone_t *zone)
{
    ngx_http_apf_membership_t *membership = &zone->shared->membership;
    apf_renewal_t farewell;

    if (zone->fleet == NULL) {
        return;
    }

    ngx_http_apf_link_close(&zone->fleet->link);

    uint64_t now_ns = ngx_http_apf_lock(zone);

    ngx_http_apf_roll_call_locked(zone, now_ns);

    bool is_last = ngx_http_apf_zone_is_deserted_locked(zone->shared)
                   && membership->name_hash == zone->fleet->name_hash
                   && apf_lease_is_valid(&membership->lease, now_ns);

    if (is_last) {
        farewell = apf_lease_give_up(&membership->lease);
    }

    ngx_http_apf_unlock(zone, now_ns);

    if (is_last) {
        ngx_http_apf_link_send_last(&zone->fleet->link, &farewell);
    }
}
