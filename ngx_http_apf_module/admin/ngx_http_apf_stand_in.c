/*
 * Values that stand in for variables. nginx's own would describe the operator's
 * request, not the one that is asked about.
 */

#include "admin/ngx_http_apf_question.h"

#include "base/apf_text.h"


/* Takes text and the variable after it off the front. Returns its name. */
static apf_str_t
ngx_http_apf_cut_variable(apf_str_t *source, apf_str_t *text)
{
    *text = apf_str_cut(source, '$');

    if (apf_str_starts_with(*source, APF_STR("{"))) {
        return apf_str_skip(apf_str_cut(source, '}'), 1);
    }

    apf_str_t name = apf_str_head(*source, 0);

    while (source->len != 0
           && (isalnum((u_char) source->data[0]) || source->data[0] == '_'))
    {
        *source = apf_str_skip(*source, 1);
        name.len++;
    }

    return name;
}


static int ngx_libc_cdecl
ngx_http_apf_compare_variables(const void *one, const void *two)
{
    apf_str_t a = ((const ngx_http_apf_variable_t *) one)->name;
    apf_str_t b = ((const ngx_http_apf_variable_t *) two)->name;

    ngx_int_t order = ngx_strncasecmp((u_char *) a.data, (u_char *) b.data,
        ngx_min(a.len, b.len));

    return order != 0 ? (int) order : (a.len > b.len) - (a.len < b.len);
}


static bool
ngx_http_apf_add_variables_of(ngx_array_t *variables, apf_str_t source)
{
    while (source.len != 0) {
        apf_str_t text;
        apf_str_t name = ngx_http_apf_cut_variable(&source, &text);

        if (name.len != 0) {
            ngx_http_apf_variable_t *variable = ngx_array_push(variables);
            if (variable == NULL) {
                return false;
            }

            *variable = (ngx_http_apf_variable_t) { .name = name };
        }
    }

    return true;
}


ngx_array_t *
ngx_http_apf_policy_variables(ngx_pool_t *pool, const apf_policy_t *policy)
{
    ngx_array_t *variables =
        ngx_array_create(pool, 4, sizeof(ngx_http_apf_variable_t));
    bool ok = variables != NULL;

    for (size_t i = 0; ok && i < policy->schema_count; i++) {
        const apf_schema_t *schema = policy->schemas[i];
        const apf_match_t *match = schema->match;

        ok =
            ngx_http_apf_add_variables_of(variables, schema->flow_value.source);

        for (size_t c = 0; ok && match && c < match->condition_count; c++) {
            ok = ngx_http_apf_add_variables_of(variables,
                match->conditions[c].source);
        }
    }

    if (!ok) {
        return NULL;
    }

    ngx_http_apf_variable_t *items = variables->elts;
    ngx_uint_t count = 0;

    ngx_qsort(items, variables->nelts, sizeof(*items),
        ngx_http_apf_compare_variables);

    for (ngx_uint_t i = 0; i < variables->nelts; i++) {
        if (count == 0
            || ngx_http_apf_compare_variables(&items[count - 1], &items[i])) {
            items[count++] = items[i];
        }
    }

    variables->nelts = count;

    return variables;
}


ngx_http_apf_variable_t *
ngx_http_apf_variable_find(ngx_array_t *variables, apf_str_t name)
{
    return bsearch(&(ngx_http_apf_variable_t) { .name = name }, variables->elts,
        variables->nelts, variables->size, ngx_http_apf_compare_variables);
}


apf_str_t
ngx_http_apf_substitute(apf_request_t *request, const apf_value_t *value)
{
    ngx_http_apf_question_t *question = (void *) request;
    apf_writer_t draft = { 0 };

    for (apf_str_t source = value->source; source.len != 0; /* void */) {
        apf_str_t text;
        apf_str_t name = ngx_http_apf_cut_variable(&source, &text);

        ngx_http_apf_variable_t *variable =
            ngx_http_apf_variable_find(question->variables, name);

        apf_write(&draft, text);
        apf_write(&draft, variable ? variable->value : APF_STR(""));
    }

    char *copy = draft.len ? request->allocate(request, draft.len) : NULL;
    apf_str_t result = APF_STR("");

    if (copy != NULL) {
        ngx_memcpy(copy, draft.data, draft.len);
        result = (apf_str_t) { draft.len, copy };
    }

    question->failed |= draft.failed;
    apf_writer_free(&draft);

    return result;
}
