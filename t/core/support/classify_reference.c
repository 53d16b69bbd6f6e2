#include "support/classify_reference.h"

#include <regex.h>


#define MOST_GROUPS 16


typedef struct {
    apf_request_t *request;
    const char *values[APF_FIELD_COUNT]; /* but for the groups */
    const char *groups[MOST_GROUPS];
    size_t group_count;
    bool is_resource;
} reading_t;


static bool
is(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}


static bool
starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}


static const char *
join(const char *a, const char *b, const char *c)
{
    return zone_repeat(a, b, 1, c);
}


static bool
is_in_group(const reading_t *reading, const char *name)
{
    bool found = false;

    for (size_t i = 0; i < reading->group_count; i++) {
        found |= is(reading->groups[i], name);
    }

    return found;
}


static void
read_identity(reading_t *reading, apf_identity_t identity)
{
    const char *user = zone_text(identity.user);

    assert_true(identity.groups.count < MOST_GROUPS);

    for (size_t i = 0; i < identity.groups.count; i++) {
        reading->groups[reading->group_count++] =
            zone_text(identity.groups.items[i]);
    }

    if (is(user, "")) {
        user = "system:anonymous";
        reading->groups[reading->group_count++] = "system:unauthenticated";
    }

    if (!is(user, "system:anonymous")
        && !is_in_group(reading, "system:unauthenticated"))
    {
        reading->groups[reading->group_count++] = "system:authenticated";
    }

    reading->values[APF_FIELD_USER] = user;
}


static bool
pattern_matches(apf_pattern_t pattern, const char *value)
{
    if (pattern.kind == APF_PATTERN_EXACT) {
        return is(value, pattern.text.data);
    }

    if (pattern.kind == APF_PATTERN_PREFIX) {
        return starts(value, pattern.text.data);
    }

    regex_t regex;
    int flags = pattern.kind == APF_PATTERN_REGEX ? 0 : REG_ICASE;

    assert_int_equal(regcomp(&regex, join("^(", pattern.text.data, ")$"),
                         REG_EXTENDED | flags),
        0);

    bool matches = regexec(&regex, value, 0, NULL, 0) == 0;

    regfree(&regex);

    return matches;
}


static bool
alternative_matches(const reading_t *reading, const apf_match_t *match,
    apf_field_t field, apf_pattern_t pattern)
{
    const char *value = reading->values[field];
    bool matches = false;

    if (field == APF_FIELD_GROUP) {
        for (size_t i = 0; i < reading->group_count; i++) {
            matches |= pattern_matches(pattern, reading->groups[i]);
        }

        return matches;
    }

    if ((field >= APF_FIELD_API_GROUP && !reading->is_resource)
        || (field == APF_FIELD_NAMESPACE && pattern.kind == APF_PATTERN_PREFIX
            && is(value, "")))
    {
        return false;
    }

    return pattern_matches(pattern, value)
           || (field == APF_FIELD_METHOD && !match->bare_only
               && is(pattern.text.data, "GET") && is(value, "HEAD"));
}


static bool
directive_matches(const reading_t *reading, const apf_match_t *match)
{
    for (apf_field_t field = 0; field < APF_FIELD_COUNT; field++) {
        apf_patterns_t patterns = match->fields[field];
        bool matches = patterns.count == 0;

        for (size_t i = 0; i < patterns.count; i++) {
            matches |=
                alternative_matches(reading, match, field, patterns.items[i]);
        }

        if (!matches) {
            return false;
        }
    }

    apf_request_t *request = reading->request;
    bool holds = match->condition_count == 0;

    for (size_t i = 0; i < match->condition_count; i++) {
        const char *value =
            zone_text(request->evaluate(request, &match->conditions[i]));

        holds |= !is(value, "") && !is(value, "0");
    }

    return holds && (request->bare || !match->bare_only);
}


static bool
subject_matches(const reading_t *reading, const apf_subject_t *subject)
{
    const char *user = reading->values[APF_FIELD_USER];
    const char *name = subject->name.data;

    if (subject->kind == APF_SUBJECT_USER) {
        return is(name, "*") || is(name, user);
    }

    if (subject->kind == APF_SUBJECT_GROUP) {
        return is(name, "*") || is_in_group(reading, name);
    }

    const char *prefix =
        join("system:serviceaccount:", subject->namespace_name.data, ":");

    return starts(user, prefix)
           && (is(name, "*") || is(user + strlen(prefix), name));
}


static bool
lists(apf_strings_t names, const char *value)
{
    bool found = false;

    for (size_t i = 0; i < names.count; i++) {
        found |= is(names.items[i].data, "*") || is(names.items[i].data, value);
    }

    return found;
}


static bool
resource_matches(const reading_t *reading, const apf_resource_rule_t *rule)
{
    const char *scope = reading->values[APF_FIELD_NAMESPACE];

    return reading->is_resource
           && lists(rule->verbs, reading->values[APF_FIELD_VERB])
           && lists(rule->api_groups, reading->values[APF_FIELD_API_GROUP])
           && lists(rule->resources, reading->values[APF_FIELD_RESOURCE])
           && ((!rule->cluster_scope && rule->namespaces.count == 0)
               || (is(scope, "") ? rule->cluster_scope
                                 : lists(rule->namespaces, scope)));
}


static bool
url_matches(const reading_t *reading, const apf_non_resource_rule_t *rule)
{
    const char *path = reading->values[APF_FIELD_PATH];
    bool found = lists(rule->urls, path);

    for (size_t i = 0; i < rule->urls.count; i++) {
        apf_str_t folder = rule->urls.items[i];

        while (folder.len != 0 && strchr("/*", folder.data[folder.len - 1])) {
            folder.len--;
        }

        found |= starts(path, join(zone_text(folder), "/", ""));
    }

    return found && !reading->is_resource
           && lists(rule->verbs, reading->values[APF_FIELD_VERB]);
}


static bool
rule_matches(const reading_t *reading, const apf_rule_t *rule)
{
    bool who = false;
    bool what = false;

    for (size_t i = 0; i < rule->subject_count; i++) {
        who |= subject_matches(reading, &rule->subjects[i]);
    }

    for (size_t i = 0; i < rule->resource_rule_count; i++) {
        what |= resource_matches(reading, &rule->resource_rules[i]);
    }

    for (size_t i = 0; i < rule->non_resource_rule_count; i++) {
        what |= url_matches(reading, &rule->non_resource_rules[i]);
    }

    return who && what;
}


static bool
schema_matches(const reading_t *reading, const apf_schema_t *schema)
{
    if (schema->level == NULL
        || (schema->level->queuing.kind == APF_LEVEL_EXEMPT
            && apf_target_has_dot_segments(&reading->request->target)))
    {
        return false;
    }

    bool matches = schema->match && directive_matches(reading, schema->match);

    for (size_t i = 0; i < schema->rule_count; i++) {
        matches |= rule_matches(reading, &schema->rules[i]);
    }

    return matches;
}


const apf_schema_t *
reference_classify(apf_request_t *request)
{
    /* A copy, so that the classifier still has to read the path itself. */
    apf_request_t copy = *request;
    const apf_kube_request_t *kube = apf_request_kube(&copy);

    reading_t reading = {
        .request = request,
        .is_resource = kube->is_resource,
        .values = {
            [APF_FIELD_HOST] = zone_text(request->host),
            [APF_FIELD_METHOD] = zone_text(request->method),
            [APF_FIELD_PATH] = zone_text(request->target.path),
            [APF_FIELD_VERB] = zone_text(kube->verb),
            [APF_FIELD_API_GROUP] = zone_text(kube->api_group),
            [APF_FIELD_RESOURCE] = join(zone_text(kube->resource),
                kube->subresource.len ? "/" : "", zone_text(kube->subresource)),
            [APF_FIELD_NAMESPACE] = zone_text(kube->namespace_name),
        },
    };

    read_identity(&reading, request->identity);

    for (size_t i = 0; i < zone.policy.schema_count; i++) {
        if (schema_matches(&reading, zone.policy.schemas[i])) {
            return zone.policy.schemas[i];
        }
    }

    return zone.policy.catch_all_schema;
}
