/*
 * A mistake in a manifest gets a message that leads to it.
 */

#include "support/manifest_assert.h"


#define LEVEL_HEAD MANIFEST_V1 "kind: PriorityLevelConfiguration\n"

#define RULE_WARNING "warning: flow schema \"a\": field \"spec.rules[0]."

#define TEMPLATE                                                               \
    "unrendered template \"{{\", render it first, as with \"helm template\", "


static void
an_error_names_file_line_object_and_field(void **state)
{
    assert_outcome(MANIFEST_LEVEL("a") "---\n" LEVEL_HEAD
                                       "metadata: {name: b}\n"
                                       "spec:\n"
                                       "  type: Exempt\n"
                                       "  exempt:\n"
                                       "    lendablePercent: 101\n",
        "error: priority level \"b\": field \"spec.exempt.lendablePercent\" "
        "must be from 0 to 100, not 101 in test.yaml:12");
}


static void
an_unknown_field_lists_the_known_ones(void **state)
{
    assert_outcome(LEVEL_HEAD "metadata: {name: a}\nspec:\n  typ: Exempt\n",
        "error: priority level \"a\": field \"spec.typ\" is unknown "
        "(known here: type, limited, exempt) in test.yaml:5");
}


static void
a_duplicate_key_is_reported_where_it_is_repeated(void **state)
{
    assert_outcome(LEVEL_HEAD "metadata:\n  name: a\n  'name': b\n",
        "error: priority level \"a\": field \"metadata.name\" "
        "is a duplicate key in test.yaml:5");
}


static void
objects_that_run_together_are_not_taken_for_one(void **state)
{
    assert_refused("apiVersion: v1\nkind: Secret\n" MANIFEST_LEVEL("a"),
        "is a \"---\" missing?");
}


static void
an_unrendered_template_is_recognised(void **state)
{
    assert_refused("{{- if .Values.on }}\n" MANIFEST_LEVEL("a") "{{- end }}\n",
        TEMPLATE "in test.yaml:1");
    assert_refused(MANIFEST_LEVEL("a") "{{- end }}\n",
        TEMPLATE "in test.yaml:5");
    assert_refused("{{/*\nA: b\n*/}}\n", TEMPLATE "in test.yaml:1");
    assert_refused(MANIFEST_LEVEL("{{ .Release.Name }}"),
        TEMPLATE "in test.yaml:3");
    assert_refused(LEVEL_HEAD "metadata:\n  name: a-{{ .Release.Name }}\n",
        TEMPLATE "in test.yaml:4");
    assert_refused(LEVEL_HEAD "metadata:\n  labels:\n"
                              "{{ toYaml .Values.labels | indent 4 }}\n",
        TEMPLATE "in test.yaml:5");
}


static void
a_syntax_error_is_not_blamed_on_braces_elsewhere(void **state)
{
    assert_refused("a: '{{ b }}'\nc:\n\td: e\n", "invalid YAML: ");
    assert_refused("a: '{{ b }}'\nc:\n\td: e\n", " in test.yaml:3");
}


static void
a_near_miss_is_not_skipped_as_another_kind(void **state)
{
    assert_refused(MANIFEST_V1 "kind: Flowschema\n",
        "field \"kind\" must be \"FlowSchema\" or ");
    assert_refused("apiVersion: flowcontrol.k8s.io/v1\nkind: FlowSchema\n",
        "field \"apiVersion\" must be ");
    assert_refused("apiVersion: flowcontrol.k8s.io/v1\nkind: flowschema\n",
        "field \"kind\" must be ");
    assert_refused("apiVersion: flowcontrol.apiserver.k8s.io/v2\n"
                   "kind: FlowSchema\n",
        "field \"apiVersion\" must be ");
    assert_refused("kind: FlowSchema\n", "field \"apiVersion\" is required");
    assert_refused(MANIFEST_V1 "Kind: FlowSchema\n",
        "field \"kind\" is required");
}


static void
what_is_no_manifest_is_refused(void **state)
{
    assert_refused("404: Not Found", "field \"kind\" is required");
    assert_refused("<html></html>", "expected an object");
    assert_refused("a: b\nc: caf\xe9 \n", "not UTF-8 or UTF-16 text");
    assert_refused("a: b\nc: caf\xe9 \n", " in test.yaml:2");
    assert_refused("? [a]\n: b\n", "cannot be a key in test.yaml:1");
    assert_refused("a: !!binary YQ==\n", "\"!!binary\" is not supported");
}


static void
an_alias_needs_a_finished_anchor_in_its_document(void **state)
{
    assert_refused("kind: &a A\n---\nkind: *a\n", "alias \"*a\" has no anchor");
    assert_refused("a: &a [*a]\n", "alias \"*a\" has no anchor");
    assert_refused("a: &a 1\n<<: *a\n", "\"<<\" needs a mapping");
    assert_refused("<<: [{}, a]\n", "\"<<\" needs a mapping");
}


static void
what_pasting_leaves_behind_is_named(void **state)
{
    assert_refused("a:\n  b: c\n\td: e\n", "line 3 has a tab");
    assert_refused("```yaml\n" MANIFEST_LEVEL("a"), "line 1 has a Markdown");
    assert_refused("// a\n{\n\t\"b\": 1}", "line 1 has a \"//\" comment");
    assert_refused("a:\u00a0b\nc: d\n", "line 1 has a no-break space");
}


/* What is said about a schema with this user, and these fields in its rule. */
static void
assert_warning(const char *user, const char *fields, const char *expected)
{
    char content[512];

    (void) snprintf(content, sizeof(content),
        MANIFEST_V1 "kind: FlowSchema\nmetadata: {name: a}\n"
                    "spec:\n  priorityLevelConfiguration: {name: b}\n  rules:\n"
                    "  - subjects: [{kind: User, user: {name: %s}}]\n"
                    "    resourceRules: [{verbs: [get], apiGroups: [d], %s}]\n",
        user, fields);

    const char *outcome = manifest_outcome(apf_str(content));

    if (strstr(outcome, expected) != outcome) {
        fail_msg("'%s' does not start with '%s'", outcome, expected);
    }
}


static void
a_valid_but_doubtful_rule_gets_a_warning(void **state)
{
    assert_warning("c", "resources: [e]", "schema a: ");
    assert_warning("c", "resources: [e], namespaces: []",
        RULE_WARNING "resourceRules[0]\" names no scope, so it matches any "
                     "in test.yaml:8\nschema a: ");
    assert_warning("c", "resources: ['e ']",
        RULE_WARNING "resourceRules[0].resources[0]\" starts or ends with");
    assert_warning("'{{ .Values.user }}'", "resources: [e]",
        RULE_WARNING "subjects[0].user.name\" holds an " TEMPLATE);
}


static void
a_uid_must_be_safe_in_a_header(void **state)
{
    assert_refused(MANIFEST_LEVEL("a, uid: \"x\\r\\nSet-Cookie: y\""),
        "field \"metadata.uid\" must be ");
    assert_refused(MANIFEST_LEVEL("a, uid: \"x\\0y\""),
        "field \"metadata.uid\" must be ");
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_error_names_file_line_object_and_field),
        cmocka_unit_test(an_unknown_field_lists_the_known_ones),
        cmocka_unit_test(a_duplicate_key_is_reported_where_it_is_repeated),
        cmocka_unit_test(objects_that_run_together_are_not_taken_for_one),
        cmocka_unit_test(an_unrendered_template_is_recognised),
        cmocka_unit_test(a_syntax_error_is_not_blamed_on_braces_elsewhere),
        cmocka_unit_test(a_near_miss_is_not_skipped_as_another_kind),
        cmocka_unit_test(what_is_no_manifest_is_refused),
        cmocka_unit_test(an_alias_needs_a_finished_anchor_in_its_document),
        cmocka_unit_test(what_pasting_leaves_behind_is_named),
        cmocka_unit_test(a_valid_but_doubtful_rule_gets_a_warning),
        cmocka_unit_test(a_uid_must_be_safe_in_a_header),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
