/*
 * Over random policies and requests, the indexed classifier agrees with a walk
 * through the schemas as they were written.
 */

#include "classify/apf_explain.h"
#include "policy/apf_match.h"
#include "support/classify_reference.h"


#define POLICIES 300
#define REQUESTS 200

#define PICK(...)                                                              \
    ((const char *[]) {                                                        \
        __VA_ARGS__ })[below(APF_COUNT(((const char *[]) { __VA_ARGS__ })))]


static unsigned random_state;


static size_t
below(size_t bound)
{
    return (size_t) rand_r(&random_state) / 16 % bound;
}


static const char *
random_alternative(apf_field_t field)
{
    switch (field) {
    case APF_FIELD_USER:
        return PICK("ann", "bob", "a*", "*", "~b.b", "~an?n", "~u1|bob",
            "~*A.*", "system:anonymous", "system:*", "u1", "u2", "u3", "u4",
            "u5", "u6", "u7");
    case APF_FIELD_GROUP:
        return PICK("dev", "ops", "d*", "~*OP.", "system:authenticated",
            "system:unauthenticated", "~system:a.*", "~de(v|x)", "~x|ops");
    case APF_FIELD_HOST:
        return PICK("a.test", "b.test", "a*");
    case APF_FIELD_METHOD:
        return PICK("GET", "HEAD", "POST", "P*");
    case APF_FIELD_PATH:
        return PICK("/", "/a", "/a*", "/a/*", "/a/b", "/api*", "~/a/.", "~/ab?",
            "~/a/*", "~/x|/a", "~/api(s|/v1).*", "~*/A/B", "~/ab{0}/");
    case APF_FIELD_VERB:
        return PICK("get", "list", "watch", "post", "create", "del*");
    case APF_FIELD_API_GROUP:
        return PICK("core", "apps", "*");
    case APF_FIELD_RESOURCE:
        return PICK("pods", "pods/*", "pods/log", "jobs", "*", "~pods.*");
    default:
        return PICK("shop", "lab", "s*", "*", "''");
    }
}


static void
write_directive(FILE *out, size_t number)
{
    (void) fprintf(out, "schema d%zu level=%s precedence=%zu%s", number,
        PICK("catch-all", "catch-all", "exempt"), 2 + below(20),
        PICK("", "", "", " if=$x"));

    for (size_t i = 2 + below(5); i > 0; i--) {
        apf_field_t field = below(APF_FIELD_COUNT);

        (void) fprintf(out, " %s=%s", apf_field_names[field].data,
            random_alternative(field));
    }

    (void) fputs("\n", out);
}


static void
write_rule(FILE *out)
{
    (void) fputs("  - subjects:\n", out);

    /* Many subjects with many entries are indexed in another way. */
    bool large = below(20) == 0;

    for (size_t i = 0; large && i < 20; i++) {
        (void) fprintf(out, "    - {kind: User, user: {name: u%zu}}\n", i);
    }

    for (size_t i = 1 + below(2); i > 0; i--) {
        (void) fprintf(out, "    - {kind: %s}}\n",
            PICK("User, user: {name: ann", "User, user: {name: '*'",
                "User, user: {name: 'a*'", "Group, group: {name: dev",
                "Group, group: {name: '*'",
                "Group, group: {name: 'system:authenticated'",
                "ServiceAccount, serviceAccount: {namespace: a, name: b",
                "ServiceAccount, serviceAccount: {namespace: a, name: '*'"));
    }

    (void) fputs("    resourceRules:\n", out);

    for (size_t i = large ? 20 : 1 + below(2); i > 0; i--) {
        (void) fprintf(out,
            "    - {verbs: [%s], apiGroups: [%s], resources: [%s], %s}\n",
            PICK("'*'", "get", "list, watch", "create"),
            PICK("'*'", "''", "apps"),
            PICK("'*'", "pods", "pods/log, jobs", "'pods/*'"),
            PICK("", "clusterScope: true", "namespaces: ['*']",
                "namespaces: [shop]", "namespaces: [lab], clusterScope: true",
                "namespaces: ['*'], clusterScope: true"));
    }

    if (below(2) == 0) {
        (void) fprintf(out,
            "    nonResourceRules: [{verbs: [%s], nonResourceURLs: ['%s']}]\n",
            PICK("'*'", "get", "post"), PICK("*", "/", "/a", "/a/", "/a/*"));
    }
}


static void
write_manifest(FILE *out, size_t number)
{
    (void) fprintf(out,
        "---\n" MANIFEST_V1 "kind: FlowSchema\nmetadata: {name: m%zu}\nspec:\n"
        "  matchingPrecedence: %zu\n"
        "  priorityLevelConfiguration: {name: %s}\n  rules:\n",
        number, 2 + below(20),
        PICK("catch-all", "catch-all", "exempt", "gone"));

    for (size_t i = 1 + below(2); i > 0; i--) {
        write_rule(out);
    }
}


static char *
random_text(size_t count, void (*write)(FILE *out, size_t number))
{
    char *text;
    size_t len;
    FILE *out = open_memstream(&text, &len);

    for (size_t i = 0; i < count; i++) {
        write(out, i);
    }

    (void) fclose(out);

    return text;
}


static apf_request_t *
random_request(void)
{
    const char *path =
        below(3) == 0
            ? PICK("/", "/a", "/ab", "/a/", "/a/b", "/./a", "/healthz", "/api")
            : zone_repeat(PICK("/api/v1", "/apis/apps/v1", "/./api/v1"),
                PICK("", "/namespaces/shop", "/namespaces/lab"), 1,
                PICK("/pods", "/pods/a", "/pods/a/log", "/jobs"));

    return zone_request((call_t) {
        PICK("", "ann", "amy", "bob", "u3", "u17", "system:anonymous",
            "system:serviceaccount:a:b", "system:serviceaccount:a:c"),
        PICK("", "", "dev", "ops,dev,ops", "x,ops", "system:unauthenticated"),
        PICK("a.test", "b.test", ""),
        PICK("GET", "GET", "HEAD", "POST", "DELETE"),
        zone_repeat(path, PICK("", "", "?x=1", "?watch=1&x=0"), 1, ""),
    });
}


static void
check_request(unsigned seed, bool *ever_chosen)
{
    apf_request_t *request = random_request();
    const apf_schema_t *expected = reference_classify(request);
    apf_explanation_t explanation;

    assert_true(apf_explain(zone.classifier, request, &explanation));

    if (explanation.schema != expected) {
        fail_msg("seed %u: %.*s went to %s, not %s", seed,
            APF_STR_ARG(request->target.path),
            explanation.schema->object.name.data, expected->object.name.data);
    }

    assert_int_equal(explanation.miss_count, expected->index);
    apf_arena_free(&explanation.arena);

    *ever_chosen |= expected->object.source != APF_SOURCE_BUILT_IN;
}


static void
the_index_finds_the_first_match(void **state)
{
    size_t telling_policies = 0;

    for (unsigned seed = 1; seed <= POLICIES; seed++) {
        random_state = seed;

        char *directives = random_text(below(60), write_directive);
        char *manifests = random_text(below(8), write_manifest);
        bool telling = false;

        zone_load(directives, manifests);

        for (size_t i = 0; i < REQUESTS; i++) {
            check_request(seed, &telling);
        }

        telling_policies += telling;
        free(directives);
        free(manifests);
    }

    assert_true(telling_policies > POLICIES * 9 / 10);
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_index_finds_the_first_match),
    };

    return cmocka_run_group_tests(tests, NULL, zone_free);
}
