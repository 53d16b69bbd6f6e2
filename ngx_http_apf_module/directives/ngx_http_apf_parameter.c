#include "directives/ngx_http_apf_parameter.h"


static char *
ngx_http_apf_read_parameter(ngx_conf_t *cf, ngx_str_t argument,
    const ngx_http_apf_parameter_t *table, void *target, uint32_t *given)
{
    u_char *last = argument.data + argument.len;
    u_char *equals = ngx_strlchr(argument.data, last, '=');

    ngx_str_t name = { (equals ? equals : last) - argument.data,
        argument.data };

    const ngx_http_apf_parameter_t *parameter = table;

    while (!ngx_http_apf_is(name, (char *) parameter->name.data)) {
        if ((++parameter)->name.len == 0) {
            return ngx_http_apf_conf_error(cf, "unknown parameter \"%V\"",
                &argument);
        }
    }

    uint32_t bit = UINT32_C(1) << (parameter - table);

    if ((*given & bit) && !parameter->repeats) {
        return ngx_http_apf_conf_error(cf, "duplicate parameter \"%V\"",
            &argument);
    }

    *given |= bit;

    if (parameter->set == NULL) {
        return equals == NULL ? NGX_CONF_OK
                              : ngx_http_apf_conf_error(cf,
                                  "parameter \"%V\" takes no value", &argument);
    }

    if (equals == NULL) {
        return ngx_http_apf_conf_error(cf,
            "parameter \"%V\" needs \"=\" and a value, with no space between",
            &name);
    }

    return parameter->set(cf, parameter,
        (ngx_str_t) { last - equals - 1, equals + 1 },
        (char *) target + parameter->offset);
}


char *
ngx_http_apf_read_parameters(ngx_conf_t *cf,
    const ngx_http_apf_parameter_t *table, void *target, uint32_t *given)
{
    ngx_str_t *arguments = cf->args->elts;

    *given = 0;

    for (ngx_uint_t i = 2; i < cf->args->nelts; i++) {
        if (ngx_http_apf_read_parameter(cf, arguments[i], table, target, given)
            != NGX_CONF_OK)
        {
            return NGX_CONF_ERROR;
        }
    }

    return NGX_CONF_OK;
}


static char *
ngx_http_apf_set_digits(ngx_conf_t *cf,
    const ngx_http_apf_parameter_t *parameter, ngx_str_t value, size_t digits,
    uint32_t *field)
{
    ngx_int_t number = ngx_atoi(value.data, digits);

    if (number == NGX_ERROR || (ngx_uint_t) number < parameter->min
        || (ngx_uint_t) number > parameter->max)
    {
        return ngx_http_apf_conf_error(cf,
            "invalid %V \"%V\": it must be a whole number from %uD to %uD",
            &parameter->name, &value, parameter->min, parameter->max);
    }

    *field = (uint32_t) number;

    return NGX_CONF_OK;
}


char *
ngx_http_apf_set_number(ngx_conf_t *cf,
    const ngx_http_apf_parameter_t *parameter, ngx_str_t value, void *field)
{
    return ngx_http_apf_set_digits(cf, parameter, value, value.len, field);
}


char *
ngx_http_apf_set_percent(ngx_conf_t *cf,
    const ngx_http_apf_parameter_t *parameter, ngx_str_t value, void *field)
{
    bool has_sign = value.len != 0 && value.data[value.len - 1] == '%';

    return ngx_http_apf_set_digits(cf, parameter, value, value.len - has_sign,
        field);
}


char *
ngx_http_apf_set_time_ms(ngx_conf_t *cf,
    const ngx_http_apf_parameter_t *parameter, ngx_str_t value, void *field)
{
    ngx_int_t time_ms = ngx_parse_time(&value, 0);

    if (time_ms <= 0) {
        return ngx_http_apf_conf_error(cf,
            "invalid %V \"%V\": it must be a time above zero, "
            "such as \"500ms\" or \"15s\"",
            &parameter->name, &value);
    }

    *(uint64_t *) field = time_ms;

    return NGX_CONF_OK;
}


char *
ngx_http_apf_set_text(ngx_conf_t *cf, const ngx_http_apf_parameter_t *parameter,
    ngx_str_t value, void *field)
{
    if (value.len == 0) {
        return ngx_http_apf_conf_error(cf, "parameter \"%V\" is empty",
            &parameter->name);
    }

    *(ngx_str_t *) field = value;

    return NGX_CONF_OK;
}


char *
ngx_http_apf_read_name(ngx_conf_t *cf, ngx_str_t *name)
{
    ngx_str_t *arguments = cf->args->elts;

    *name = arguments[1];

    if (ngx_strchr(name->data, '=') != NULL) {
        return ngx_http_apf_conf_error(cf, "\"%V\" needs a name before \"%V\"",
            &arguments[0], name);
    }

    return NGX_CONF_OK;
}


apf_origin_t
ngx_http_apf_origin(ngx_conf_t *cf)
{
    return (apf_origin_t) {
        .file = ngx_http_apf_from_ngx(cf->conf_file->file.name),
        .line = (uint32_t) cf->conf_file->line,
    };
}


char *
ngx_http_apf_report(ngx_conf_t *cf, apf_report_t *report)
{
    for (size_t i = 0; i < report->warnings.count; i++) {
        ngx_log_error(NGX_LOG_WARN, cf->log, 0, "%*s",
            NGX_HTTP_APF_STR_ARG(report->warnings.items[i]));
    }

    apf_arena_free(&report->arena);

    if (report->error[0] == '\0') {
        return NGX_CONF_OK;
    }

    ngx_log_error(NGX_LOG_EMERG, cf->log, 0, "%s", report->error);

    return NGX_CONF_ERROR;
}
