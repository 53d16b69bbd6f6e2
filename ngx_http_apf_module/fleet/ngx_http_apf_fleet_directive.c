/*
 * Reading "apf_fleet". No message here may show a password.
 */

#include "directives/ngx_http_apf_directives.h"
#include "directives/ngx_http_apf_parameter.h"
#include "fleet/ngx_http_apf_fleet.h"

#include "base/apf_hash.h"
#include "base/apf_text.h"


#define NGX_HTTP_APF_MAX_PASSWORD_BYTES 4096

#define NGX_HTTP_APF_BYTE_ORDER_MARK "\xEF\xBB\xBF"


static ngx_http_apf_setter_t ngx_http_apf_set_password_file;
static ngx_http_apf_setter_t ngx_http_apf_refuse_password;


#define NGX_HTTP_APF_SETTING(member)                                           \
    .offset = offsetof(ngx_http_apf_fleet_t, member)

static const ngx_http_apf_parameter_t ngx_http_apf_fleet_parameters[] = {
    { ngx_string("replicas"), ngx_http_apf_set_number,
        NGX_HTTP_APF_SETTING(replicas), .min = 1, .max = APF_MAX_SEATS },
    { ngx_string("key"), ngx_http_apf_set_text,
        NGX_HTTP_APF_SETTING(link.key) },
    { ngx_string("user"), ngx_http_apf_set_text,
        NGX_HTTP_APF_SETTING(link.user) },
    { ngx_string("password_file"), ngx_http_apf_set_password_file,
        NGX_HTTP_APF_SETTING(link.password) },
    { ngx_string("password"), .set = ngx_http_apf_refuse_password },
    { .name = ngx_null_string },
};


static char *
ngx_http_apf_refuse_password(ngx_conf_t *cf,
    const ngx_http_apf_parameter_t *parameter, ngx_str_t value, void *field)
{
    return ngx_http_apf_conf_error(cf,
        "put the password in a file, and name that with \"password_file=\"");
}


/* Takes off what an editor or "echo" adds. */
static ngx_str_t
ngx_http_apf_trim_password(ngx_str_t text)
{
    apf_str_t mark = APF_STR(NGX_HTTP_APF_BYTE_ORDER_MARK);

    if (apf_str_starts_with(ngx_http_apf_from_ngx(text), mark)) {
        text = (ngx_str_t) { text.len - mark.len, text.data + mark.len };
    }

    while (text.len != 0 && isspace(text.data[0])) {
        text = (ngx_str_t) { text.len - 1, text.data + 1 };
    }

    while (text.len != 0 && isspace(text.data[text.len - 1])) {
        text.len--;
    }

    return text;
}


static char *
ngx_http_apf_set_password_file(ngx_conf_t *cf,
    const ngx_http_apf_parameter_t *parameter, ngx_str_t value, void *field)
{
    u_char *name = ngx_pcalloc(cf->temp_pool, value.len + 1);
    u_char *data = ngx_pnalloc(cf->pool, NGX_HTTP_APF_MAX_PASSWORD_BYTES + 1);

    if (name == NULL || data == NULL) {
        return NGX_CONF_ERROR;
    }

    /* A value in quotes does not end in a null. */
    ngx_str_t path = { value.len, memcpy(name, value.data, value.len) };

    if (ngx_conf_full_name(cf->cycle, &path, 1) != NGX_OK) {
        return NGX_CONF_ERROR;
    }

    ngx_fd_t fd = ngx_open_file(path.data, NGX_FILE_RDONLY | NGX_FILE_NONBLOCK,
        NGX_FILE_OPEN, 0);
    ssize_t n = -1;

    if (fd != NGX_INVALID_FILE) {
        n = ngx_read_fd(fd, data, NGX_HTTP_APF_MAX_PASSWORD_BYTES + 1);
        (void) ngx_close_file(fd);
    }

    if (n == -1) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, ngx_errno,
            "cannot read password file \"%V\"", &path);
        return NGX_CONF_ERROR;
    }

    ngx_str_t password = ngx_http_apf_trim_password((ngx_str_t) { n, data });
    apf_str_t text = ngx_http_apf_from_ngx(password);

    const char *fault =
        n > NGX_HTTP_APF_MAX_PASSWORD_BYTES
            ? "is over " ngx_value(NGX_HTTP_APF_MAX_PASSWORD_BYTES) " bytes"
        : text.len == 0             ? "is empty"
        : apf_str_holds(text, '\0') ? "has null bytes: save it as UTF-8"
        : apf_str_holds(text, '\n') ? "has more than one line"
                                    : NULL;

    if (fault != NULL) {
        return ngx_http_apf_conf_error(cf, "password file \"%V\" %s", &path,
            fault);
    }

    *(ngx_str_t *) field = password;

    return NGX_CONF_OK;
}


static char *
ngx_http_apf_fleet_read_address(ngx_conf_t *cf, ngx_url_t *url)
{
    ngx_str_t address = ((ngx_str_t *) cf->args->elts)[1];
    const char *text = (const char *) address.data;

    if (ngx_strncasecmp(address.data, (u_char *) "unix:", 5) != 0
        && strpbrk(text, "/@=") != NULL)
    {
        return ngx_http_apf_conf_error(cf,
            "\"apf_fleet\" needs \"host:port\" or \"unix:path\" first, "
            "not a URL or a parameter");
    }

    url->url = address;
    url->no_resolve = 1;

    if (ngx_parse_url(cf->pool, url) != NGX_OK || url->no_port) {
        return ngx_http_apf_conf_error(cf, "%s in fleet address \"%V\"",
            url->err ? url->err : "no port", &address);
    }

    return NGX_CONF_OK;
}


char *
ngx_http_apf_fleet(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_http_apf_zone_t *zone = ngx_http_apf_open_zone(conf);
    uint32_t given;

    if (!ngx_http_apf_link_is_built) {
        return "needs hiredis, and this module was built without it: "
               "install libhiredis-dev and build it again";
    }

    if (zone->fleet != NULL) {
        return "is duplicate";
    }

    ngx_http_apf_fleet_t *fleet = ngx_pcalloc(cf->pool, sizeof(*fleet));
    if (fleet == NULL) {
        return NGX_CONF_ERROR;
    }

    ngx_http_apf_link_t *link = &fleet->link;

    link->key = zone->name;
    ngx_str_set(&link->password, "");

    if (ngx_http_apf_fleet_read_address(cf, &link->server.url) != NGX_CONF_OK
        || ngx_http_apf_read_parameters(cf, ngx_http_apf_fleet_parameters,
               fleet, &given)
               != NGX_CONF_OK)
    {
        return NGX_CONF_ERROR;
    }

    if (fleet->replicas == 0) {
        return "needs \"replicas=\"";
    }

    fleet->origin = ngx_http_apf_origin(cf);
    fleet->name_hash = apf_hash(ngx_http_apf_from_ngx(link->key),
        apf_hash(ngx_http_apf_from_ngx(link->server.url.url), 0));
    zone->fleet = fleet;

    return NGX_CONF_OK;
}


char *
ngx_http_apf_fleet_finish(ngx_conf_t *cf, ngx_http_apf_zone_t *zone)
{
    ngx_http_apf_fleet_t *fleet = zone->fleet;
    apf_report_t report = { 0 };

    if (fleet == NULL) {
        return NGX_CONF_OK;
    }

    ngx_http_apf_server_t *server = &fleet->link.server;
    apf_str_t address = ngx_http_apf_from_ngx(server->url.url);

    if (fleet->replicas > zone->policy.seats) {
        apf_fail(&report, fleet->origin,
            "replicas \"%u\" exceeds the %u seats of zone \"%.*s\"",
            fleet->replicas, zone->policy.seats,
            APF_STR_ARG(ngx_http_apf_from_ngx(zone->name)));

    } else if (!ngx_http_apf_server_load(cf, server)) {
        apf_fail(&report, fleet->origin,
            "host not found in fleet address \"%.*s\"", APF_STR_ARG(address));

    } else if (server->count == 0) {
        apf_warn(&report, fleet->origin,
            "host not found in fleet address \"%.*s\", so \"resolver\" will be "
            "asked",
            APF_STR_ARG(address));
    }

    return ngx_http_apf_report(cf, &report);
}
