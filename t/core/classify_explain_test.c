/*
 * An explanation says why each earlier schema did not match.
 */

#include "classify/apf_explain.h"
#include "support/classify_zone.h"


#define PODS "/api/v1/namespaces/shop/pods"

#define SCHEMA(level, rules)                                                   \
    MANIFEST_V1 "kind: FlowSchema\nmetadata: {name: s}\n"                      \
                "spec: {priorityLevelConfiguration: {name: " level "}, "       \
                "rules: [" rules "]}\n"


static apf_explanation_t explanation;


/* Why the request missed schema "s". */
static const char *
reason_for(call_t call)
{
    const char *reason = "not missed";

    assert_true(apf_explain(zone.classifier, zone_request(call), &explanation));

    for (size_t i = 0; i < explanation.miss_count; i++) {
        assert_ptr_equal(explanation.misses[i].schema, zone.policy.schemas[i]);

        if (strcmp(explanation.misses[i].schema->object.name.data, "s") == 0) {
            reason = zone_text(explanation.misses[i].reason);
        }
    }

    apf_arena_free(&explanation.arena);

    return reason;
}


#define assert_reason(expected, ...)                                           \
    assert_string_equal(reason_for((call_t) { __VA_ARGS__ }), expected)


static void
only_the_schemas_before_the_match_are_listed(void **state)
{
    zone_load("schema s user=ann\nschema later", "");

    assert_reason("not missed", .user = "ann");
    assert_string_equal(explanation.schema->object.name.data, "s");
    assert_true(explanation.matched);
    assert_int_equal(explanation.miss_count, 2);
}


static void
the_last_resort_is_told_from_a_match(void **state)
{
    zone_load("schema catch-all user=ann", "");

    assert_reason("not missed", .user = "bob");
    assert_string_equal(explanation.schema->object.name.data, "catch-all");
    assert_false(explanation.matched);
    assert_int_equal(explanation.miss_count, 3);
}


static void
a_directive_names_the_parameter_that_failed(void **state)
{
    zone_load("schema s level=exempt group=dev path=/api/*,~/v[12] "
              "resource=pods if=$beta",
        "");

    assert_reason("the caller is in \"ops\" and \"system:authenticated\", "
                  "not in \"dev\"",
        .user = "ann", .groups = "ops");
    assert_reason("path is \"/\", not \"/api/*\" or \"~/v[12]\"", .user = "ann",
        .groups = "dev");
    assert_reason("the path does not name a Kubernetes resource", .user = "ann",
        .groups = "dev", .target = "/v1");
    assert_reason("resource is \"pods/log\", not \"pods\"", .user = "ann",
        .groups = "dev", .target = PODS "/a/log");
    assert_reason("\"if=$beta\" is empty or 0", .user = "ann", .groups = "dev",
        .target = PODS);
    assert_reason("a path with \".\" or \"..\" segments, or \"#\", is never "
                  "exempt",
        .user = "ann", .groups = "dev", .target = PODS "/.?beta=1");
}


static void
a_manifest_names_the_entry_that_came_nearest(void **state)
{
    zone_load("",
        SCHEMA("catch-all",
            "{subjects: [{kind: User, user: {name: ann}}, {kind: "
            "ServiceAccount, serviceAccount: {namespace: a, name: b}}], "
            "resourceRules: [{verbs: [get], apiGroups: [''], resources: "
            "[pods]}, {verbs: [list], apiGroups: [''], resources: [pods], "
            "namespaces: [lab]}]}"));

    assert_reason("rules[0].subjects: user \"bob\" in \"system:authenticated\" "
                  "is not user \"ann\" or service account \"b\" of \"a\"",
        .user = "bob");
    assert_reason("rules[0]: it has no nonResourceRules, which this path needs",
        .user = "ann");
    assert_reason("rules[0].resourceRules[1]: namespace is \"shop\", not "
                  "\"lab\"",
        .user = "ann", .target = PODS);
}


static void
a_schema_that_can_never_match_says_so(void **state)
{
    zone_load("", SCHEMA("gone", ""));
    assert_reason("its priority level \"gone\" does not exist", .user = "ann");

    zone_load("", SCHEMA("catch-all", ""));
    assert_reason("it has no rules", .user = "ann");
}


static void
a_defeated_pattern_is_named_as_the_cause(void **state)
{
    zone_load("schema s level=exempt path=~/(a|a)*[0-9]", "");

    call_t call = { .target = zone_repeat("/", "a", 60, "!") };

    assert_non_null(strstr(reason_for(call), "needed too many steps"));
}


static void
long_values_and_lists_are_cut_between_characters(void **state)
{
    zone_load("schema s user=a,b,c,d,e,f,g,h", "");

    assert_reason(zone_repeat("user is \"x", "\303\251", 49,
                      "...\", not \"a\", \"b\", \"c\", \"d\", \"e\", \"f\" or "
                      "2 more"),
        .user = zone_repeat("x", "\303\251", 5000, ""));
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_schemas_before_the_match_are_listed),
        cmocka_unit_test(the_last_resort_is_told_from_a_match),
        cmocka_unit_test(a_directive_names_the_parameter_that_failed),
        cmocka_unit_test(a_manifest_names_the_entry_that_came_nearest),
        cmocka_unit_test(a_schema_that_can_never_match_says_so),
        cmocka_unit_test(a_defeated_pattern_is_named_as_the_cause),
        cmocka_unit_test(long_values_and_lists_are_cut_between_characters),
    };

    return cmocka_run_group_tests(tests, NULL, zone_free);
}
