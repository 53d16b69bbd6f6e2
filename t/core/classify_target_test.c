/*
 * Reading a request's target, as nginx and as kube-apiserver do.
 */

#include "support/classify_zone.h"


#define PODS "/api/v1/namespaces/shop/pods"


static apf_request_t *
get(const char *target)
{
    return zone_request((call_t) { .target = target });
}


#define assert_path(raw, expected)                                             \
    assert_string_equal(zone_text(get(raw)->target.path), expected)

#define assert_kube(raw, member, expected)                                     \
    assert_string_equal(zone_text(apf_request_kube(get(raw))->member), expected)


static void
a_path_is_decoded_once_and_normalised(void **state)
{
    assert_path("/%61%2Fb%3Fc%23", "/a/b?c#");
    assert_path("/%252e%252e/a+b", "/%2e%2e/a+b");
    assert_path("//a///b//", "/a/b/");
    assert_path("/a/./b/../c", "/a/c");
    assert_path("/a/b/%2e%2E%2fc", "/a/c");
    assert_path("/a/b/..", "/a/");
    assert_path("/a/.", "/a/");
    assert_path("/a//../b", "/b");
    assert_path("/.a/..b/.../c.", "/.a/..b/.../c.");
    assert_path("/a?/../b", "/a");
    assert_path("/a#b?c", "/a");
}


static void
what_nginx_refuses_is_refused(void **state)
{
    static const char *const targets[] = { "", "a", "*", "/..", "/a/../..",
        "/%2e%2e/a", "/%", "/%4", "/%zz", "/%00", "/a b", "/a?b\tc" };

    for (size_t i = 0; i < APF_COUNT(targets); i++) {
        assert_null(get(targets[i]));
    }
}


static void
dot_segments_are_never_exempt(void **state)
{
    static const char *const targets[] = { "/api/../free/a", "/free/./a",
        "/free/a/..", "/api/%2e%2e/free/a", "/api%2F..%2Ffree/a",
        "/free/..;/api", "/free/%2e%2e;a=b/api", "/free/..\\api",
        "/free/a%5C..%5C..%5Capi", "/free/a\\..", "/free/a#/../../api" };

    zone_load("schema free level=exempt path=/free/*\n"
              "schema paid path=/free/*",
        "");

    for (size_t i = 0; i < APF_COUNT(targets); i++) {
        assert_schema("paid", .target = targets[i]);
    }

    assert_schema("catch-all", .target = "/free/../api");
    assert_schema("catch-all", .target = "/./a", .groups = "system:masters");
}


static void
other_spellings_are_the_same_path(void **state)
{
    zone_load("schema free level=exempt path=/free/*\nschema slow path=/slow",
        "");

    assert_schema("free", .target = "//fr%65e/.well-known/a..b;c/..d?/../e");
    assert_schema("slow", .target = "//sl%6Fw");
    assert_schema("slow", .target = "/free/../slow");
}


static void
only_the_first_readable_watch_parameter_counts(void **state)
{
    assert_kube(PODS "?watch", verb, "watch");
    assert_kube(PODS "?a=b&&%77atch=no", verb, "watch");
    assert_kube(PODS "?watch=0;&watch=%zz&watch=1", verb, "watch");
    assert_kube(PODS "?watch=0&watch=1", verb, "list");
    assert_kube(PODS "?watch=fAl%73e", verb, "list");
    assert_kube(PODS "?watch=Fal%C5%BFe", verb, "list");
    assert_kube(PODS "?x=watch=true&watches=1&Watch=1", verb, "list");
    assert_kube(PODS "/a?watch=1", verb, "get");
}


static void
a_fragment_is_part_of_the_query(void **state)
{
    assert_kube(PODS "?#&watch=1", verb, "watch");
    assert_kube(PODS "?watch=false#", verb, "watch");
    assert_kube(PODS "?watch=1#;", verb, "list");
    assert_kube(PODS "?fieldSelector=metadata.name=a#;", name, "");
}


static void
a_field_selector_names_an_object_if_all_options_parse(void **state)
{
#define NAMED PODS "?fieldSelector=metadata.name"

    assert_kube(NAMED "%3D%3Da", name, "a");
    assert_kube(NAMED "=b,x=y,metadata.name=a", name, "a");
    assert_kube(NAMED "=a\\,b", name, "a,b");
    assert_kube(NAMED "=a&limit=-5&labelSelector=x.y/z+in+(1,),!w", name, "a");
    assert_kube(NAMED "!=a", name, "");
    assert_kube(NAMED "=..", name, "");
    assert_kube(NAMED "=a,b", name, "");
    assert_kube(NAMED "=a&limit=9223372036854775808", name, "");
    assert_kube(NAMED "=a&timeoutSeconds=", name, "");
    assert_kube(NAMED "=a&labelSelector=x+in+1", name, "");
}


static void
a_watch_is_never_long_running(void **state)
{
    assert_true(apf_request_is_long_running(get(PODS "/a/log?watch=1")));
    assert_false(apf_request_is_long_running(get(PODS "/log")));
    assert_false(apf_request_is_long_running(
        get("/api/v1/watch/namespaces/shop/pods/a/log")));
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_path_is_decoded_once_and_normalised),
        cmocka_unit_test(what_nginx_refuses_is_refused),
        cmocka_unit_test(dot_segments_are_never_exempt),
        cmocka_unit_test(other_spellings_are_the_same_path),
        cmocka_unit_test(only_the_first_readable_watch_parameter_counts),
        cmocka_unit_test(a_fragment_is_part_of_the_query),
        cmocka_unit_test(a_field_selector_names_an_object_if_all_options_parse),
        cmocka_unit_test(a_watch_is_never_long_running),
    };

    return cmocka_run_group_tests(tests, NULL, zone_free);
}
