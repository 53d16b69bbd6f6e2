#include "support/classify_zone.h"

#include "classify/apf_identity.h"
#include "classify/apf_query.h"
#include "policy/apf_match.h"


zone_t zone;


/* The value, if the word is this parameter. */
static const char *
parameter(const char *word, const char *name)
{
    size_t len = strlen(name);

    return strncmp(word, name, len) == 0 && word[len] == '=' ? word + len + 1
                                                             : NULL;
}


static uint32_t
number(const char *word)
{
    return (uint32_t) strtoul(strchr(word, '=') + 1, NULL, 10);
}


static bool
add_level(apf_str_t name, char *words, apf_origin_t origin)
{
    apf_level_t *level = apf_policy_add_level(&zone.policy, name,
        APF_SOURCE_DIRECTIVE, origin, &zone.report);

    for (char *word; level != NULL && (word = strsep(&words, " ")) != NULL;) {
        if (parameter(word, "shares")) {
            level->seats.shares = number(word);

        } else if (parameter(word, "queues")) {
            level->queuing.queues = number(word);
            level->queuing.hand_size = 1;

        } else if (strcmp(word, "reject") == 0) {
            level->queuing.kind = APF_LEVEL_REJECT;

        } else {
            assert_string_equal(word, "exempt");
            level->queuing.kind = APF_LEVEL_EXEMPT;
        }
    }

    return level != NULL;
}


static bool
set_parameter(apf_schema_t *schema, const char *word)
{
    apf_match_t *match = schema->match;

    for (apf_field_t field = 0; field < APF_FIELD_COUNT; field++) {
        const char *value = parameter(word, apf_field_names[field].data);

        if (value != NULL) {
            return apf_match_add(&zone.policy, schema, field, apf_str(value),
                schema->object.origin, &zone.report);
        }
    }

    if (parameter(word, "level")) {
        schema->level_name = apf_str(parameter(word, "level"));

    } else if (parameter(word, "precedence")) {
        schema->precedence = number(word);

    } else if (parameter(word, "if")) {
        match->conditions = apf_arena_grow(&zone.memory, match->conditions,
            match->condition_count, sizeof(apf_value_t));
        match->conditions[match->condition_count++].source =
            apf_str(parameter(word, "if"));

    } else {
        assert_string_equal(word, "flow=none");
        schema->flow = APF_FLOW_NONE;
    }

    return true;
}


static bool
add_schema(apf_str_t name, char *words, apf_origin_t origin)
{
    apf_schema_t *schema = apf_policy_add_schema(&zone.policy, name,
        APF_SOURCE_DIRECTIVE, origin, &zone.report);
    bool ok = schema != NULL;

    if (ok) {
        schema->level_name = APF_STR("catch-all");
    }

    while (ok && words != NULL) {
        ok = set_parameter(schema, strsep(&words, " "));
    }

    return ok;
}


static bool
add_directives(const char *directives)
{
    char *lines = (char *) zone_text(apf_str(directives));
    apf_origin_t origin = { APF_STR("test.conf"), 0 };
    bool ok = true;

    while (ok && lines != NULL && *lines != '\0') {
        char *words = strsep(&lines, "\n");
        bool is_level = strcmp(strsep(&words, " "), "level") == 0;
        apf_str_t name = apf_str(strsep(&words, " "));

        origin.line++;
        ok = (is_level ? add_level : add_schema)(name, words, origin);
    }

    return ok;
}


const char *
zone_try(const char *directives, const char *manifests)
{
    apf_manifest_t manifest = { APF_STR("test.yaml"), apf_str(manifests),
        false };

    zone_free(NULL);

    if ((manifest.content.len == 0
            || apf_manifest_load(&zone.policy, &manifest, &zone.report))
        && add_directives(directives)
        && apf_policy_finish(&zone.policy, 100, (apf_origin_t) { 0 },
            &zone.report))
    {
        zone.classifier = apf_classifier_create(&zone.policy, &zone.report);
    }

    assert_true((zone.classifier == NULL) == (zone.report.error[0] != '\0'));

    return zone.report.error;
}


void
zone_load_file(const char *manifests_path)
{
    apf_str_t content = manifest_file(manifests_path);

    zone_load("", content.data);
    free((void *) content.data);
}


int
zone_free(void **state)
{
    apf_classifier_free(zone.classifier);
    apf_policy_free(&zone.policy);
    apf_arena_free(&zone.report.arena);
    apf_arena_free(&zone.memory);

    zone = (zone_t) { 0 };

    return 0;
}


static void *
allocate(apf_request_t *request, size_t bytes)
{
    return apf_arena_alloc(&zone.memory, 1, bytes);
}


static apf_str_t
evaluate(apf_request_t *request, const apf_value_t *value)
{
    apf_str_t name = apf_str(value->source.data + 1);
    apf_str_t text;

    apf_request_parameters(request, &name, 1, &text);

    return text;
}


apf_request_t *
zone_request(call_t call)
{
    apf_str_t target = apf_str(call.target ? call.target : "/");
    apf_str_t list = apf_str(call.groups ? call.groups : "");
    apf_request_t *request = allocate(NULL, sizeof(apf_request_t));
    apf_strings_t *groups = &request->identity.groups;

    if (!apf_target_parse(&request->target, target,
            allocate(NULL, target.len + 1))) {
        return NULL;
    }

    groups->items =
        allocate(NULL, apf_groups_split(list, NULL) * sizeof(apf_str_t));
    groups->count = apf_groups_split(list, groups->items);

    request->identity.user = apf_str(call.user ? call.user : "");
    request->host = apf_str(call.host ? call.host : "");
    request->method = apf_str(call.method ? call.method : "GET");
    request->bare = apf_str_equal(target, request->target.path);
    request->allocate = allocate;
    request->evaluate = evaluate;

    return request;
}


const char *
zone_text(apf_str_t text)
{
    return apf_arena_copy(&zone.memory, text).data;
}


const char *
zone_repeat(const char *before, const char *part, size_t count,
    const char *after)
{
    char *text = allocate(NULL,
        strlen(before) + count * strlen(part) + strlen(after) + 1);
    char *end = stpcpy(text, before);

    for (size_t i = 0; i < count; i++) {
        end = stpcpy(end, part);
    }

    (void) stpcpy(end, after);

    return text;
}


const char *
zone_schema(call_t call)
{
    apf_request_t *request = zone_request(call);

    assert_non_null(request);

    return apf_classify(zone.classifier, request)->object.name.data;
}
