/*
 * "apf_manifests": finding the files and handing their bytes to the core.
 */

#include "directives/ngx_http_apf_directives.h"
#include "directives/ngx_http_apf_parameter.h"

#include "manifest/apf_manifest.h"


/* Reads one byte past the limit at most, which the core then refuses. */
static ngx_int_t
ngx_http_apf_manifest_read(ngx_conf_t *cf, ngx_file_t *file, apf_str_t *content)
{
    if (ngx_fd_info(file->fd, &file->info) == NGX_FILE_ERROR
        || !ngx_is_file(&file->info))
    {
        (void) ngx_http_apf_conf_error(cf,
            "\"%V\" is not a file: for a folder, add \"/*.yaml\"", &file->name);
        return NGX_ERROR;
    }

    size_t bytes = ngx_min((size_t) ngx_file_size(&file->info),
        APF_MAX_MANIFEST_BYTES + 1);

    u_char *data = ngx_pnalloc(cf->temp_pool, bytes + 1);
    if (data == NULL) {
        return NGX_ERROR;
    }

    ssize_t len = ngx_read_file(file, data, bytes, 0);
    if (len == NGX_ERROR) {
        return NGX_ERROR;
    }

    *content = (apf_str_t) { len, (char *) data };

    return NGX_OK;
}


static char *
ngx_http_apf_manifest_load(ngx_conf_t *cf, apf_policy_t *policy, ngx_str_t name,
    bool queue_per_flow)
{
    ngx_file_t file = { .name = name, .log = cf->log };

    file.fd = ngx_open_file(name.data, NGX_FILE_RDONLY | NGX_FILE_NONBLOCK,
        NGX_FILE_OPEN, 0);

    if (file.fd == NGX_INVALID_FILE) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, ngx_errno,
            ngx_open_file_n " \"%V\" failed", &name);
        return NGX_CONF_ERROR;
    }

    apf_manifest_t manifest = {
        .file = ngx_http_apf_from_ngx(name),
        .queue_per_flow = queue_per_flow,
    };

    ngx_int_t rc = ngx_http_apf_manifest_read(cf, &file, &manifest.content);

    (void) ngx_close_file(file.fd);

    if (rc != NGX_OK) {
        return NGX_CONF_ERROR;
    }

    apf_report_t report = { 0 };

    (void) apf_manifest_load(policy, &manifest, &report);
    (void) ngx_pfree(cf->temp_pool, (void *) manifest.content.data);

    return ngx_http_apf_report(cf, &report);
}


static char *
ngx_http_apf_manifest_load_glob(ngx_conf_t *cf, apf_policy_t *policy,
    ngx_str_t pattern, bool queue_per_flow)
{
    ngx_glob_t glob = { .pattern = pattern.data, .log = cf->log, .test = 1 };
    ngx_str_t name = ngx_null_string;
    char *rv = NGX_CONF_OK;

    if (ngx_open_glob(&glob) != NGX_OK) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, ngx_errno,
            ngx_open_glob_n " \"%V\" failed", &pattern);
        return NGX_CONF_ERROR;
    }

    while (rv == NGX_CONF_OK && ngx_read_glob(&glob, &name) == NGX_OK) {
        rv = ngx_http_apf_manifest_load(cf, policy, name, queue_per_flow);
    }

    ngx_close_glob(&glob);

    if (name.len == 0) {
        ngx_conf_log_error(NGX_LOG_WARN, cf, 0, "no file matches \"%V\"",
            &pattern);
    }

    return rv;
}


char *
ngx_http_apf_manifests(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_http_apf_zone_t *zone = ngx_http_apf_open_zone(conf);
    ngx_str_t *arguments = cf->args->elts;
    ngx_str_t path = arguments[1];
    bool queue_per_flow = cf->args->nelts == 3;

    if (queue_per_flow && !ngx_http_apf_is(arguments[2], "queues=per_flow")) {
        return ngx_http_apf_conf_error(cf,
            "invalid parameter \"%V\": only \"queues=per_flow\" may follow the "
            "file",
            &arguments[2]);
    }

    if (ngx_conf_full_name(cf->cycle, &path, 1) != NGX_OK) {
        return NGX_CONF_ERROR;
    }

    zone->kubernetes = true;

    if (strpbrk((char *) arguments[1].data, "*?[") != NULL) {
        return ngx_http_apf_manifest_load_glob(cf, &zone->policy, path,
            queue_per_flow);
    }

    return ngx_http_apf_manifest_load(cf, &zone->policy, path, queue_per_flow);
}
