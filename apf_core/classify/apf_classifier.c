/*
 * Building a classifier from a policy, and searching its index for a request.
 */

#include "classify/apf_classifier.h"

#include "classify/apf_index.h"
#include "classify/apf_review.h"
#include "classify/apf_trial.h"

#include <stdlib.h>


struct apf_classifier_s {
    apf_clauses_t clauses;
    apf_index_t index;

    /* The search in progress. */
    apf_trial_t trial;
    uint64_t visit;
    const apf_clause_t *best; /* the earliest known to match */
    bool in_doubt;
    uint64_t *doubts; /* by clause: the last visit left undecided */
};


apf_classifier_t *
apf_classifier_create(const apf_policy_t *policy, apf_report_t *report)
{
    apf_classifier_t *classifier = calloc(1, sizeof(apf_classifier_t));

    if (classifier == NULL) {
        apf_fail(report, (apf_origin_t) { 0 }, "out of memory");
        return NULL;
    }

    apf_clauses_t *clauses = &classifier->clauses;

    if (!apf_clauses_lower(clauses, policy, report)) {
        apf_classifier_free(classifier);
        return NULL;
    }

    classifier->doubts =
        apf_arena_alloc(&clauses->arena, clauses->count, sizeof(uint64_t));

    if (classifier->doubts == NULL
        || !apf_index_build(&classifier->index, clauses)) {
        apf_fail(report, (apf_origin_t) { 0 }, "out of memory");
        apf_classifier_free(classifier);
        return NULL;
    }

    apf_review(clauses, &classifier->index, report);

    return classifier;
}


const apf_clauses_t *
apf_classifier_clauses(const apf_classifier_t *classifier)
{
    return &classifier->clauses;
}


void
apf_classifier_free(apf_classifier_t *classifier)
{
    if (classifier != NULL) {
        apf_clauses_free(&classifier->clauses);
        free(classifier);
    }
}


static void
apf_search_list(apf_classifier_t *classifier, apf_candidates_t *list)
{
    /* A request may repeat a group any number of times. */
    if (list->visit == classifier->visit) {
        return;
    }

    list->visit = classifier->visit;

    for (size_t i = 0;
         i < list->count && list->items[i].clause < classifier->best; i++)
    {
        const apf_clause_t *clause = list->items[i].clause;

        apf_verdict_t verdict =
            apf_trial_clause(&classifier->trial, clause, list->items[i].passed);

        if (verdict == APF_YES) {
            classifier->best = clause;

        } else if (verdict == APF_UNDECIDED) {
            classifier->in_doubt = true;
            classifier->doubts[clause - classifier->clauses.items] =
                classifier->visit;
        }
    }
}


static APF_DETOUR void
apf_search_prefixes(apf_classifier_t *classifier, const apf_terms_t *terms,
    apf_str_t value)
{
    const apf_term_t *term;
    size_t cursor = 0;

    while ((term = apf_terms_next_prefix(terms, value, &cursor)) != NULL) {
        apf_search_list(classifier, term->data);
    }
}


static inline void
apf_search_value(apf_classifier_t *classifier, const apf_terms_t *terms,
    apf_str_t value)
{
    const apf_term_t *term = apf_terms_exact(terms, value);

    if (term != NULL) {
        apf_search_list(classifier, term->data);
    }

    if (terms->prefix_length_count != 0) {
        apf_search_prefixes(classifier, terms, value);
    }
}


static inline void
apf_search_field(apf_classifier_t *classifier, apf_field_t field)
{
    const apf_field_index_t *index = &classifier->index.fields[field];

    if (index->first >= classifier->best) {
        return;
    }

    if (field == APF_FIELD_GROUP) {
        apf_strings_t groups = classifier->trial.request->identity.groups;

        for (size_t i = 0; i < groups.count; i++) {
            apf_search_value(classifier, &index->terms, groups.items[i]);
        }
    }

    apf_search_value(classifier, &index->terms,
        apf_trial_value(&classifier->trial, field));
}


static bool
apf_level_is_worse(const apf_level_t *a, const apf_level_t *b)
{
    if (a->queuing.kind == APF_LEVEL_EXEMPT) {
        return false;
    }

    if (b->queuing.kind == APF_LEVEL_EXEMPT) {
        return true;
    }

    return a->seats.nominal != b->seats.nominal
               ? a->seats.nominal < b->seats.nominal
               : a->seats.upper < b->seats.upper;
}


/*
 * Defeating a regular expression must neither win its schema nor dodge it, so
 * of all the schemas that might be the first to match, the worst is taken.
 */
static APF_DETOUR const apf_schema_t *
apf_search_worst(const apf_classifier_t *classifier, const apf_schema_t *schema)
{
    const apf_clause_t *clauses = classifier->clauses.items;

    for (size_t i = 0; &clauses[i] < classifier->best; i++) {
        if (classifier->doubts[i] == classifier->visit
            && apf_level_is_worse(clauses[i].schema->level, schema->level))
        {
            schema = clauses[i].schema;
        }
    }

    return schema;
}


const apf_schema_t *
apf_classify(apf_classifier_t *classifier, apf_request_t *request)
{
    apf_trial_start(&classifier->trial, request);

    classifier->visit++;
    classifier->best = classifier->index.end;
    classifier->in_doubt = false;

    for (unsigned fields = classifier->index.used_fields; fields != 0;
         fields &= fields - 1)
    {
        apf_search_field(classifier, (apf_field_t) __builtin_ctz(fields));
    }

    if (classifier->index.unanchored.count != 0) {
        apf_search_list(classifier, &classifier->index.unanchored);
    }

    const apf_clauses_t *clauses = &classifier->clauses;

    const apf_schema_t *schema =
        classifier->best != clauses->items + clauses->count
            ? classifier->best->schema
            : clauses->policy->catch_all_schema;

    return classifier->in_doubt ? apf_search_worst(classifier, schema) : schema;
}
