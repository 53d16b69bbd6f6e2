/*
 * Putting in words how far a request got with each schema that it missed.
 */

#include "classify/apf_explain.h"

#include "base/apf_text.h"
#include "classify/apf_trial.h"
#include "policy/apf_match.h"

#include <stdio.h>


#define APF_REASON_BYTES 1024
#define APF_QUOTED_BYTES 100
#define APF_MOST_LISTED  6


typedef struct {
    size_t len;
    bool full;
    char data[APF_REASON_BYTES + sizeof("...")];
} apf_reason_t;


/* How one clause fared. */
typedef struct {
    const apf_clause_t *clause;
    apf_verdict_t verdict;
    unsigned missing_facts;
    const apf_test_t *failed_test;
} apf_outcome_t;


/* How far a manifest's clause got. Each field passed adds to the last. */
enum {
    APF_WRONG_SUBJECT,
    APF_WRONG_KIND,
    APF_WRONG_FIELD
};


/* At most this many bytes, and no part of a UTF-8 character. */
static apf_str_t
apf_shorten(apf_str_t text, size_t len)
{
    if (text.len <= len) {
        return text;
    }

    while (len != 0 && (text.data[len] & 0xc0) == 0x80) {
        len--;
    }

    return apf_str_head(text, len);
}


static void
apf_say_text(apf_reason_t *reason, apf_str_t text)
{
    if (reason->full || text.len == 0) {
        return;
    }

    apf_str_t part = apf_shorten(text, APF_REASON_BYTES - reason->len);

    memcpy(reason->data + reason->len, part.data, part.len);
    reason->len += part.len;

    if (part.len != text.len) {
        memcpy(reason->data + reason->len, "...", sizeof("..."));
        reason->len += strlen("...");
        reason->full = true;
    }
}


static void
apf_say(apf_reason_t *reason, const char *words)
{
    apf_say_text(reason, apf_str(words));
}


static void
apf_say_number(apf_reason_t *reason, size_t number)
{
    char digits[sizeof("18446744073709551615")];

    (void) snprintf(digits, sizeof(digits), "%zu", number);
    apf_say(reason, digits);
}


static void
apf_say_quoted(apf_reason_t *reason, const char *before, apf_str_t value,
    const char *after)
{
    apf_str_t part = apf_shorten(value, APF_QUOTED_BYTES);

    apf_say(reason, "\"");
    apf_say(reason, before);
    apf_say_text(reason, part);
    apf_say(reason, part.len != value.len ? "..." : "");
    apf_say(reason, after);
    apf_say(reason, "\"");
}


/* Leads up to item i of a list. Returns false when the list is over. */
static bool
apf_say_list(apf_reason_t *reason, size_t i, size_t count, const char *last)
{
    if (i == count) {
        return false;
    }

    if (i != 0) {
        apf_say(reason, i + 1 == count || i == APF_MOST_LISTED ? last : ", ");
    }

    if (i == APF_MOST_LISTED) {
        apf_say_number(reason, count - i);
        apf_say(reason, " more");
    }

    return i != APF_MOST_LISTED;
}


static void
apf_say_groups(apf_reason_t *reason, const apf_trial_t *trial)
{
    apf_strings_t groups = trial->request->identity.groups;
    size_t count = groups.count + (trial->implied_group.len != 0);

    apf_say(reason, count == 0 ? "no group" : "");

    for (size_t i = 0; apf_say_list(reason, i, count, " and "); i++) {
        apf_say_quoted(reason, "",
            i < groups.count ? groups.items[i] : trial->implied_group, "");
    }
}


static void
apf_say_test(apf_reason_t *reason, apf_trial_t *trial, const apf_test_t *test)
{
    const apf_terms_t *terms = &test->terms;
    size_t count = terms->count + test->regex_count;

    if (test->field == APF_FIELD_GROUP) {
        apf_say(reason, "the caller is in ");
        apf_say_groups(reason, trial);
        apf_say(reason, ", not in ");

    } else {
        apf_say_text(reason, apf_field_names[test->field]);
        apf_say(reason, " is ");
        apf_say_quoted(reason, "", apf_trial_value(trial, test->field), "");
        apf_say(reason, ", not ");
    }

    for (size_t i = 0; apf_say_list(reason, i, count, " or "); i++) {
        if (i < terms->count) {
            apf_say_quoted(reason, "", terms->items[i]->text,
                terms->items[i]->is_prefix ? "*" : "");
            continue;
        }

        const apf_pattern_t *regex = test->regexes[i - terms->count].pattern;

        apf_say_quoted(reason, regex->kind == APF_PATTERN_REGEX ? "~" : "~*",
            regex->text, "");
    }
}


static const char *
apf_missing_fact_words(unsigned facts)
{
    if (facts & APF_FACT_RESOURCE) {
        return "the path does not name a Kubernetes resource";
    }

    if (facts & APF_FACT_NAMESPACED) {
        return "the request is in no namespace";
    }

    if (facts & APF_FACT_NO_DOT_SEGMENTS) {
        return "a path with \".\" or \"..\" segments, or \"#\", is never exempt";
    }

    return "the request has a query or a body, or was respelled, rewritten or "
           "redirected";
}


static void
apf_say_outcome(apf_reason_t *reason, apf_trial_t *trial, apf_outcome_t outcome)
{
    if (outcome.verdict != APF_NO) {
        apf_say(reason,
            "a regular expression needed too many steps, and such "
            "a request gets the worst level that it might have had");

    } else if (outcome.missing_facts != 0) {
        apf_say(reason, apf_missing_fact_words(outcome.missing_facts));

    } else if (outcome.failed_test != NULL) {
        apf_say_test(reason, trial, outcome.failed_test);

    } else {
        const apf_match_t *match = outcome.clause->schema->match;
        size_t count = match->condition_count;

        for (size_t i = 0; apf_say_list(reason, i, count, " and "); i++) {
            apf_say_quoted(reason, "if=", match->conditions[i].source, "");
        }

        apf_say(reason, count == 1 ? " is empty or 0" : " are empty or 0");
    }
}


static void
apf_say_subjects(apf_reason_t *reason, apf_trial_t *trial,
    const apf_rule_t *rule)
{
    static const char *const kinds[] = {
        [APF_SUBJECT_USER] = "user ",
        [APF_SUBJECT_GROUP] = "group ",
        [APF_SUBJECT_SERVICE_ACCOUNT] = "service account ",
    };

    apf_say(reason, "user ");
    apf_say_quoted(reason, "", apf_trial_value(trial, APF_FIELD_USER), "");
    apf_say(reason, " in ");
    apf_say_groups(reason, trial);
    apf_say(reason, " is not ");

    for (size_t i = 0; apf_say_list(reason, i, rule->subject_count, " or ");
         i++) {
        const apf_subject_t *subject = &rule->subjects[i];

        apf_say(reason, kinds[subject->kind]);
        apf_say_quoted(reason, "", subject->name, "");

        if (subject->kind == APF_SUBJECT_SERVICE_ACCOUNT) {
            apf_say(reason, " of ");
            apf_say_quoted(reason, "", subject->namespace_name, "");
        }
    }
}


static apf_outcome_t
apf_outcome(apf_trial_t *trial, const apf_clause_t *clause)
{
    apf_verdict_t verdict = apf_trial_clause(trial, clause, NULL);

    return (apf_outcome_t) { clause, verdict, trial->missing_facts,
        trial->failed_test };
}


static unsigned
apf_outcome_progress(apf_trial_t *trial, apf_outcome_t outcome)
{
    bool for_resources = outcome.clause->needs & APF_FACT_RESOURCE;

    apf_field_t field = outcome.missing_facts == 0 && outcome.failed_test
                            ? outcome.failed_test->field
                            : APF_FIELD_PATH;

    if (field == APF_FIELD_USER || field == APF_FIELD_GROUP) {
        return APF_WRONG_SUBJECT;
    }

    if (for_resources != apf_request_kube(trial->request)->is_resource) {
        return APF_WRONG_KIND;
    }

    return APF_WRONG_FIELD + field;
}


/* Tells of the rule's clause that came nearest. Returns the next rule's first.
 */
static const apf_clause_t *
apf_say_rule(apf_reason_t *reason, apf_trial_t *trial, apf_clause_span_t rest)
{
    const apf_clause_t *clause = rest.first;
    apf_outcome_t nearest = apf_outcome(trial, clause);

    while (++clause < rest.end && clause->rule == rest.first->rule) {
        apf_outcome_t outcome = apf_outcome(trial, clause);

        if (apf_outcome_progress(trial, outcome)
            > apf_outcome_progress(trial, nearest)) {
            nearest = outcome;
        }
    }

    const char *list = apf_request_kube(trial->request)->is_resource
                           ? "resourceRules"
                           : "nonResourceRules";

    apf_say(reason, reason->len != 0 ? "; rules[" : "rules[");
    apf_say_number(reason, rest.first->rule);

    switch (apf_outcome_progress(trial, nearest)) {

    case APF_WRONG_SUBJECT:
        apf_say(reason, "].subjects: ");
        apf_say_subjects(reason, trial,
            &rest.first->schema->rules[rest.first->rule]);
        break;

    case APF_WRONG_KIND:
        apf_say(reason, "]: it has no ");
        apf_say(reason, list);
        apf_say(reason, ", which this path needs");
        break;

    default:
        apf_say(reason, "].");
        apf_say(reason, list);
        apf_say(reason, "[");
        apf_say_number(reason, nearest.clause->entry);
        apf_say(reason, "]: ");
        apf_say_outcome(reason, trial, nearest);
    }

    return clause;
}


static void
apf_say_schema(apf_reason_t *reason, apf_trial_t *trial,
    const apf_schema_t *schema, apf_clause_span_t own)
{
    if (schema->level == NULL) {
        apf_say(reason, "its priority level ");
        apf_say_quoted(reason, "", schema->level_name, "");
        apf_say(reason, " does not exist");

    } else if (own.first == own.end) {
        apf_say(reason, "it has no rules");

    } else if (schema->match != NULL) {
        apf_say_outcome(reason, trial, apf_outcome(trial, own.first));

    } else {
        while (own.first < own.end) {
            own.first = apf_say_rule(reason, trial, own);
        }
    }
}


static bool
apf_schema_may_match(const apf_clauses_t *clauses, const apf_schema_t *schema,
    apf_request_t *request)
{
    apf_trial_t trial;

    apf_trial_start(&trial, request);

    for (size_t i = 0; i < clauses->count; i++) {
        if (clauses->items[i].schema == schema
            && apf_trial_clause(&trial, &clauses->items[i], NULL) != APF_NO)
        {
            return true;
        }
    }

    return false;
}


bool
apf_explain(apf_classifier_t *classifier, apf_request_t *request,
    apf_explanation_t *explanation)
{
    const apf_clauses_t *clauses = apf_classifier_clauses(classifier);
    const apf_policy_t *policy = clauses->policy;
    const apf_schema_t *chosen = apf_classify(classifier, request);

    *explanation = (apf_explanation_t) {
        .schema = chosen,
        .matched = apf_schema_may_match(clauses, chosen, request),
    };

    size_t count = explanation->matched ? chosen->index : policy->schema_count;

    explanation->misses =
        apf_arena_alloc(&explanation->arena, count, sizeof(apf_miss_t));

    if (explanation->misses == NULL) {
        return false;
    }

    apf_clause_span_t own = { 0 };
    apf_trial_t trial;

    apf_trial_start(&trial, request);

    for (size_t i = 0; i < count; i++) {
        apf_reason_t reason = { 0 };
        apf_miss_t *miss = &explanation->misses[i];

        miss->schema = policy->schemas[i];
        own = apf_clauses_of(clauses, miss->schema, own.end);
        apf_say_schema(&reason, &trial, miss->schema, own);

        miss->reason = apf_arena_copy(&explanation->arena,
            (apf_str_t) { reason.len, reason.data });

        if (miss->reason.data == NULL) {
            return false;
        }

        explanation->miss_count++;
    }

    return true;
}
