/*
 * Reading parameters by a table, with a setter for each type.
 */

#include "directives/ngx_http_apf_parameter.h"

#include "base/apf_text.h"


static const ngx_http_apf_parameter_t *
ngx_http_apf_find_parameter(const ngx_http_apf_parameter_t *table,
    ngx_str_t argument)
{
    apf_str_t rest = ngx_http_apf_from_ngx(argument);
    apf_str_t name = apf_str_cut(&rest, '=');

    for (; table->name.len != 0; table++) {
        if (apf_str_equal(name, ngx_http_apf_from_ngx(table->name))) {
            return table;
        }
    }

    return NULL;
}


static char *
ngx_http_apf_store(ngx_conf_t *cf, const ngx_http_apf_parameter_t *parameter,
    ngx_str_t value, void *target)
{
    return parameter->set(cf, parameter,
        ngx_http_apf_to_ngx(apf_unquote(ngx_http_apf_from_ngx(value))),
        (char *) target + parameter->offset);
}


static char *
ngx_http_apf_read_parameter(ngx_conf_t *cf,
    const ngx_http_apf_parameter_t *parameter, ngx_str_t argument, void *target)
{
    size_t name_len = parameter->name.len;

    if (parameter->set == NULL) {
        return argument.len == name_len
                   ? NGX_CONF_OK
                   : ngx_http_apf_conf_error(cf,
                       "parameter \"%V\" takes no value", &argument);
    }

    if (argument.len == name_len) {
        return ngx_http_apf_conf_error(cf,
            "parameter \"%V\" needs \"=\" and a value, with no space between",
            &argument);
    }

    return ngx_http_apf_store(cf, parameter,
        (ngx_str_t) { argument.len - name_len - 1,
            argument.data + name_len + 1 },
        target);
}


char *
ngx_http_apf_read_parameters(ngx_conf_t *cf,
    const ngx_http_apf_parameter_t *table, void *target, uint32_t *given)
{
    ngx_str_t *arguments = cf->args->elts;
    const ngx_http_apf_parameter_t *last = NULL;
    char *rv = NGX_CONF_OK;

    *given = 0;

    for (ngx_uint_t i = 2; rv == NGX_CONF_OK && i < cf->args->nelts; i++) {
        const ngx_http_apf_parameter_t *parameter =
            ngx_http_apf_find_parameter(table, arguments[i]);

        /* A list may go on after a comma and a space. */
        if (parameter == NULL && last != NULL && last->repeats
            && apf_str_ends_in(ngx_http_apf_from_ngx(arguments[i - 1]), ',')
            && !apf_str_holds(ngx_http_apf_from_ngx(arguments[i]), '='))
        {
            rv = ngx_http_apf_store(cf, last, arguments[i], target);
            continue;
        }

        if (parameter == NULL) {
            return ngx_http_apf_conf_error(cf, "unknown parameter \"%V\"",
                &arguments[i]);
        }

        uint32_t bit = UINT32_C(1) << (parameter - table);

        if ((*given & bit) && !parameter->repeats) {
            return ngx_http_apf_conf_error(cf, "duplicate parameter \"%V\"",
                &arguments[i]);
        }

        *given |= bit;
        last = parameter;
        rv = ngx_http_apf_read_parameter(cf, parameter, arguments[i], target);
    }

    return rv;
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
