/*
 * Requests get the parse, schema and level that kube-apiserver gave them.
 */

#include "support/classify_zone.h"
#include "support/recording.h"


/* Cases on which we differ on purpose. */
static size_t normalised_count;
static size_t probe_count;


static void
check_text(const apf_node_t *line, const char *key, apf_str_t ours)
{
    const char *theirs = recording_text(line, key);

    if (!apf_str_equal(ours, apf_str(theirs))) {
        fail_msg("line %u: %s is \"%.*s\", not \"%s\"", line->line, key,
            APF_STR_ARG(ours), theirs);
    }
}


static void
check_parse(const apf_node_t *line, apf_request_t *request)
{
    const apf_kube_request_t *kube = apf_request_kube(request);

    check_text(line, "verb", kube->verb);
    check_text(line, "api_group", kube->api_group);
    check_text(line, "resource", kube->resource);
    check_text(line, "subresource", kube->subresource);
    check_text(line, "namespace", kube->namespace_name);
    check_text(line, "name", kube->name);

    assert_int_equal(kube->is_resource,
        recording_member(line, "is_resource")->number != 0);
    assert_int_equal(apf_request_is_long_running(request),
        recording_text(line, "level") == NULL);
}


static void
check_schema(const apf_node_t *line, apf_request_t *request)
{
    const apf_schema_t *schema = apf_classify(zone.classifier, request);

    if (schema->match != NULL && schema->match->bare_only) {
        probe_count++;
        request->bare = false;
        schema = apf_classify(zone.classifier, request);
    }

    if (recording_text(line, "level") != NULL) {
        check_text(line, "flowschema", schema->object.name);
        check_text(line, "level", schema->level->object.name);
    }
}


static void
replay_case(const apf_node_t *line)
{
    const apf_node_t *groups = recording_member(line, "groups");
    const char *target = recording_text(line, "target");

    apf_request_t *request = zone_request((call_t) {
        .user = recording_text(line, "user"),
        .method = recording_text(line, "method"),
        .target = target,
    });

    assert_non_null(request);

    apf_strings_t *ours = &request->identity.groups;

    ours->items = request->allocate(request, groups->count * sizeof(apf_str_t));

    while (ours->count < groups->count) {
        ours->items[ours->count] = groups->entries[ours->count].value->text;
        ours->count++;
    }

    /* Kubernetes does not normalise, so replay these with the path it saw. */
    apf_str_t path = { strcspn(target, "?"), target };

    if (request->target.dot_segments || memmem(target, path.len, "//", 2)) {
        normalised_count++;
        request->target.path = path;
        request->target.dot_segments = false;
    }

    check_parse(line, request);

    /* Unlike Kubernetes, the module never exempts such a path. */
    if (apf_target_has_dot_segments(&request->target)
        && strcmp(recording_text(line, "level"), "exempt") == 0)
    {
        assert_int_not_equal(apf_classify(zone.classifier, request)
                                 ->level->queuing.kind,
            APF_LEVEL_EXEMPT);
        return;
    }

    check_schema(line, request);
}


static void
replay(const char *folder, size_t normalised, size_t probes)
{
    char path[64];

    normalised_count = probe_count = 0;

    (void) snprintf(path, sizeof(path), "t/data/classify/%s/policy.yaml",
        folder);
    zone_load_file(path);

    (void) snprintf(path, sizeof(path), "t/data/classify/%s/cases.jsonl",
        folder);
    assert_int_equal(recording_replay(path, replay_case), 600);

    assert_int_equal(normalised_count, normalised);
    assert_int_equal(probe_count, probes);
}


static void
under_the_default_policy(void **state)
{
    replay("defaults", 15, 0);
}


static void
under_policies_that_add_to_it(void **state)
{
    replay("custom-1", 15, 0);
    replay("custom-2", 15, 0);
}


static void
under_a_policy_that_replaces_it(void **state)
{
    replay("custom-3", 15, 8);
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(under_the_default_policy),
        cmocka_unit_test(under_policies_that_add_to_it),
        cmocka_unit_test(under_a_policy_that_replaces_it),
    };

    return cmocka_run_group_tests(tests, NULL, zone_free);
}
