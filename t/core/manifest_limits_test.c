/*
 * Files load up to each limit, and are refused past it. The large ones would
 * outlast the test's time limit if their cost were quadratic.
 */

#include "support/manifest_assert.h"


#define OTHER "kind: Other\n"


/* Head, then each numbered piece, then tail. It lives until the next call. */
static const char *
repeat(const char *head, const char *before, const char *after, size_t count,
    const char *tail)
{
    static char *text;
    size_t len;

    free(text);

    FILE *out = open_memstream(&text, &len);

    (void) fputs(head, out);

    for (size_t i = 0; i < count; i++) {
        (void) fprintf(out, "%s%zu%s", before, i, after);
    }

    (void) fputs(tail, out);
    (void) fclose(out);

    return text;
}


static bool
loads(const char *content)
{
    return strncmp(manifest_outcome(apf_str(content)), "error: ", 7) != 0;
}


static void
a_file_may_have_16_mib(void **state)
{
    char *text = calloc(APF_MAX_MANIFEST_BYTES + 2, 1);

    memset(text, '#', APF_MAX_MANIFEST_BYTES);
    assert_true(loads(text));

    text[APF_MAX_MANIFEST_BYTES] = '#';
    assert_refused(text, "\"test.yaml\" exceeds the limit of 16 MiB");

    free(text);
}


/* A mapping that holds so many lists, one in another. */
static const char *
nested(int lists, const char *tail)
{
    static char text[256];
    char opening[64];
    char closing[64];

    memset(opening, '[', sizeof(opening));
    memset(closing, ']', sizeof(closing));
    (void) snprintf(text, sizeof(text), OTHER "a: &a %.*s%.*s\n%s", lists,
        opening, lists, closing, tail);

    return text;
}


static void
nesting_stops_at_64_levels_even_through_an_alias(void **state)
{
    assert_true(loads(nested(63, "b: *a")));
    assert_refused(nested(64, ""), "limit of 64 levels in test.yaml:2");
    assert_refused(nested(63, "b: [*a]"), "limit of 64 levels in test.yaml:3");
    assert_refused(repeat("", "[", ",", 1000000, ""), "limit of 64 levels");
}


static void
aliases_cannot_multiply_without_bound(void **state)
{
    /* Each line is twice the one before, whose anchor it takes over. */
    assert_true(
        loads(repeat(OTHER "a: &a x\n", "k", ": &a [*a, *a]\n", 16, "")));
    assert_refused(repeat(OTHER "a: &a x\n", "k", ": &a [*a, *a]\n", 60, ""),
        "aliases expand past the limit of 16 MiB");
    assert_refused(repeat(OTHER "a: &a {x: y}\n", "k", ": &a {<<: [*a, *a]}\n",
                       30, ""),
        "aliases expand past the limit of 16 MiB");
}


static void
the_alias_limit_covers_the_whole_file(void **state)
{
    assert_refused(repeat("",
                       "---\n" OTHER "a: &a [x, x, x, x, x, x, x, x, x, x]\n"
                       "b: &b [*a, *a, *a, *a, *a, *a, *a, *a, *a, *a]\n"
                       "c: &c [*b, *b, *b, *b, *b, *b, *b, *b, *b, *b]\n"
                       "d: [*c, *c, *c, *c, *c, *c, *c, *c, *c, *c] # ",
                       "\n", 1000, ""),
        "aliases expand past the limit");
}


static void
many_keys_and_anchors_are_no_burden(void **state)
{
    assert_true(loads(repeat(OTHER, "k", ": v\n", 300000, "")));
    assert_refused(repeat(OTHER, "k", ": v\n", 300000, "k0: v\n"),
        "field \"k0\" is a duplicate key");
    assert_true(loads(repeat(OTHER "a:\n", "- &a", " v\n", 300000, "- *a0\n")));
}


static void
tag_directives_are_refused_however_many(void **state)
{
    assert_refused(repeat("", "%TAG !t", "! x\n", 1, "---\n"), "\"%TAG\"");
    assert_refused(repeat("", "%TAG !t", "! x\n", 800000, "---\n"), "\"%TAG\"");
}


static const char *
schemas(size_t count)
{
    return repeat("",
        "---\n" MANIFEST_V1 "kind: FlowSchema\nmetadata: {name: s",
        "}\nspec: {priorityLevelConfiguration: {name: a}}\n", count, "");
}


static void
a_policy_may_have_10000_schemas(void **state)
{
    assert_true(loads(schemas(10000)));
    assert_refused(schemas(10001), "the limit is 10000 in test.yaml:50002");
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_may_have_16_mib),
        cmocka_unit_test(nesting_stops_at_64_levels_even_through_an_alias),
        cmocka_unit_test(aliases_cannot_multiply_without_bound),
        cmocka_unit_test(the_alias_limit_covers_the_whole_file),
        cmocka_unit_test(many_keys_and_anchors_are_no_burden),
        cmocka_unit_test(tag_directives_are_refused_however_many),
        cmocka_unit_test(a_policy_may_have_10000_schemas),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
