/*
 * A policy that is valid, but can hardly be what was meant, gets a warning.
 */

#include "support/classify_zone.h"


#define SHADOWED                                                               \
    "the earlier flow schema \"a\" (test.conf:1) will take every request "     \
    "meant for flow schema \"b\" in test.conf:2"

#define SCHEMA(name, subject)                                                  \
    "---\n" MANIFEST_V1 "kind: FlowSchema\nmetadata: {name: " name "}\n"       \
    "spec: {priorityLevelConfiguration: {name: catch-all}, "                   \
    "distinguisherMethod: {type: ByUser}, rules: [{subjects: [" subject "], "  \
    "nonResourceRules: [{verbs: [get], nonResourceURLs: [/a]}]}]}\n"


/* The only warning, or "". */
static const char *
warning_for(const char *directives, const char *manifests)
{
    zone_load(directives, manifests);
    assert_in_range(zone.report.warnings.count, 0, 1);

    return zone.report.warnings.count ? zone.report.warnings.items[0].data : "";
}


#define assert_warning(directives, expected)                                   \
    assert_string_equal(warning_for(directives, ""), expected)

#define assert_pair(earlier, later, expected)                                  \
    assert_warning("schema a " earlier "\nschema b " later, expected)


static void
a_shadowed_schema_is_named_with_its_shadow(void **state)
{
    assert_warning("schema a\nschema b user=ann", SHADOWED);
    assert_pair("path=/v1/*", "path=/v1/a,/v1/b/* user=ann", SHADOWED);
    assert_pair("method=GET", "method=HEAD", SHADOWED);
    assert_pair("path=~/v[12]", "path=/v1,/v2", SHADOWED);
    assert_pair("path=~*/v.", "path=~/v.", SHADOWED);
    assert_pair("path=~/a.,~/v.", "path=~/v.", SHADOWED);
    assert_pair("group=system:authenticated", "user=ann", SHADOWED);
    assert_pair("if=$x if=$y", "if=$y", SHADOWED);
    assert_pair("namespace=*", "namespace=shop", SHADOWED);
    assert_pair("level=exempt path=/a*", "path=/ab", SHADOWED);
}


static void
a_schema_with_anything_left_is_not_shadowed(void **state)
{
    assert_pair("path=/v1/a", "path=/v1/*", "");
    assert_pair("path=/v1/*", "path=/v1/a,/v2", "");
    assert_pair("path=/a user=ann", "path=/a", "");
    assert_pair("method=HEAD", "method=GET", "");
    assert_pair("path=~/v.", "path=~*/v.", "");
    assert_pair("group=system:authenticated", "path=/a", "");
    assert_pair("if=$x", "if=$x if=$y", "");
    assert_pair("namespace=*", "resource=pods", "");
    assert_pair("path=/*", "path=/a precedence=5", "");
    assert_warning("schema s path=/healthz method=GET", "");
}


static void
built_in_schemas_and_manifests_cast_shadows_too(void **state)
{
    assert_warning("schema s group=system:masters",
        "the built-in flow schema \"exempt\" will take every request meant "
        "for flow schema \"s\" in test.conf:1");

    assert_string_equal(warning_for("",
                            SCHEMA("a", "{kind: Group, group: {name: '*'}}")
                                SCHEMA("b", "{kind: User, user: {name: ann}}")),
        "the earlier flow schema \"a\" (test.yaml:2) will take every request "
        "meant for flow schema \"b\" in test.yaml:7");
}


static void
many_callers_in_one_flow_are_a_mistake_where_there_are_queues(void **state)
{
    assert_warning("level q\nschema s level=q flow=none user=team-*",
        "the queues of priority level \"q\" cannot keep one caller from "
        "delaying the others, because flow schema \"s\" has \"flow=none\" in "
        "test.conf:2");

    assert_warning("level q\nschema s level=q flow=none user=ann", "");
    assert_warning("level q reject\nschema s level=q flow=none", "");
    assert_warning("level q queues=1\nschema s level=q flow=none", "");
}


static void
a_level_that_nothing_uses_is_named_with_its_seats(void **state)
{
    assert_warning("level idle shares=15",
        "no flow schema leads to priority level \"idle\", which has 75 of the "
        "100 seats in test.conf:1");

    assert_warning("", "");
    assert_warning("level catch-all\nschema tenants", "");
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shadowed_schema_is_named_with_its_shadow),
        cmocka_unit_test(a_schema_with_anything_left_is_not_shadowed),
        cmocka_unit_test(built_in_schemas_and_manifests_cast_shadows_too),
        cmocka_unit_test(
            many_callers_in_one_flow_are_a_mistake_where_there_are_queues),
        cmocka_unit_test(a_level_that_nothing_uses_is_named_with_its_seats),
    };

    return cmocka_run_group_tests(tests, NULL, zone_free);
}
