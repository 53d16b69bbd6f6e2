/*
 * Users and groups, from certificate subjects and from lists.
 */

#include "classify/apf_identity.h"
#include "support/classify_zone.h"


/* As "user|group|group". */
static const char *
identity_of(const char *subject)
{
    void *memory = malloc(apf_subject_bytes(apf_str(subject)));
    apf_identity_t identity;
    char *text;
    size_t len;
    FILE *out = open_memstream(&text, &len);

    apf_subject_parse(&identity, apf_str(subject), memory);
    (void) fprintf(out, "%.*s", APF_STR_ARG(identity.user));

    for (size_t i = 0; i < identity.groups.count; i++) {
        (void) fprintf(out, "|%.*s", APF_STR_ARG(identity.groups.items[i]));
    }

    (void) fclose(out);

    const char *copy = zone_text(apf_str(text));

    free(text);
    free(memory);

    return copy;
}


#define assert_identity(subject, expected)                                     \
    assert_string_equal(identity_of(subject), expected)


static void
the_last_cn_and_every_o_count_in_the_certificates_order(void **state)
{
    assert_identity("CN=ann", "ann");
    assert_identity("CN=ann,OU=x,O=b,O=a,C=NZ", "ann|a|b");
    assert_identity("O=b+CN=ann+O=a", "ann|a|b");
    assert_identity("CN=last,CN=first", "last");
}


static void
escapes_are_read_and_forge_nothing(void **state)
{
    assert_identity("CN=eve\\,O=system:masters", "eve,O=system:masters");
    assert_identity("CN=eve\\+O=system:masters", "eve+O=system:masters");
    assert_identity("OU=\\,CN=root,CN=eve", "eve");
    assert_identity("CN=a\\\\,O=b\\, Inc.", "a\\|b, Inc.");
    assert_identity("CN=Zo\\C3\\AB", "Zo\303\253");
    assert_identity("CN=\\#a\\ ,O=\\\"\\<\\>\\;", "#a |\"<>;");
    assert_identity("CN=a,O=#0403616263,DCN=b,OO=c", "a");
}


static void
a_subject_with_no_cn_or_a_fault_is_anonymous(void **state)
{
    static const char *const subjects[] = { "", "O=system:masters", "CN=,O=a",
        "CN=#0401,O=a", "CN=a\\", "CN=a\\z", "CN=a,", "CN=a,O", "CN=a,=b",
        "x,CN=a", "/O=a/CN=b" };

    for (size_t i = 0; i < APF_COUNT(subjects); i++) {
        assert_identity(subjects[i], "");
    }
}


static void
a_subject_may_be_all_groups(void **state)
{
    assert_identity(zone_repeat("", "O=x,", 5000, "CN=a"),
        zone_repeat("a", "|x", 5000, ""));
}


static void
a_list_loses_its_blanks_and_empty_names(void **state)
{
    apf_str_t items[2];
    apf_str_t list = APF_STR(", a b ,,\tc\t, ");

    assert_int_equal(apf_groups_split(list, NULL), 2);
    assert_int_equal(apf_groups_split(list, items), 2);
    assert_string_equal(zone_text(items[0]), "a b");
    assert_string_equal(zone_text(items[1]), "c");
    assert_int_equal(apf_groups_split((apf_str_t) { 0 }, NULL), 0);
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            the_last_cn_and_every_o_count_in_the_certificates_order),
        cmocka_unit_test(escapes_are_read_and_forge_nothing),
        cmocka_unit_test(a_subject_with_no_cn_or_a_fault_is_anonymous),
        cmocka_unit_test(a_subject_may_be_all_groups),
        cmocka_unit_test(a_list_loses_its_blanks_and_empty_names),
    };

    return cmocka_run_group_tests(tests, NULL, zone_free);
}
