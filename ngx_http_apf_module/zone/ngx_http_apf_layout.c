/*
 * Naming shared memory after its layout, so that a reload to a module with
 * another layout gets fresh memory.
 */

#include "zone/ngx_http_apf_zone.h"


/* Raise this with any change to what workers share. */
#ifndef NGX_HTTP_APF_LAYOUT
#define NGX_HTTP_APF_LAYOUT 2
#endif

/* Most such changes show here too, should that be forgotten. */
#define NGX_HTTP_APF_RECORD_BYTES                                              \
    (sizeof(ngx_http_apf_roster_t) + sizeof(ngx_http_apf_shared_t)             \
        + sizeof(apf_scheduler_t) + sizeof(apf_ticket_t)                       \
        + sizeof(apf_queue_t))

/* nginx knows each memory as "apf/LAYOUT/NAME". */
#define NGX_HTTP_APF_PREFIX "apf/"


ngx_shm_zone_t *
ngx_http_apf_shared_memory_add(ngx_conf_t *cf, ngx_str_t name, size_t bytes)
{
    ngx_str_t full;

    full.data = ngx_pnalloc(cf->pool,
        sizeof(NGX_HTTP_APF_PREFIX "/") + 2 * NGX_SIZE_T_LEN + name.len + 1);
    if (full.data == NULL) {
        return NULL;
    }

    full.len = ngx_sprintf(full.data, NGX_HTTP_APF_PREFIX "%d.%uz/%V",
                   NGX_HTTP_APF_LAYOUT, NGX_HTTP_APF_RECORD_BYTES, &name)
               - full.data;

    /* This tag stays the same when the module is loaded from another file. */
    return ngx_shared_memory_add(cf, &full, bytes, &ngx_http_module);
}


bool
ngx_http_apf_shared_memory_exists(ngx_cycle_t *cycle, ngx_str_t name)
{
    for (ngx_list_part_t *part = &cycle->shared_memory.part; part;
         part = part->next)
    {
        ngx_shm_zone_t *shm_zones = part->elts;

        for (ngx_uint_t i = 0; i < part->nelts; i++) {
            apf_str_t full = ngx_http_apf_from_ngx(shm_zones[i].shm.name);
            apf_str_t prefix = APF_STR(NGX_HTTP_APF_PREFIX);

            if (!apf_str_starts_with(full, prefix)) {
                continue;
            }

            const char *slash =
                memchr(full.data + prefix.len, '/', full.len - prefix.len);

            if (slash != NULL
                && (size_t) (full.data + full.len - slash) == name.len + 1
                && ngx_memcmp(slash + 1, name.data, name.len) == 0)
            {
                return true;
            }
        }
    }

    return false;
}
