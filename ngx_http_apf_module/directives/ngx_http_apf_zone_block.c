/*
 * "apf_zone", and the names by which other directives refer to zones.
 */

#include "directives/ngx_http_apf_directives.h"
#include "directives/ngx_http_apf_parameter.h"
#include "fleet/ngx_http_apf_fleet.h"


#define NGX_HTTP_APF_DEFAULT_WAIT_MS 15000
#define NGX_HTTP_APF_DEFAULT_BYTES   ((size_t) 16 * 1024 * 1024)
#define NGX_HTTP_APF_MAX_BACKLOG     10000000


typedef struct {
    uint32_t seats;
    uint32_t backlog;
    uint64_t max_wait_ms;
    ngx_str_t kubernetes;
    ngx_str_t size;
} ngx_http_apf_zone_settings_t;


#define NGX_HTTP_APF_SETTING(member)                                           \
    .offset = offsetof(ngx_http_apf_zone_settings_t, member)

static const ngx_http_apf_parameter_t ngx_http_apf_zone_parameters[] = {
    { ngx_string("seats"), ngx_http_apf_set_number, NGX_HTTP_APF_SETTING(seats),
        .min = 1, .max = APF_MAX_SEATS },
    { ngx_string("backlog"), ngx_http_apf_set_number,
        NGX_HTTP_APF_SETTING(backlog), .max = NGX_HTTP_APF_MAX_BACKLOG },
    { ngx_string("max_wait"), ngx_http_apf_set_time_ms,
        NGX_HTTP_APF_SETTING(max_wait_ms) },
    { ngx_string("kubernetes"), ngx_http_apf_set_text,
        NGX_HTTP_APF_SETTING(kubernetes) },
    { ngx_string("size"), ngx_http_apf_set_text, NGX_HTTP_APF_SETTING(size) },
    { .name = ngx_null_string },
};


void *
ngx_http_apf_create_main_conf(ngx_conf_t *cf)
{
    ngx_http_apf_main_conf_t *amcf =
        ngx_pcalloc(cf->pool, sizeof(ngx_http_apf_main_conf_t));

    if (amcf == NULL
        || ngx_array_init(&amcf->zones, cf->pool, 4, sizeof(void *)) != NGX_OK
        || ngx_array_init(&amcf->values, cf->pool, 4, sizeof(void *)) != NGX_OK
        || ngx_array_init(&amcf->references, cf->pool, 4, sizeof(void *))
               != NGX_OK)
    {
        return NULL;
    }

    return amcf;
}


static void
ngx_http_apf_zone_free(void *data)
{
    ngx_http_apf_zone_t *zone = data;

    apf_classifier_free(zone->classifier);
    apf_policy_free(&zone->policy);
}


static ngx_http_apf_zone_t *
ngx_http_apf_zone_add(ngx_conf_t *cf, ngx_http_apf_main_conf_t *amcf,
    ngx_str_t name)
{
    if (name.len == 0 || ngx_http_apf_is(name, "off")
        || strspn((char *) name.data,
               "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
               "0123456789_-.:")
               != name.len)
    {
        (void) ngx_http_apf_conf_error(cf,
            "invalid zone name \"%V\": use letters, digits, \"_\", \"-\", "
            "\".\" and \":\", and not the word \"off\"",
            &name);
        return NULL;
    }

    if (ngx_http_apf_zone_find(amcf, ngx_http_apf_from_ngx(name)) != NULL) {
        (void) ngx_http_apf_conf_error(cf, "duplicate zone \"%V\"", &name);
        return NULL;
    }

    ngx_http_apf_zone_t **slot = ngx_array_push(&amcf->zones);
    ngx_pool_cleanup_t *cleanup =
        ngx_pool_cleanup_add(cf->pool, sizeof(ngx_http_apf_zone_t));

    if (slot == NULL || cleanup == NULL) {
        return NULL;
    }

    *slot = cleanup->data;
    **slot = (ngx_http_apf_zone_t) { .name = name };
    cleanup->handler = ngx_http_apf_zone_free;

    return *slot;
}


/* Without "size", the zone is as large as its seats and backlog need. */
static char *
ngx_http_apf_zone_set_size(ngx_conf_t *cf, ngx_http_apf_zone_t *zone,
    ngx_http_apf_zone_settings_t *settings)
{
    uint32_t requests = settings->seats;

    if (settings->backlog != APF_UNLIMITED) {
        requests += settings->backlog;
    }

    if (settings->size.len == 0) {
        zone->bytes = NGX_HTTP_APF_DEFAULT_BYTES;

        while (ngx_http_apf_zone_room(zone->bytes) < requests) {
            zone->bytes *= 2;
        }

        return NGX_CONF_OK;
    }

    off_t bytes = ngx_parse_offset(&settings->size);

    if (bytes == NGX_ERROR) {
        return ngx_http_apf_conf_error(cf, "invalid size \"%V\"",
            &settings->size);
    }

    zone->bytes = (size_t) bytes;

    if (ngx_http_apf_zone_room(zone->bytes) < requests) {
        return ngx_http_apf_conf_error(cf,
            "size \"%V\" is too small: it has room for %uD requests, and the "
            "seats and backlog need %uD",
            &settings->size, ngx_http_apf_zone_room(zone->bytes), requests);
    }

    return NGX_CONF_OK;
}


static char *
ngx_http_apf_zone_read_settings(ngx_conf_t *cf, ngx_http_apf_zone_t *zone,
    ngx_http_apf_zone_settings_t *settings)
{
    uint32_t given;

    *settings = (ngx_http_apf_zone_settings_t) {
        .backlog = APF_UNLIMITED,
        .max_wait_ms = NGX_HTTP_APF_DEFAULT_WAIT_MS,
    };

    if (ngx_http_apf_read_parameters(cf, ngx_http_apf_zone_parameters, settings,
            &given)
        != NGX_CONF_OK)
    {
        return NGX_CONF_ERROR;
    }

    if (settings->seats == 0) {
        return ngx_http_apf_conf_error(cf, "zone \"%V\" needs \"seats=\"",
            &zone->name);
    }

    if (settings->kubernetes.len != 0
        && !ngx_http_apf_is(settings->kubernetes, "on")
        && !ngx_http_apf_is(settings->kubernetes, "off"))
    {
        return ngx_http_apf_conf_error(cf,
            "invalid kubernetes \"%V\": it must be \"on\" or \"off\"",
            &settings->kubernetes);
    }

    zone->backlog = settings->backlog;
    zone->max_wait_ms = settings->max_wait_ms;

    return ngx_http_apf_zone_set_size(cf, zone, settings);
}


static char *
ngx_http_apf_zone_read_inside(ngx_conf_t *cf)
{
    ngx_conf_t outside = *cf;

    /* The second bit lets "include" in, and no other directive. */
    cf->cmd_type = NGX_HTTP_APF_ZONE_CONF | NGX_MAIN_CONF;

    char *rv = ngx_conf_parse(cf, NULL);

    *cf = outside;

    return rv;
}


char *
ngx_http_apf_zone_block(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_http_apf_zone_settings_t settings;
    ngx_str_t name;
    apf_origin_t origin = ngx_http_apf_origin(cf);

    if (ngx_http_apf_read_name(cf, &name) != NGX_CONF_OK) {
        return NGX_CONF_ERROR;
    }

    ngx_http_apf_zone_t *zone = ngx_http_apf_zone_add(cf, conf, name);

    if (zone == NULL
        || ngx_http_apf_zone_read_settings(cf, zone, &settings) != NGX_CONF_OK
        || ngx_http_apf_zone_read_inside(cf) != NGX_CONF_OK)
    {
        return NGX_CONF_ERROR;
    }

    /* Otherwise "apf_manifests" has decided. */
    if (settings.kubernetes.len != 0) {
        zone->kubernetes = ngx_http_apf_is(settings.kubernetes, "on");
    }

    apf_report_t report = { 0 };

    if (apf_policy_finish(&zone->policy, settings.seats, origin, &report)) {
        zone->classifier = apf_classifier_create(&zone->policy, &report);
    }

    if (ngx_http_apf_report(cf, &report) != NGX_CONF_OK) {
        return NGX_CONF_ERROR;
    }

    return ngx_http_apf_zone_declare(cf, zone) == NGX_OK ? NGX_CONF_OK
                                                         : NGX_CONF_ERROR;
}


ngx_http_apf_zone_t *
ngx_http_apf_open_zone(ngx_http_apf_main_conf_t *amcf)
{
    ngx_http_apf_zone_t **zones = amcf->zones.elts;

    return zones[amcf->zones.nelts - 1];
}


ngx_http_apf_reference_t *
ngx_http_apf_refer(ngx_conf_t *cf, ngx_str_t name)
{
    ngx_http_apf_main_conf_t *amcf =
        ngx_http_conf_get_module_main_conf(cf, ngx_http_apf_module);

    ngx_http_apf_reference_t **slot = ngx_array_push(&amcf->references);
    ngx_http_apf_reference_t *reference =
        ngx_pcalloc(cf->pool, sizeof(ngx_http_apf_reference_t));

    if (slot == NULL || reference == NULL) {
        return NULL;
    }

    reference->name = name;
    reference->origin = ngx_http_apf_origin(cf);
    *slot = reference;

    return reference;
}


char *
ngx_http_apf_init_main_conf(ngx_conf_t *cf, void *conf)
{
    ngx_http_apf_main_conf_t *amcf = conf;
    ngx_http_apf_reference_t **references = amcf->references.elts;
    ngx_http_apf_zone_t **zones = amcf->zones.elts;

    for (ngx_uint_t i = 0; i < amcf->zones.nelts; i++) {
        if (ngx_http_apf_fleet_finish(cf, zones[i]) != NGX_CONF_OK) {
            return NGX_CONF_ERROR;
        }
    }

    /* nginx would unmap a zone under the requests that are still in it. */
    if (ngx_process == NGX_PROCESS_SINGLE && ngx_http_apf_self != 0) {
        ngx_log_error(NGX_LOG_EMERG, cf->log, 0,
            "apf zones cannot be reloaded with \"master_process off\"");
        return NGX_CONF_ERROR;
    }

    for (ngx_uint_t i = 0; i < amcf->references.nelts; i++) {
        apf_str_t name = ngx_http_apf_from_ngx(references[i]->name);

        references[i]->zone = ngx_http_apf_zone_find(amcf, name);

        if (references[i]->zone == NULL) {
            apf_report_t report = { 0 };

            apf_fail(&report, references[i]->origin,
                "unknown apf zone \"%.*s\"", APF_STR_ARG(name));

            return ngx_http_apf_report(cf, &report);
        }
    }

    return NGX_CONF_OK;
}
