/*
 * The text writer and its escapers.
 */

#include "base/apf_writer.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>


#define BAD "\xef\xbf\xbd"

#define assert_escaped(write, text, expected)                                  \
    do {                                                                       \
        apf_writer_t out = { 0 };                                              \
                                                                               \
        write(&out, APF_STR(text));                                            \
        apf_write(&out, APF_STR("\0"));                                        \
        assert_string_equal(out.data, expected);                               \
        apf_writer_free(&out);                                                 \
    } while (0)


static void
json_is_safe_in_html(void **state)
{
    assert_escaped(apf_write_json, "", "\"\"");
    assert_escaped(apf_write_json, "\"\\\n\0\x7f</&>\xe2\x80\xa8",
        "\"\\\"\\\\\\n\\u0000\\u007f\\u003c/\\u0026\\u003e\\u2028\"");
}


static void
only_valid_utf8_passes(void **state)
{
    assert_escaped(apf_write_json, "\xc3\xa9\xe2\x82\xac\xf4\x8f\xbf\xbf",
        "\"\xc3\xa9\xe2\x82\xac\xf4\x8f\xbf\xbf\"");

    /* Stray, overlong, a surrogate, too high, cut short, and interrupted. */
    assert_escaped(apf_write_json, "\xa2\xa2", "\"" BAD BAD "\"");
    assert_escaped(apf_write_json, "\xc0\xa2", "\"" BAD BAD "\"");
    assert_escaped(apf_write_json, "\xe0\x82\xa2", "\"" BAD BAD BAD "\"");
    assert_escaped(apf_write_json, "\xed\xa0\x80", "\"" BAD BAD BAD "\"");
    assert_escaped(apf_write_json, "\xf4\x90\x80\x80",
        "\"" BAD BAD BAD BAD "\"");
    assert_escaped(apf_write_json, "\xe2\x82", "\"" BAD BAD "\"");
    assert_escaped(apf_write_json, "\xc3\"", "\"" BAD "\\\"\"");
}


static void
a_label_has_only_prometheus_escapes(void **state)
{
    assert_escaped(apf_write_label, "\"\\\n\t<\xff",
        "\"\\\"\\\\\\n\t<" BAD "\"");
}


static void
a_cell_stays_one_cell(void **state)
{
    assert_escaped(apf_write_cell, " a b,\"%\n\xc2\x85\xc3\xa9\xff ",
        "%20a b%2C%22%25%0A%C2%85\xc3\xa9%FF%20");
}


static void
formatted_text_of_any_length_fits(void **state)
{
    for (int width = 1; width < 10000; width++) {
        apf_writer_t out = { 0 };

        apf_write(&out, APF_STR("a"));
        apf_writef(&out, "%*d", width, 7);

        assert_int_equal(out.len, 1 + width);
        assert_int_equal(out.data[width], '7');
        apf_writer_free(&out);
    }
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_is_safe_in_html),
        cmocka_unit_test(only_valid_utf8_passes),
        cmocka_unit_test(a_label_has_only_prometheus_escapes),
        cmocka_unit_test(a_cell_stays_one_cell),
        cmocka_unit_test(formatted_text_of_any_length_fits),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
