/*
 * What every part of the module shares: its configuration, and the passage of
 * strings between nginx and the core.
 */

#ifndef NGX_HTTP_APF_H
#define NGX_HTTP_APF_H

#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

#include "base/apf_inline.h"
#include "base/apf_report.h"


typedef struct ngx_http_apf_zone_s ngx_http_apf_zone_t;
typedef struct ngx_http_apf_fleet_s ngx_http_apf_fleet_t;
typedef struct ngx_http_apf_mount_s ngx_http_apf_mount_t;


/* Text with variables. */
typedef struct {
    ngx_http_complex_value_t complex;
    ngx_int_t index;  /* of a lone variable, or NGX_ERROR */
    ngx_str_t header; /* of a lone "$http_*": its name, in lower case */
    ngx_uint_t header_hash;
    apf_origin_t origin;
} ngx_http_apf_value_t;


/* A zone's name where it is used, which may be before it is defined. */
typedef struct {
    ngx_str_t name;
    apf_origin_t origin;
    ngx_http_apf_zone_t *zone; /* set once all of "http" has been read */
} ngx_http_apf_reference_t;


/* What "apf" says. With neither member set, it is off. */
typedef struct {
    ngx_http_apf_reference_t *named;
    ngx_http_apf_value_t *variable;
} ngx_http_apf_choice_t;


typedef enum {
    NGX_HTTP_APF_HOLD_AUTO,
    NGX_HTTP_APF_HOLD_RESPONSE,
    NGX_HTTP_APF_HOLD_HEADER
} ngx_http_apf_hold_e;


typedef enum {
    NGX_HTTP_APF_BUFFERING_AUTO,
    NGX_HTTP_APF_BUFFERING_ON,
    NGX_HTTP_APF_BUFFERING_OFF
} ngx_http_apf_buffering_e;


typedef struct {
    ngx_http_apf_choice_t *choice;

    /* With a mount the choice is off, and nested locations get this one. */
    ngx_http_apf_mount_t *mount;
    ngx_http_apf_choice_t *nested_choice;

    /* Each is NULL for its default. */
    ngx_http_apf_value_t *user;
    ngx_http_apf_value_t *groups;
    ngx_http_apf_value_t *path;
    ngx_http_apf_value_t *seats;

    ngx_uint_t hold;              /* ngx_http_apf_hold_e */
    ngx_uint_t request_buffering; /* ngx_http_apf_buffering_e */
    ngx_uint_t status;
    ngx_uint_t log_level;
    ngx_flag_t forward_identity;
    ngx_flag_t dry_run;
} ngx_http_apf_loc_conf_t;


typedef struct {
    ngx_array_t zones;      /* of ngx_http_apf_zone_t * */
    ngx_array_t references; /* of ngx_http_apf_reference_t * */
    ngx_array_t values;     /* of ngx_http_apf_value_t * */
    ngx_array_t gateways;   /* of ngx_http_apf_gateway_t */

    ngx_shm_zone_t *roster;
} ngx_http_apf_main_conf_t;


extern ngx_module_t ngx_http_apf_module;


static ngx_inline apf_str_t
ngx_http_apf_from_ngx(ngx_str_t text)
{
    return (apf_str_t) { text.len, (const char *) text.data };
}


static ngx_inline ngx_str_t
ngx_http_apf_to_ngx(apf_str_t text)
{
    return (ngx_str_t) { text.len, (u_char *) text.data };
}


/* The arguments for nginx's "%*s". */
#define NGX_HTTP_APF_STR_ARG(s) (s).len, (s).data


#endif /* NGX_HTTP_APF_H */
