/*
 * The literal prefix of a regular expression, under which it is indexed.
 */

#include "classify/apf_regex.h"
#include "support/classify_zone.h"


#define PATTERNS 30000


static apf_regex_engine_t *engine;


/* NULL if it is invalid. */
static const apf_regex_t *
compile(const char *text, bool caseless)
{
    apf_schema_t schema = { .object.name = APF_STR_INIT("s") };
    apf_report_t report = { 0 };
    apf_pattern_t pattern = {
        .kind = caseless ? APF_PATTERN_REGEX_CASELESS : APF_PATTERN_REGEX,
        .text = apf_str(text),
    };

    apf_regex_engine_free(engine);
    engine = apf_regex_engine_create();

    return apf_regex_compile(engine, &pattern, &schema, &report);
}


static apf_verdict_t
match(const apf_regex_t *regex, const char *value)
{
    size_t budget = APF_REGEX_BUDGET;

    return apf_regex_match(regex, apf_str(value), &budget);
}


static void
the_prefix_ends_where_matches_may_differ(void **state)
{
    static const char *const cases[][2] = {
        { "/orders/\\d+", "/orders/" },
        { "^/api/(a|b)", "/api/" },
        { "/u/[0-9|(]+/(a|b)", "/u/" },
        { "www\\.a\\.test", "www.a.test" },
        { "/items?", "/item" },
        { "/a+b", "/a" },
        { "/a{0,2}", "/" },
        { "/a(?i)b", "/a" },
        { "/a|/b", "" },
        { "/a[(]|/b", "" },
        { "/a|0", "" },
        { "/a(?#)?", "" },
        { "/a\\E*", "" },
        { "(?i)/a", "" },
        { "/a\\.csv$", "" },
    };

    for (size_t i = 0; i < APF_COUNT(cases); i++) {
        assert_string_equal(zone_text(
                                apf_regex_prefix(compile(cases[i][0], false))),
            cases[i][1]);
    }

    assert_string_equal(zone_text(apf_regex_prefix(compile("/1a", true))),
        "/1");
}


static void
every_match_starts_with_the_prefix(void **state)
{
    static const char *const pieces[] = { "a", "a", "a", "b", "0", "1", "\\.",
        ".", "?", "*", "+", "{0}", "{,1}", "|", "(", ")", "(a|b)", "[(]", "[|]",
        "^", "$", "\\Q", "\\E", "\\K", "\\b", "(?#)", "(?i)", "(?x)", " ", "#",
        "(?=a)", "(?<=a)", "(?R)", "(*ACCEPT)", "(*SKIP)", "(*F)" };

    static const char *const values[] = { "", "a", "b", "A", "0", "1", ".",
        "aa", "ab", "ba", "bb", "aA", "a0", "0a", "a.", "aab", "aba", "baa" };

    unsigned seed = 1;
    size_t telling = 0;

    for (size_t i = 0; i < PATTERNS; i++) {
        const char *text = "";

        for (size_t n = 0; n <= i % 5; n++) {
            text = zone_repeat(text,
                pieces[(size_t) rand_r(&seed) / 16 % APF_COUNT(pieces)], 1, "");
        }

        const apf_regex_t *regex = compile(text, i % 7 == 0);
        apf_str_t prefix = regex ? apf_regex_prefix(regex) : APF_STR("");

        for (size_t j = 0; prefix.len != 0 && j < APF_COUNT(values); j++) {
            if (match(regex, values[j]) != APF_YES) {
                continue;
            }

            if (!apf_str_starts_with(apf_str(values[j]), prefix)) {
                fail_msg("%s matches \"%s\"", text, values[j]);
            }

            telling++;
        }
    }

    assert_true(telling > PATTERNS / 20);
}


static void
options_at_the_start_keep_their_effect(void **state)
{
    assert_int_equal(match(compile("(*UTF).", false), "\303\251"), APF_YES);
    assert_int_equal(match(compile("(*UTF).", false), "\360"), APF_UNDECIDED);
    assert_int_equal(match(compile("(*NO_JIT)a", false), "a"), APF_YES);
    assert_int_equal(match(compile("(*NOTEMPTY)a*", false), ""), APF_NO);
}


static int
free_all(void **state)
{
    apf_regex_engine_free(engine);

    return zone_free(state);
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_prefix_ends_where_matches_may_differ),
        cmocka_unit_test(every_match_starts_with_the_prefix),
        cmocka_unit_test(options_at_the_start_keep_their_effect),
    };

    return cmocka_run_group_tests(tests, NULL, free_all);
}
