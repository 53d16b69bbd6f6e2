/*
 * A zone's place in a fleet: "apf_fleet".
 *
 * The lease lives in the zone, and so outlasts workers and reloads. One worker
 * renews it, and the scheduler's capacity follows. Requests know nothing of it.
 */

#ifndef NGX_HTTP_APF_FLEET_H
#define NGX_HTTP_APF_FLEET_H

#include "fleet/ngx_http_apf_link.h"
#include "zone/ngx_http_apf_zone.h"


struct ngx_http_apf_fleet_s {
    uint32_t replicas;
    apf_origin_t origin;
    uint64_t name_hash; /* of the address and the key */

    ngx_http_apf_link_t link;
    ngx_event_t tick;
};


/* ngx_http_apf_fleet_directive.c */

char *ngx_http_apf_fleet(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);

/* Once all of "http" has been read. */
char *ngx_http_apf_fleet_finish(ngx_conf_t *cf, ngx_http_apf_zone_t *zone);


/* ngx_http_apf_fleet.c; each takes any zone, with a fleet or without. */

/* Adopts a new configuration, and returns the capacity to go with it. */
uint32_t ngx_http_apf_fleet_configure_locked(ngx_http_apf_zone_t *zone,
    uint64_t now_ns);

void ngx_http_apf_fleet_join(ngx_http_apf_zone_t *zone);

/* Call once this worker has left the zone. */
void ngx_http_apf_fleet_leave(ngx_http_apf_zone_t *zone);


#endif /* NGX_HTTP_APF_FLEET_H */
