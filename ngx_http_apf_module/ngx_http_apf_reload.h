/*
 * The module's hooks into the lives of the master and its workers.
 */

#ifndef NGX_HTTP_APF_RELOAD_H
#define NGX_HTTP_APF_RELOAD_H

#include "ngx_http_apf.h"


ngx_int_t ngx_http_apf_zones_commit(ngx_cycle_t *cycle);
ngx_int_t ngx_http_apf_zones_join(ngx_cycle_t *cycle);
void ngx_http_apf_zones_leave(ngx_cycle_t *cycle);


#endif /* NGX_HTTP_APF_RELOAD_H */
