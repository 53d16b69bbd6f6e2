/*
 * Whether one clause covers another, and the search for one that does.
 */

#include "classify/apf_shadow.h"

#include "classify/apf_trial.h"


/* In comparisons: what each clause may spend, and what all of them share. */
#define APF_SHADOW_OWN_EFFORT    64
#define APF_SHADOW_SHARED_EFFORT 1000000


/* The search for an earlier clause that matches all that a later one does. */
typedef struct {
    const apf_clause_t *later;
    unsigned facts; /* that the requests in question all have */
    size_t effort;
} apf_cover_t;


static bool
apf_cover_spend(apf_cover_t *cover, size_t effort)
{
    bool enough = effort <= cover->effort;

    cover->effort = enough ? cover->effort - effort : 0;

    return enough;
}


static bool
apf_test_covers_term(apf_cover_t *cover, const apf_test_t *test,
    const apf_term_t *term)
{
    if (term->is_prefix) {
        return apf_terms_have_prefix_of(&test->terms, term->text);
    }

    for (size_t i = 0; i < test->regex_count; i++) {
        if (apf_regex_match(test->regexes[i].regex, term->text, &cover->effort)
            == APF_YES)
        {
            return true;
        }
    }

    return apf_terms_match(&test->terms, term->text);
}


static bool
apf_test_covers_regex(const apf_test_t *test, const apf_pattern_t *pattern)
{
    for (size_t i = 0; i < test->regex_count; i++) {
        if (test->regexes[i].pattern->kind >= pattern->kind
            && apf_str_equal(test->regexes[i].pattern->text, pattern->text))
        {
            return true;
        }
    }

    return false;
}


/* Whether the clause has a test on this field that keeps the value out. */
static bool
apf_clause_excludes(const apf_clause_t *clause, apf_field_t field,
    apf_str_t value)
{
    const apf_test_t *test = apf_clause_test(clause, field);

    return test != NULL && test->regex_count == 0
           && !apf_terms_match(&test->terms, value);
}


static bool
apf_test_covers_by_implied_group(const apf_test_t *test,
    const apf_clause_t *later)
{
    if (test->field != APF_FIELD_GROUP
        || !apf_terms_match(&test->terms, APF_STR(APF_AUTHENTICATED)))
    {
        return false;
    }

    return apf_terms_match(&test->terms, APF_STR(APF_UNAUTHENTICATED))
           || apf_clause_excludes(later, APF_FIELD_USER, APF_STR(APF_ANONYMOUS))
           || apf_clause_excludes(later, APF_FIELD_GROUP,
               APF_STR(APF_UNAUTHENTICATED));
}


static bool
apf_test_covers(apf_cover_t *cover, const apf_test_t *test)
{
    const apf_test_t *narrow = apf_clause_test(cover->later, test->field);

    if (apf_test_covers_by_implied_group(test, cover->later)) {
        return true;
    }

    if (narrow == NULL) {
        return false;
    }

    for (size_t i = 0; i < narrow->terms.count; i++) {
        if (!apf_cover_spend(cover, 1)
            || !apf_test_covers_term(cover, test, narrow->terms.items[i]))
        {
            return false;
        }
    }

    for (size_t i = 0; i < narrow->regex_count; i++) {
        if (!apf_cover_spend(cover, test->regex_count)
            || !apf_test_covers_regex(test, narrow->regexes[i].pattern))
        {
            return false;
        }
    }

    return true;
}


static bool
apf_match_has_condition(const apf_match_t *match, const apf_value_t *condition)
{
    for (size_t i = 0; i < match->condition_count; i++) {
        if (apf_str_equal(match->conditions[i].source, condition->source)) {
            return true;
        }
    }

    return false;
}


static bool
apf_conditions_cover(const apf_clause_t *earlier, const apf_clause_t *later)
{
    if (!apf_clause_has_conditions(earlier)) {
        return true;
    }

    if (!apf_clause_has_conditions(later)) {
        return false;
    }

    const apf_match_t *match = later->schema->match;

    for (size_t i = 0; i < match->condition_count; i++) {
        if (!apf_match_has_condition(earlier->schema->match,
                &match->conditions[i])) {
            return false;
        }
    }

    return true;
}


static bool
apf_clause_covers(apf_cover_t *cover, const apf_clause_t *earlier)
{
    if ((earlier->needs & ~cover->facts) != 0) {
        return false;
    }

    for (size_t i = 0; i < earlier->test_count; i++) {
        if (!apf_test_covers(cover, earlier->tests[i])) {
            return false;
        }
    }

    return apf_conditions_cover(earlier, cover->later);
}


static const apf_schema_t *
apf_cover_search_list(apf_cover_t *cover, const apf_candidates_t *list)
{
    for (size_t i = 0; i < list->count && apf_cover_spend(cover, 1); i++) {
        const apf_clause_t *earlier = list->items[i].clause;

        if (earlier->schema->index >= cover->later->schema->index) {
            break;
        }

        if (apf_clause_covers(cover, earlier)) {
            return earlier->schema;
        }
    }

    return NULL;
}


static const apf_schema_t *
apf_cover_search_value(apf_cover_t *cover, const apf_terms_t *terms,
    apf_str_t value)
{
    const apf_term_t *term = apf_terms_exact(terms, value);
    const apf_schema_t *found =
        term != NULL ? apf_cover_search_list(cover, term->data) : NULL;

    for (size_t cursor = 0;
         !found && (term = apf_terms_next_prefix(terms, value, &cursor));)
    {
        found = apf_cover_search_list(cover, term->data);
    }

    return found;
}


/* A clause that covers all of a test's values is listed under any one of them.
 */
static const apf_schema_t *
apf_cover_search(apf_cover_t *cover, const apf_index_t *index)
{
    const apf_clause_t *later = cover->later;
    const apf_schema_t *found = NULL;

    if (index->end < later && index->end->schema != later->schema) {
        return index->end->schema;
    }

    for (size_t i = 0; i < later->test_count && found == NULL; i++) {
        const apf_test_t *test = later->tests[i];
        const apf_terms_t *terms =
            test->terms.count != 0 ? &test->terms : &test->outline;

        if (terms->count != 0) {
            found = apf_cover_search_value(cover,
                &index->fields[test->field].terms, terms->items[0]->text);
        }
    }

    if (found == NULL) {
        found = apf_cover_search_value(cover,
            &index->fields[APF_FIELD_GROUP].terms, APF_STR(APF_AUTHENTICATED));
    }

    return found ? found : apf_cover_search_list(cover, &index->unanchored);
}


apf_shadow_t
apf_shadow_find(const apf_clauses_t *clauses, const apf_index_t *index,
    apf_clause_span_t own)
{
    /* A manifest needs a clause of each kind to cover one of a directive. */
    static const unsigned kinds[] = { APF_FACT_RESOURCE,
        APF_FACT_NON_RESOURCE };

    apf_shadow_t shadow = { 0 };

    for (const apf_clause_t *later = own.first; later < own.end; later++) {
        /* Nobody writes a schema just for the paths that have dot segments. */
        unsigned facts = later->needs | APF_FACT_NO_DOT_SEGMENTS;

        if (apf_clause_excludes(later, APF_FIELD_NAMESPACE, APF_STR(""))) {
            facts |= APF_FACT_NAMESPACED;
        }

        for (size_t i = 0; i < APF_COUNT(kinds); i++) {
            if (later->needs & kinds[1 - i]) {
                continue;
            }

            apf_cover_t cover = { later, facts | kinds[i],
                APF_SHADOW_OWN_EFFORT
                    + APF_SHADOW_SHARED_EFFORT / clauses->count };

            const apf_schema_t *by = apf_cover_search(&cover, index);

            if (by == NULL) {
                return (apf_shadow_t) { 0 };
            }

            shadow.schema = shadow.schema != NULL ? shadow.schema : by;
            shadow.with_others |= by != shadow.schema;
        }
    }

    return shadow;
}
