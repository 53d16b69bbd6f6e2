/*
 * Compiling a value, and checking its variables once all are declared.
 */

#include "directives/ngx_http_apf_value.h"

#include "directives/ngx_http_apf_parameter.h"


/* The length of the "$name" or "${name}" at the front, or 0. */
static size_t
ngx_http_apf_variable_len(ngx_str_t source)
{
    if (source.len < 2 || source.data[0] != '$') {
        return 0;
    }

    bool braced = source.data[1] == '{';
    size_t len = 1 + braced;

    while (len < source.len
           && (isalnum(source.data[len]) || source.data[len] == '_'))
    {
        len++;
    }

    if (braced) {
        return len < source.len && source.data[len] == '}' ? len + 1 : 0;
    }

    return len > 1 ? len : 0;
}


bool
ngx_http_apf_is_only_variables(ngx_str_t source)
{
    size_t len;

    while ((len = ngx_http_apf_variable_len(source)) != 0 && len < source.len) {
        source = (ngx_str_t) { source.len - len, source.data + len };
    }

    return len != 0;
}


ngx_http_apf_value_t *
ngx_http_apf_value_compile(ngx_conf_t *cf, ngx_str_t source)
{
    ngx_http_apf_main_conf_t *amcf =
        ngx_http_conf_get_module_main_conf(cf, ngx_http_apf_module);

    ngx_http_apf_value_t **slot = ngx_array_push(&amcf->values);
    ngx_http_apf_value_t *value =
        ngx_pcalloc(cf->pool, sizeof(ngx_http_apf_value_t));

    if (slot == NULL || value == NULL) {
        return NULL;
    }

    *slot = value;
    value->origin = ngx_http_apf_origin(cf);

    /* Most values are one variable, which needs no script and no copy. */
    if (source.len > 1 && isalpha(source.data[1])
        && ngx_http_apf_variable_len(source) == source.len)
    {
        ngx_str_t name = { source.len - 1, source.data + 1 };

        value->index = ngx_http_get_variable_index(cf, &name);

        return value->index != NGX_ERROR ? value : NULL;
    }

    ngx_http_compile_complex_value_t ccv = {
        .cf = cf,
        .value = &source,
        .complex_value = &value->complex,
    };

    value->index = NGX_ERROR;

    return ngx_http_compile_complex_value(&ccv) == NGX_OK ? value : NULL;
}


/* By "map", "set" or a module, as opposed to by a prefix such as "http_". */
static bool
ngx_http_apf_variable_is_declared(const ngx_http_core_main_conf_t *cmcf,
    apf_str_t name)
{
    ngx_hash_key_t *keys = cmcf->variables_keys->keys.elts;

    for (ngx_uint_t i = 0; i < cmcf->variables_keys->keys.nelts; i++) {
        if (apf_str_equal(name, ngx_http_apf_from_ngx(keys[i].key))) {
            return true;
        }
    }

    return false;
}


static bool
ngx_http_apf_variable_exists(const ngx_http_core_main_conf_t *cmcf,
    apf_str_t name)
{
    ngx_http_variable_t *prefixes = cmcf->prefix_variables.elts;

    for (ngx_uint_t i = 0; i < cmcf->prefix_variables.nelts; i++) {
        if (apf_str_starts_with(name, ngx_http_apf_from_ngx(prefixes[i].name)))
        {
            return true;
        }
    }

    return ngx_http_apf_variable_is_declared(cmcf, name);
}


/* Empty unless the variable stands for a header of the request. */
static ngx_str_t
ngx_http_apf_header_name(ngx_conf_t *cf, const ngx_http_core_main_conf_t *cmcf,
    apf_str_t variable)
{
    apf_str_t prefix = APF_STR("http_");
    ngx_str_t name = ngx_null_string;

    if (apf_str_starts_with(variable, prefix)
        && variable.data[variable.len - 1] != '_'
        && !ngx_http_apf_variable_is_declared(cmcf, variable))
    {
        name.data = ngx_pnalloc(cf->pool, variable.len);
    }

    for (size_t i = prefix.len; name.data != NULL && i < variable.len; i++) {
        name.data[name.len++] =
            variable.data[i] == '_' ? '-' : variable.data[i];
    }

    return name;
}


void
ngx_http_apf_values_check(ngx_conf_t *cf)
{
    ngx_http_core_main_conf_t *cmcf =
        ngx_http_conf_get_module_main_conf(cf, ngx_http_core_module);
    ngx_http_apf_main_conf_t *amcf =
        ngx_http_conf_get_module_main_conf(cf, ngx_http_apf_module);

    ngx_http_variable_t *variables = cmcf->variables.elts;
    ngx_http_apf_value_t **values = amcf->values.elts;

    for (ngx_uint_t i = 0; i < amcf->values.nelts; i++) {
        ngx_uint_t lone[] = { values[i]->index, (ngx_uint_t) NGX_ERROR };
        ngx_uint_t *flushes = values[i]->complex.flushes;

        for (ngx_uint_t *index = flushes ? flushes : lone;
             *index != (ngx_uint_t) NGX_ERROR; index++)
        {
            apf_str_t name = ngx_http_apf_from_ngx(variables[*index].name);

            if (!ngx_http_apf_variable_exists(cmcf, name)) {
                apf_report_t report = { 0 };

                apf_fail(&report, values[i]->origin,
                    "unknown \"%.*s\" variable", APF_STR_ARG(name));
                (void) ngx_http_apf_report(cf, &report);

                return;
            }

            if (flushes == NULL) {
                ngx_str_t header = ngx_http_apf_header_name(cf, cmcf, name);

                values[i]->header = header;
                values[i]->header_hash = ngx_hash_key(header.data, header.len);
            }
        }
    }
}
