/*
 * Reading the configuration.
 */

#ifndef NGX_HTTP_APF_DIRECTIVES_H
#define NGX_HTTP_APF_DIRECTIVES_H

#include "zone/ngx_http_apf_zone.h"


/* The inside of "apf_zone": a bit that none of nginx's contexts uses. */
#define NGX_HTTP_APF_ZONE_CONF 0x00100000


/* ngx_http_apf_zone_block.c */

void *ngx_http_apf_create_main_conf(ngx_conf_t *cf);
char *ngx_http_apf_init_main_conf(ngx_conf_t *cf, void *conf);
char *ngx_http_apf_zone_block(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);

/* The zone whose block is being read. */
ngx_http_apf_zone_t *ngx_http_apf_open_zone(ngx_http_apf_main_conf_t *amcf);

ngx_http_apf_reference_t *ngx_http_apf_refer(ngx_conf_t *cf, ngx_str_t name);


/* ngx_http_apf_level.c, ngx_http_apf_schema.c, ngx_http_apf_manifests.c */

char *ngx_http_apf_priority_level(ngx_conf_t *cf, ngx_command_t *cmd,
    void *conf);
char *ngx_http_apf_flowschema(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
char *ngx_http_apf_manifests(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);


/* ngx_http_apf_location.c */

void *ngx_http_apf_create_loc_conf(ngx_conf_t *cf);
char *ngx_http_apf_merge_loc_conf(ngx_conf_t *cf, void *parent, void *child);
char *ngx_http_apf_set_choice(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
char *ngx_http_apf_set_seats(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
char *ngx_http_apf_set_status(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
char *ngx_http_apf_set_value_slot(ngx_conf_t *cf, ngx_command_t *cmd,
    void *conf);


#endif /* NGX_HTTP_APF_DIRECTIVES_H */
