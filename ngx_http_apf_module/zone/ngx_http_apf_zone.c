/*
 * A zone's memory.
 */

#include "zone/ngx_http_apf_zone.h"

#include <sys/random.h>


/* For exempt requests, and refused ones that their workers have yet to see. */
#define NGX_HTTP_APF_SPARE_TICKETS 128

#define NGX_HTTP_APF_HEADER_BYTES ngx_align(sizeof(ngx_http_apf_shared_t), 64)


/* Every zone has the table, since a reload may turn "kubernetes" on. */
static size_t
ngx_http_apf_sizes_bytes(size_t bytes)
{
    return ngx_align(ngx_max(bytes / 128, APF_SIZES_MIN_BYTES), 64);
}


/* What remains beside those and the slab allocator's table of pages. */
static size_t
ngx_http_apf_scheduler_bytes(size_t bytes)
{
    size_t others = bytes / 128 + 3 * ngx_pagesize + NGX_HTTP_APF_HEADER_BYTES
                    + ngx_http_apf_sizes_bytes(bytes);

    return bytes > others ? bytes - others : 0;
}


uint32_t
ngx_http_apf_zone_room(size_t bytes)
{
    uint32_t tickets =
        apf_scheduler_tickets_for(ngx_http_apf_scheduler_bytes(bytes));

    return tickets != 0 ? tickets - NGX_HTTP_APF_SPARE_TICKETS : 0;
}


static ngx_int_t
ngx_http_apf_zone_create(ngx_shm_zone_t *shm_zone)
{
    ngx_slab_pool_t *slab = (ngx_slab_pool_t *) shm_zone->shm.addr;
    size_t bytes = ngx_http_apf_scheduler_bytes(shm_zone->shm.size);
    size_t sizes_bytes = ngx_http_apf_sizes_bytes(shm_zone->shm.size);

    /* Fresh pages are zero already, and cost nothing until they are touched. */
    ngx_http_apf_shared_t *shared =
        ngx_slab_alloc(slab, NGX_HTTP_APF_HEADER_BYTES + sizes_bytes + bytes);
    if (shared == NULL) {
        return NGX_ERROR;
    }

    if (getrandom(shared->secret, sizeof(shared->secret), 0) == -1
        || getrandom(&shared->sizes_secret, sizeof(uint64_t), 0) == -1)
    {
        ngx_log_error(NGX_LOG_EMERG, shm_zone->shm.log, ngx_errno,
            "getrandom() failed");
        return NGX_ERROR;
    }

    u_char *p = (u_char *) shared + NGX_HTTP_APF_HEADER_BYTES;

    shared->sizes = apf_sizes_create(p, sizes_bytes);
    shared->scheduler = apf_scheduler_create(p + sizes_bytes, bytes);
    slab->data = shared;

    return NGX_OK;
}


static ngx_int_t
ngx_http_apf_zone_init(ngx_shm_zone_t *shm_zone, void *data)
{
    ngx_http_apf_zone_t *zone = shm_zone->data;
    ngx_http_apf_zone_t *old = data;

    if (old == NULL && ngx_http_apf_zone_create(shm_zone) != NGX_OK) {
        return NGX_ERROR;
    }

    if (old != NULL && old->module == zone->module) {
        zone->predecessor = old;
    }

    zone->shared = ((ngx_slab_pool_t *) shm_zone->shm.addr)->data;
    zone->scheduler = zone->shared->scheduler;

    return NGX_OK;
}


ngx_int_t
ngx_http_apf_zone_declare(ngx_conf_t *cf, ngx_http_apf_zone_t *zone)
{
    const apf_policy_t *policy = &zone->policy;

    zone->routes =
        ngx_pcalloc(cf->pool, policy->schema_count * sizeof(apf_route_t));

    if (zone->routes == NULL || ngx_http_apf_roster_declare(cf) != NGX_OK) {
        return NGX_ERROR;
    }

    for (size_t i = 0; i < policy->schema_count; i++) {
        const apf_schema_t *schema = policy->schemas[i];

        zone->routes[i].schema_id = schema->object.id;
        zone->routes[i].level_id = schema->level ? schema->level->object.id : 0;
    }

    ngx_shm_zone_t *shm_zone =
        ngx_http_apf_shared_memory_add(cf, zone->name, zone->bytes);
    if (shm_zone == NULL) {
        return NGX_ERROR;
    }

    shm_zone->init = ngx_http_apf_zone_init;
    shm_zone->data = zone;

    zone->module = &ngx_http_apf_module;
    ngx_queue_init(&zone->waiters);

    return NGX_OK;
}


ngx_http_apf_zone_t *
ngx_http_apf_zone_find(ngx_http_apf_main_conf_t *amcf, apf_str_t name)
{
    ngx_http_apf_zone_t **zones = amcf->zones.elts;

    for (ngx_uint_t i = 0; i < amcf->zones.nelts; i++) {
        if (apf_str_equal(ngx_http_apf_from_ngx(zones[i]->name), name)) {
            return zones[i];
        }
    }

    return NULL;
}


ngx_http_apf_zone_t **
ngx_http_apf_zones(ngx_cycle_t *cycle, ngx_uint_t *count)
{
    ngx_http_apf_main_conf_t *amcf =
        ngx_http_cycle_get_module_main_conf(cycle, ngx_http_apf_module);

    *count = amcf ? amcf->zones.nelts : 0;

    return amcf ? amcf->zones.elts : NULL;
}
