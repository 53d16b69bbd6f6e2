/*
 * Requests made to be costly neither stall the classifier nor gain by it.
 */

#include "support/classify_zone.h"

#include <unistd.h>


/* Unbounded, it would take 2^60 steps to turn down a slow path. */
#define BACKTRACKS "~/(a|a)*[0-9]"

#define LEVELS "level gold shares=90\nlevel tin shares=1\n"

/* Only a hang reaches it. */
#define TIME_OUT_SECONDS 120


static size_t evaluations;


static const char *
slow_path(void)
{
    return zone_repeat("/", "a", 60, "!");
}


static void
defeating_a_pattern_does_not_win_its_level(void **state)
{
    zone_load(LEVELS "schema free level=exempt path=" BACKTRACKS "\n"
                     "schema best level=gold path=" BACKTRACKS,
        "");

    assert_schema("catch-all", .target = slow_path());
    assert_schema("free", .target = "/aa1");
}


static void
defeating_a_pattern_does_not_dodge_its_level(void **state)
{
    zone_load(LEVELS "schema jail level=tin method=GET path=" BACKTRACKS "\n"
                     "schema rest level=gold",
        "");

    assert_schema("jail", .target = slow_path());
    assert_schema("rest", .target = slow_path(), .method = "PUT");
    assert_schema("rest", .target = "/aa");
}


static void
an_earlier_match_stands_whatever_later_patterns_cost(void **state)
{
    zone_load(LEVELS "schema first level=gold if=$a\n"
                     "schema jail level=tin user=ann path=" BACKTRACKS,
        "");

    assert_schema("first", .user = "ann",
        .target = zone_repeat("/", "a", 60, "!?a=1"));
}


/* Loads schemas s0, s1 and so on, each with this parameter, and then more. */
static void
load_many(size_t count, const char *parameter, const char *more)
{
    char *text;
    size_t len;
    FILE *out = open_memstream(&text, &len);

    for (size_t i = 0; i < count; i++) {
        (void) fprintf(out, "schema s%zu %s%zu\n", i, parameter, i);
    }

    (void) fputs(more, out);
    (void) fclose(out);

    zone_load(text, "");
    free(text);
}


static void
patterns_share_one_budget(void **state)
{
    load_many(5000, "level=gold path=" BACKTRACKS "|/", LEVELS);

    /* With a budget for each pattern, this would run into the time-out. */
    for (size_t i = 0; i < 200; i++) {
        assert_schema("catch-all", .target = slow_path());
    }
}


static void
a_long_path_does_not_defeat_harmless_patterns(void **state)
{
    load_many(5000, "level=tin path=~/svc/[a-z]*-", LEVELS "schema rest");

    assert_schema("rest", .target = zone_repeat("/", "a", 8000, ""));
    assert_schema("s4999", .target = zone_repeat("/svc/", "a", 8000, "-4999"));
}


static apf_str_t
count_evaluation(apf_request_t *request, const apf_value_t *value)
{
    evaluations++;

    return APF_STR("");
}


static void
a_repeated_group_tries_its_schemas_once(void **state)
{
    load_many(100, "group=dev if=$v", "schema last group=ops");

    apf_request_t *request = zone_request(
        (call_t) { .groups = zone_repeat("", "dev,", 100000, "ops") });

    request->evaluate = count_evaluation;

    assert_string_equal(
        apf_classify(zone.classifier, request)->object.name.data, "last");
    assert_int_equal(evaluations, 100);
}


static void
a_huge_group_list_hides_no_group_from_a_pattern(void **state)
{
    zone_load(LEVELS "schema jail level=tin group=~bot-.*\n"
                     "schema rest level=gold",
        "");

    assert_schema("rest", .groups = zone_repeat("", "a,", 4000, "b"));
    assert_schema("jail", .groups = zone_repeat("", "a,", 4000, "bot-1"));
    assert_schema("jail", .groups = zone_repeat("", "a,", 100000, "bot-1"));
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defeating_a_pattern_does_not_win_its_level),
        cmocka_unit_test(defeating_a_pattern_does_not_dodge_its_level),
        cmocka_unit_test(an_earlier_match_stands_whatever_later_patterns_cost),
        cmocka_unit_test(patterns_share_one_budget),
        cmocka_unit_test(a_long_path_does_not_defeat_harmless_patterns),
        cmocka_unit_test(a_repeated_group_tries_its_schemas_once),
        cmocka_unit_test(a_huge_group_list_hides_no_group_from_a_pattern),
    };

    alarm(TIME_OUT_SECONDS);

    return cmocka_run_group_tests(tests, NULL, zone_free);
}
