/*
 * Manifests get the verdict, the faulty field and the defaults that
 * kube-apiserver gave them.
 */

#include "support/manifest_assert.h"
#include "support/recording.h"


#define HAND_FIELD  "spec.limited.limitResponse.queuing.handSize"
#define SCOPE_FIELD "spec.rules[0].resourceRules[0].namespaces"


/* What Kubernetes refuses and we load on purpose, with the field it blames. */
static const struct {
    const char *id;
    const char *field;
} differences[] = {
    { "level/retired-version", "apiVersion" },
    { "seed/level", HAND_FIELD },
    { "level/entropy-16-of-16", HAND_FIELD },
    { "level/entropy-11-of-64", HAND_FIELD },
    { "level/entropy-one-queue-more", HAND_FIELD },
    { "seed/schema", SCOPE_FIELD },
    { "schema/no-scope", SCOPE_FIELD },
    { "schema/url-verb-is-a-method",
        "spec.rules[0].nonResourceRules[0].verbs" },
    { "level/exempt-under-another-name", "spec.type" },
    { "mandatory/exempt-level-limited", "spec" },
    { "mandatory/catch-all-level-shares", "spec" },
    { "mandatory/catch-all-level-queues", "spec" },
    { "mandatory/exempt-schema-subject", "spec" },
    { "mandatory/catch-all-schema-precedence", "spec" },
    { "mandatory/catch-all-schema-reordered", "spec" },

    /* kubectl resolves these before the server sees them. */
    { "merge/overridden", "spec.limited.lendablePercent" },
    { "merge/overlapping", "spec.limited.lendablePercent" },
};


/* The text of the cases not yet replayed. */
static char *lines;


static void
drop_indexes(char *path)
{
    for (char *open; (open = strchr(path, '[')) != NULL;) {
        char *rest = strchr(open, ']') + 1;

        memmove(open, rest, strlen(rest) + 1);
    }
}


/* We may be the more exact, and name the item of a list or a map. */
static bool
is_blamed(const char *field, const apf_node_t *error)
{
    const char *theirs = recording_member(error, "field")->text.data;
    const char *reason = recording_member(error, "reason")->text.data;
    char ours[APF_MESSAGE_BYTES];

    (void) snprintf(ours, sizeof(ours), "%s", field);

    if (strcmp(reason, "DuplicateKey") == 0) {
        return strcmp(strrchr(ours, '.') + 1, theirs) == 0;
    }

    if (strcmp(reason, "WrongType") == 0) {
        drop_indexes(ours);
    }

    if (strncmp(ours, theirs, strlen(theirs)) != 0) {
        return false;
    }

    const char *rest = ours + strlen(theirs);

    return rest[0] == '\0' || (rest[0] == '[' && strchr(rest, '.') == NULL)
           || strncmp(theirs, "metadata.", 9) == 0;
}


static bool
is_among_errors(const char *field, const apf_node_t *errors)
{
    for (size_t i = 0; i < errors->count; i++) {
        if (is_blamed(field, errors->entries[i].value)) {
            return true;
        }
    }

    return errors->count == 0;
}


static void
check_refused(const char *id, const char *outcome, const apf_node_t *errors)
{
    for (size_t i = 0; i < APF_COUNT(differences); i++) {
        if (strcmp(id, differences[i].id) == 0) {
            assert_true(is_among_errors(differences[i].field, errors));
            assert_null(strstr(outcome, "error: "));
            return;
        }
    }

    const char *named = strstr(outcome, ": field \"");
    char field[256];

    if (named == NULL || sscanf(named, ": field \"%255[^\"]", field) != 1
        || !is_among_errors(field, errors))
    {
        fail_msg("%s: %s", id, outcome);
    }
}


/* The stored spec, last on its line, has every default written out. */
static void
check_accepted(const char *id, const char *outcome, const char *line)
{
    char noun[8];
    char name[APF_MAX_NAME_BYTES + 1];
    char *stored;

    if (sscanf(outcome, "%7[a-z] %253[^:]", noun, name) != 2) {
        fail_msg("%s: %s", id, outcome);
    }

    assert_true(
        asprintf(&stored,
            "{apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: %s, "
            "metadata: {name: '%s'}%s",
            noun[0] == 'l' ? "PriorityLevelConfiguration" : "FlowSchema", name,
            strstr(line, ",\"spec\":"))
        > 0);

    assert_outcome(stored, outcome);
    free(stored);
}


static void
replay_case(const apf_node_t *root)
{
    const char *line = strsep(&lines, "\n");
    const char *id = recording_member(root, "id")->text.data;
    char *outcome =
        strdup(manifest_outcome(recording_member(root, "manifest")->text));

    if (recording_member(root, "accepted")->number != 0) {
        check_accepted(id, outcome, line);

    } else {
        check_refused(id, outcome, recording_member(root, "errors"));
    }

    free(outcome);
}


static size_t
replay(const char *path)
{
    char *content = (char *) manifest_file(path).data;

    lines = content;

    size_t count = recording_replay(path, replay_case);

    free(content);

    return count;
}


static void
the_rules_of_the_api_are_kubernetes_own(void **state)
{
    assert_int_equal(replay("t/data/validate/cases.jsonl"), 118);
}


static void
scalars_nulls_and_metadata_read_as_in_kubernetes(void **state)
{
    assert_int_equal(replay("t/data/validate/edges.jsonl"), 115);
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_rules_of_the_api_are_kubernetes_own),
        cmocka_unit_test(scalars_nulls_and_metadata_read_as_in_kubernetes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
