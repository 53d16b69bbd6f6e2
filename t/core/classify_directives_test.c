/*
 * What the parameters of a directive match, and which schema comes first.
 */

#include "support/classify_zone.h"


#define PODS "/api/v1/namespaces/shop/pods"

#define EVERYTHING(name, level)                                                \
    "---\n" MANIFEST_V1 "kind: FlowSchema\nmetadata: {name: " name "}\n"       \
    "spec: {priorityLevelConfiguration: {name: " level "}, rules: [{"          \
    "subjects: [{kind: User, user: {name: '*'}}], "                            \
    "nonResourceRules: [{verbs: ['*'], nonResourceURLs: ['*']}]}]}\n"

#define assert_error(directives, part)                                         \
    assert_non_null(strstr(zone_try(directives, ""), part))


static void
an_alternative_is_exact_a_prefix_or_a_whole_regex(void **state)
{
    zone_load("schema s path=/a,/b/*,~/c|/cd,~*/e.+?", "");

    assert_schema("s", .target = "/a?b");
    assert_schema("s", .target = "/b/");
    assert_schema("s", .target = "/b/c/d");
    assert_schema("s", .target = "/cd");
    assert_schema("s", .target = "/E%0Axy");
    assert_schema("catch-all", .target = "/a/");
    assert_schema("catch-all", .target = "/A");
    assert_schema("catch-all", .target = "/b");
    assert_schema("catch-all", .target = "/x/c");
    assert_schema("catch-all", .target = "/c%0A");
    assert_schema("catch-all", .target = "/CD");
}


static void
all_parameters_must_match_and_a_repeat_adds_alternatives(void **state)
{
    zone_load("schema s user=ann method=POST user=bob", "");

    assert_schema("s", .user = "ann", .method = "POST");
    assert_schema("s", .user = "bob", .method = "POST");
    assert_schema("catch-all", .user = "ann");
    assert_schema("catch-all", .user = "eve", .method = "POST");
}


static void
a_comma_can_be_part_of_a_value(void **state)
{
    zone_load("schema s user=~a{2,3},~[,b]c,~(d,e),doe\\,j,'q'", "");

    assert_schema("s", .user = "aaa");
    assert_schema("s", .user = ",c");
    assert_schema("s", .user = "d,e");
    assert_schema("s", .user = "doe,j");
    assert_schema("s", .user = "q");
    assert_schema("catch-all", .user = "j");
}


static void
methods_and_hosts_may_be_written_in_any_case(void **state)
{
    zone_load("schema s method=get host=Shop.Example.,[::1]", "");

    assert_schema("s", .host = "shop.example");
    assert_schema("s", .host = "[::1]", .method = "HEAD");
    assert_schema("catch-all", .host = "shop.example", .method = "PUT");
    assert_schema("catch-all", .host = "example");
}


static void
callers_gain_the_groups_that_kubernetes_implies(void **state)
{
    zone_load("schema in group=system:authenticated\n"
              "schema out group=system:unauthenticated user=system:anonymous",
        "");

    assert_schema("in", .user = "ann");
    assert_schema("out", .user = "");
    assert_schema("out", .groups = "crawlers");
    assert_schema("catch-all", .user = "system:anonymous");
    assert_schema("catch-all", .user = "a", .groups = "system:unauthenticated");
}


static void
a_condition_is_true_unless_empty_or_zero(void **state)
{
    zone_load("schema s if=$a if=$b", "");

    assert_schema("s", .target = "/?a=1");
    assert_schema("s", .target = "/?a=00");
    assert_schema("s", .target = "/?a=0&b=off");
    assert_schema("catch-all", .target = "/?a=0&b=");
}


static void
kubernetes_parameters_match_resource_requests(void **state)
{
    zone_load("schema logs resource=pods/* namespace=shop\n"
              "schema lists verb=LIST api_group=core namespace=*\n"
              "schema cluster namespace=\n"
              "schema others verb=post,propfind",
        "");

    assert_schema("logs", .target = PODS "/a/log");
    assert_schema("lists", .target = PODS);
    assert_schema("cluster", .target = "/api/v1/pods");
    assert_schema("others", .target = "/form", .method = "POST");
    assert_schema("others", .target = "/dav", .method = "PROPFIND");
    assert_schema("logs", .target = zone_repeat(PODS "/a/", "x", 200, ""));
    assert_schema("catch-all", .target = PODS, .method = "POST");
    assert_schema("catch-all", .target = "/apis/a/v1/namespaces/shop/b");
    assert_schema("catch-all", .target = "/api/v1");
}


static void
precedence_then_written_order_then_manifests_by_name(void **state)
{
    zone_load("schema z path=/a,/b\n"
              "schema y path=/a,/b,/c\n"
              "schema early path=/a precedence=999\n"
              "schema late precedence=1001",
        EVERYTHING("a-9", "catch-all") EVERYTHING("a-10", "catch-all")
            EVERYTHING("a-0", "missing"));

    assert_schema("early", .target = "/a");
    assert_schema("z", .target = "/b");
    assert_schema("y", .target = "/c");
    assert_schema("a-10", .target = "/d");
    assert_schema("late", .target = PODS);
}


static void
masters_and_bare_probes_are_exempt(void **state)
{
    zone_load("", "");

    assert_schema("exempt", .user = "ann", .groups = "dev, system:masters");
    assert_schema("probes", .target = "/healthz");
    assert_schema("probes", .target = "/livez");
    assert_schema("probes", .target = "/readyz");
    assert_schema("catch-all", .user = "system:masters");
    assert_schema("catch-all", .target = "/healthz", .method = "POST");
    assert_schema("catch-all", .target = "/healthz", .method = "HEAD");
    assert_schema("catch-all", .target = "/healthz?page=admin");
    assert_schema("catch-all", .target = "/healthz/");
    assert_schema("catch-all", .target = "/health%7A");
    assert_schema("catch-all", .target = "//healthz");
}


static void
a_definition_replaces_the_built_in_of_its_name(void **state)
{
    zone_load("level gold\n"
              "schema exempt level=exempt group=admins\n"
              "schema probes level=exempt path=/ping\n"
              "schema catch-all level=gold user=ann",
        "");

    assert_schema("exempt", .groups = "admins");
    assert_schema("probes", .target = "/ping");
    assert_schema("catch-all", .user = "ann");
    assert_schema("catch-all-2", .groups = "system:masters");
    assert_schema("catch-all-2", .target = "/healthz");
    assert_ptr_equal(zone.policy.catch_all_schema->level,
        zone.policy.catch_all_level);
}


static void
a_value_that_could_never_match_is_an_error(void **state)
{
    assert_error("schema s path=a", "path \"a\" in flow schema \"s\": a path");
    assert_error("schema s path=/a?b", "a path has no query");
    assert_error("schema s path=/a//b", "are resolved");
    assert_error("schema s host=a:80", "without its scheme, port or path");
    assert_error("schema s host=a.*.b", "\"*\" may only come last");
    assert_error("schema s user=$a", "variables work only in");
    assert_error("schema s user=,", "it is empty");
    assert_error("schema s user=~", "the regular expression is empty");
    assert_error("schema s user=~(a", "parenthesis at offset 2 in test.conf:1");
}


static void
a_bad_or_unknown_name_is_an_error(void **state)
{
    assert_error("schema a/b", "invalid flow schema name \"a/b\"");
    assert_error("schema s level=bulk",
        "unknown priority level \"bulk\" in flow schema \"s\" in test.conf:1");
    assert_error("schema s\nschema s",
        "first defined in test.conf:1, is defined again in test.conf:2");
    assert_error("level a\nlevel a",
        "first defined in test.conf:1, is defined again in test.conf:2");
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_alternative_is_exact_a_prefix_or_a_whole_regex),
        cmocka_unit_test(
            all_parameters_must_match_and_a_repeat_adds_alternatives),
        cmocka_unit_test(a_comma_can_be_part_of_a_value),
        cmocka_unit_test(methods_and_hosts_may_be_written_in_any_case),
        cmocka_unit_test(callers_gain_the_groups_that_kubernetes_implies),
        cmocka_unit_test(a_condition_is_true_unless_empty_or_zero),
        cmocka_unit_test(kubernetes_parameters_match_resource_requests),
        cmocka_unit_test(precedence_then_written_order_then_manifests_by_name),
        cmocka_unit_test(masters_and_bare_probes_are_exempt),
        cmocka_unit_test(a_definition_replaces_the_built_in_of_its_name),
        cmocka_unit_test(a_value_that_could_never_match_is_an_error),
        cmocka_unit_test(a_bad_or_unknown_name_is_an_error),
    };

    return cmocka_run_group_tests(tests, NULL, zone_free);
}
