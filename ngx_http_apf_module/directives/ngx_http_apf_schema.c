/*
 * "apf_flowschema".
 */

#include "directives/ngx_http_apf_directives.h"
#include "directives/ngx_http_apf_parameter.h"
#include "directives/ngx_http_apf_value.h"

#include "base/apf_text.h"
#include "classify/apf_identity.h"
#include "policy/apf_match.h"


typedef struct {
    apf_policy_t *policy;
    apf_schema_t *schema;
    ngx_str_t level_name;
    uint32_t precedence;
} ngx_http_apf_schema_draft_t;


static ngx_http_apf_setter_t ngx_http_apf_set_flow;
static ngx_http_apf_setter_t ngx_http_apf_add_patterns;
static ngx_http_apf_setter_t ngx_http_apf_add_conditions;


#define NGX_HTTP_APF_MATCH(name)                                               \
    {                                                                          \
        ngx_string(name), ngx_http_apf_add_patterns, .repeats = true           \
    }

#define NGX_HTTP_APF_DRAFT(member)                                             \
    .offset = offsetof(ngx_http_apf_schema_draft_t, member)

/* A matching parameter's place in the table is its field. */
static const ngx_http_apf_parameter_t ngx_http_apf_schema_parameters[] = {
    [APF_FIELD_USER] = NGX_HTTP_APF_MATCH("user"),
    [APF_FIELD_GROUP] = NGX_HTTP_APF_MATCH("group"),
    [APF_FIELD_HOST] = NGX_HTTP_APF_MATCH("host"),
    [APF_FIELD_METHOD] = NGX_HTTP_APF_MATCH("method"),
    [APF_FIELD_PATH] = NGX_HTTP_APF_MATCH("path"),
    [APF_FIELD_VERB] = NGX_HTTP_APF_MATCH("verb"),
    [APF_FIELD_API_GROUP] = NGX_HTTP_APF_MATCH("api_group"),
    [APF_FIELD_RESOURCE] = NGX_HTTP_APF_MATCH("resource"),
    [APF_FIELD_NAMESPACE] = NGX_HTTP_APF_MATCH("namespace"),

    { ngx_string("if"), ngx_http_apf_add_conditions, .repeats = true },
    { ngx_string("flow"), .set = ngx_http_apf_set_flow },
    { ngx_string("level"), ngx_http_apf_set_text,
        NGX_HTTP_APF_DRAFT(level_name) },
    { ngx_string("precedence"), ngx_http_apf_set_number,
        NGX_HTTP_APF_DRAFT(precedence), .min = 1, .max = APF_MAX_PRECEDENCE },
    { .name = ngx_null_string },
};


static const char *const ngx_http_apf_flow_names[] = {
    [APF_FLOW_CLIENT] = "client",
    [APF_FLOW_USER] = "user",
    [APF_FLOW_NAMESPACE] = "namespace",
    [APF_FLOW_NONE] = "none",
};


static char *
ngx_http_apf_compile(ngx_conf_t *cf, ngx_str_t source, apf_value_t *value)
{
    value->source = ngx_http_apf_from_ngx(source);
    value->compiled = ngx_http_apf_value_compile(cf, source);

    return value->compiled != NULL ? NGX_CONF_OK : NGX_CONF_ERROR;
}


static char *
ngx_http_apf_set_flow(ngx_conf_t *cf, const ngx_http_apf_parameter_t *parameter,
    ngx_str_t value, void *field)
{
    apf_schema_t *schema = ((ngx_http_apf_schema_draft_t *) field)->schema;

    if (ngx_http_apf_has_variables(value)) {
        schema->flow = APF_FLOW_VALUE;
        return ngx_http_apf_compile(cf, value, &schema->flow_value);
    }

    for (size_t kind = 0; kind < APF_COUNT(ngx_http_apf_flow_names); kind++) {
        if (ngx_http_apf_is(value, ngx_http_apf_flow_names[kind])) {
            schema->flow = kind;
            return NGX_CONF_OK;
        }
    }

    return ngx_http_apf_conf_error(cf,
        "invalid flow \"%V\": it must be \"client\", \"user\", \"namespace\", "
        "\"none\" or a value with variables",
        &value);
}


static char *
ngx_http_apf_add_patterns(ngx_conf_t *cf,
    const ngx_http_apf_parameter_t *parameter, ngx_str_t value, void *field)
{
    ngx_http_apf_schema_draft_t *draft = field;
    apf_report_t report = { 0 };

    (void) apf_match_add(draft->policy, draft->schema,
        (apf_field_t) (parameter - ngx_http_apf_schema_parameters),
        ngx_http_apf_from_ngx(value), ngx_http_apf_origin(cf), &report);

    return ngx_http_apf_report(cf, &report);
}


static char *
ngx_http_apf_add_condition(ngx_conf_t *cf, ngx_http_apf_schema_draft_t *draft,
    ngx_str_t source)
{
    apf_match_t *match = draft->schema->match;

    /* Any other text would make it true for every request. */
    if (!ngx_http_apf_is_only_variables(source)) {
        return ngx_http_apf_conf_error(cf,
            "invalid if \"%V\": it must be a variable, and \"map\" can compare "
            "or negate one",
            &source);
    }

    match->conditions = apf_arena_grow(&draft->policy->arena, match->conditions,
        match->condition_count, sizeof(apf_value_t));
    if (match->conditions == NULL) {
        return ngx_http_apf_conf_error(cf, "out of memory");
    }

    return ngx_http_apf_compile(cf, source,
        &match->conditions[match->condition_count++]);
}


static char *
ngx_http_apf_add_conditions(ngx_conf_t *cf,
    const ngx_http_apf_parameter_t *parameter, ngx_str_t value, void *field)
{
    size_t count = apf_groups_split(ngx_http_apf_from_ngx(value), NULL);

    if (count == 0) {
        return ngx_http_apf_conf_error(cf, "parameter \"if\" is empty");
    }

    apf_str_t *sources = ngx_palloc(cf->temp_pool, count * sizeof(apf_str_t));
    if (sources == NULL) {
        return NGX_CONF_ERROR;
    }

    (void) apf_groups_split(ngx_http_apf_from_ngx(value), sources);

    for (size_t i = 0; i < count; i++) {
        if (ngx_http_apf_add_condition(cf, field,
                ngx_http_apf_to_ngx(apf_unquote(sources[i])))
            != NGX_CONF_OK)
        {
            return NGX_CONF_ERROR;
        }
    }

    return NGX_CONF_OK;
}


char *
ngx_http_apf_flowschema(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    apf_report_t report = { 0 };
    ngx_str_t name;
    uint32_t given;

    if (ngx_http_apf_read_name(cf, &name) != NGX_CONF_OK) {
        return NGX_CONF_ERROR;
    }

    ngx_http_apf_schema_draft_t draft = {
        .policy = &ngx_http_apf_open_zone(conf)->policy,
        .precedence = APF_DEFAULT_PRECEDENCE,
    };

    draft.schema =
        apf_policy_add_schema(draft.policy, ngx_http_apf_from_ngx(name),
            APF_SOURCE_DIRECTIVE, ngx_http_apf_origin(cf), &report);

    if (ngx_http_apf_report(cf, &report) != NGX_CONF_OK
        || ngx_http_apf_read_parameters(cf, ngx_http_apf_schema_parameters,
               &draft, &given)
               != NGX_CONF_OK)
    {
        return NGX_CONF_ERROR;
    }

    if (draft.level_name.len == 0) {
        return ngx_http_apf_conf_error(cf,
            "flow schema \"%V\" needs \"level=\"", &name);
    }

    draft.schema->level_name = ngx_http_apf_from_ngx(draft.level_name);
    draft.schema->precedence = draft.precedence;

    return NGX_CONF_OK;
}
