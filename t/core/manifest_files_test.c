/*
 * Files as people have them: their encodings, documents and lists.
 */

#include "support/manifest_assert.h"

#include <iconv.h>


#define BOM "\xef\xbb\xbf"

#define JSON_V1 "\"apiVersion\":\"flowcontrol.apiserver.k8s.io/v1\""
#define JSON_BODY(name)                                                        \
    "\"metadata\":{\"name\":\"" name "\"},\"spec\":{\"type\":\"Exempt\"}"
#define JSON_LEVEL(name)                                                       \
    "{" JSON_V1 ",\"kind\":\"PriorityLevelConfiguration\"," JSON_BODY(name) "}"

#define BOTH MANIFEST_LOADED("a") MANIFEST_LOADED("b")

#define NOTHING                                                                \
    "warning: manifest \"test.yaml\" has no flow schema or priority level\n"

#define SHOP                                                                   \
    "level checkout: queue shares=60 lendable=25 borrowing=150 queues=32 "     \
    "hand=4 length=10\n"                                                       \
    "schema orders: level=checkout precedence=500 flow=user; user=zoë "       \
    "group=system:unauthenticated "                                            \
    "( verb=get verb=list api=shop.example.com resource=orders "               \
    "namespace=shop ) "                                                        \
    "( verb=watch api=shop.example.com resource=orders namespace=shop "        \
    "cluster ) "                                                               \
    "( verb=get verb=post url=/orders )\n"


static void
assert_shop(const char *path, const char *encoding, const char *bom, bool crlf)
{
    apf_str_t clean = manifest_file(path);
    char text[4096];
    char saved[2 * sizeof(text)];
    char *end = stpcpy(text, bom);

    for (size_t i = 0; i < clean.len; i++) {
        if (crlf && clean.data[i] == '\n') {
            *end++ = '\r';
        }

        *end++ = clean.data[i];
    }

    iconv_t converter = iconv_open(encoding, "UTF-8");
    char *in = text;
    char *out = saved;
    size_t in_left = (size_t) (end - text);
    size_t out_left = sizeof(saved);

    assert_int_equal(iconv(converter, &in, &in_left, &out, &out_left), 0);
    assert_string_equal(manifest_outcome(
                            (apf_str_t) { sizeof(saved) - out_left, saved }),
        SHOP);

    iconv_close(converter);
    free((void *) clean.data);
}


static void
every_way_of_saving_a_file_gives_one_policy(void **state)
{
    static const char *const paths[] = { "t/data/manifests/shop.yaml",
        "t/data/manifests/shop.json" };

    for (size_t i = 0; i < APF_COUNT(paths); i++) {
        assert_shop(paths[i], "UTF-8", "", false);
        assert_shop(paths[i], "UTF-8", BOM, true);
        assert_shop(paths[i], "UTF-16LE", BOM, true);
        assert_shop(paths[i], "UTF-16BE", BOM, false);
    }
}


static void
joined_files_may_each_have_a_byte_order_mark(void **state)
{
    assert_outcome(BOM MANIFEST_LEVEL("a") BOM "---\n" MANIFEST_LEVEL("b"),
        BOTH);
    assert_outcome(MANIFEST_LEVEL("a") "---\n" BOM "# b\n" MANIFEST_LEVEL("b"),
        BOTH);
    assert_outcome(BOM JSON_LEVEL("a") BOM JSON_LEVEL("b"), BOTH);
}


static void
json_objects_may_follow_each_other(void **state)
{
    assert_outcome(JSON_LEVEL("a") JSON_LEVEL("b"), BOTH);
    assert_outcome(JSON_LEVEL("a") "\n\n" JSON_LEVEL("b") "\n", BOTH);
    assert_outcome(JSON_LEVEL("a") "\n---\n" MANIFEST_LEVEL("b"), BOTH);
    assert_outcome(JSON_LEVEL("a") "\n...\n---\n" JSON_LEVEL("b"), BOTH);
    assert_outcome("[" JSON_LEVEL("a") "," JSON_LEVEL("b") "]", BOTH);
}


static void
json_may_be_padded_with_tabs(void **state)
{
    assert_outcome("\t" JSON_LEVEL("a") "\t\n\t\n\t" JSON_LEVEL("b") "\n\t\n",
        BOTH);
}


#define JSON_USER(name)                                                        \
    "{" JSON_V1 ",\"kind\":\"FlowSchema\",\"metadata\":{\"name\":\"s\"},"      \
    "\"spec\":{\"priorityLevelConfiguration\":{\"name\":\"a\"},\"rules\":[{"   \
    "\"subjects\":[{\"kind\":\"User\",\"user\":{\"name\":" name "}}],"         \
    "\"nonResourceRules\":[{\"verbs\":[\"*\"],\"nonResourceURLs\":[\"\\/x\"]"  \
    "}]}]}}"

#define LOADED_USER(name)                                                      \
    "schema s: level=a precedence=1000 flow=none; user=" name                  \
    " ( verb=* url=/x )\n"


static void
json_escapes_are_decoded(void **state)
{
    assert_outcome(JSON_USER("\"zo\\u00eb\\ud83d\\uDE00\""),
        LOADED_USER("zoë\xf0\x9f\x98\x80"));
    assert_outcome("[" JSON_USER("\"\\ud83d\\ude00\"") "]",
        LOADED_USER("\xf0\x9f\x98\x80"));
    assert_outcome(JSON_USER("\"\\\\ud83d\\\\ude00\""),
        LOADED_USER("\\ud83d\\ude00"));
    assert_outcome("---\n" JSON_USER("'\\ud83d\\ude00'"),
        LOADED_USER("\\ud83d\\ude00"));
    assert_refused(JSON_USER("\"\\ud83d\""), "invalid Unicode");
}


static void
items_of_a_typed_list_need_no_kind(void **state)
{
    assert_outcome("{" JSON_V1 ",\"kind\":\"PriorityLevelConfigurationList\","
                   "\"items\":[{" JSON_BODY("a") "}," JSON_LEVEL("b") "]}",
        BOTH);
    assert_refused("{\"kind\":\"List\",\"items\":[{" JSON_BODY("a") "}]}",
        "object \"a\": field \"kind\" is required");
}


static void
a_list_must_have_its_items_in_place(void **state)
{
    assert_refused("kind: List\nitem: []\n", "list: field \"item\" is unknown");
    assert_refused("kind: List\nitems: {a: b}\n", "must be a list");
    assert_refused("kind: List\nitems: [a]\n", "expected an object");
}


static void
other_kinds_and_empty_documents_are_skipped(void **state)
{
    assert_outcome("---\n# nothing\n---\n" MANIFEST_LEVEL(
                       "a") "---\n"
                            "apiVersion: v1\nkind: ConfigMap\n"
                            "data: {x: '{{ y }}', x: again}\n---\n",
        MANIFEST_LOADED("a"));
}


static void
a_file_with_nothing_for_us_gets_a_warning(void **state)
{
    assert_outcome("", NOTHING);
    assert_outcome(BOM "# later\n", NOTHING);
    assert_outcome("apiVersion: v1\nkind: Secret\n", NOTHING);
    assert_outcome("apiVersion: v1\nkind: List\nitems: null\n", NOTHING);
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_a_file_gives_one_policy),
        cmocka_unit_test(joined_files_may_each_have_a_byte_order_mark),
        cmocka_unit_test(json_objects_may_follow_each_other),
        cmocka_unit_test(json_may_be_padded_with_tabs),
        cmocka_unit_test(json_escapes_are_decoded),
        cmocka_unit_test(items_of_a_typed_list_need_no_kind),
        cmocka_unit_test(a_list_must_have_its_items_in_place),
        cmocka_unit_test(other_kinds_and_empty_documents_are_skipped),
        cmocka_unit_test(a_file_with_nothing_for_us_gets_a_warning),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
