/*
 * Choosing each clause's anchor, and listing the clause under it.
 */

#include "classify/apf_index.h"

#include "classify/apf_trial.h"


/*
 * Listing every clause of a rule under every one of its subjects takes their
 * product in memory, so it is done only if there are few of either.
 */
#define APF_INDEX_FEW 16

/* In clauses tried for nothing: what it costs to use a value that many have. */
#define APF_INDEX_COMMON 8


/* How many clauses ask for each value. The data of a term is a size_t. */
typedef struct {
    apf_terms_t fields[APF_FIELD_COUNT];
    apf_arena_t arena;
} apf_census_t;


static bool
apf_test_can_anchor(const apf_test_t *test)
{
    size_t count = apf_test_outline(test)->count;

    return count != 0
           && (count <= APF_INDEX_FEW || test->clause_count <= APF_INDEX_FEW);
}


/* The data of this term in another set, added and zeroed if it is new there. */
static void *
apf_term_data(apf_terms_t *terms, apf_arena_t *arena, const apf_term_t *like,
    size_t data_bytes)
{
    apf_term_t *term = apf_terms_add(terms, arena, like->text, like->is_prefix);

    if (term != NULL && term->data == NULL) {
        term->data = apf_arena_alloc(arena, 1, data_bytes);
    }

    return term != NULL ? term->data : NULL;
}


static bool
apf_census_add(apf_census_t *census, const apf_clause_t *clause)
{
    for (size_t i = 0; i < clause->test_count; i++) {
        const apf_test_t *test = clause->tests[i];
        const apf_terms_t *terms = apf_test_outline(test);

        for (size_t j = 0; apf_test_can_anchor(test) && j < terms->count; j++) {
            size_t *count = apf_term_data(&census->fields[test->field],
                &census->arena, terms->items[j], sizeof(size_t));

            if (count == NULL) {
                return false;
            }

            (*count)++;
        }
    }

    return true;
}


/*
 * Most requests have a given method or implied group, and the fields after the
 * path are worth reading only for a good many clauses.
 */
static bool
apf_term_is_common(apf_field_t field, const apf_term_t *term)
{
    if (field == APF_FIELD_GROUP) {
        return apf_str_equal(term->text, APF_STR(APF_AUTHENTICATED))
               || apf_str_equal(term->text, APF_STR(APF_UNAUTHENTICATED));
    }

    return field == APF_FIELD_METHOD || field > APF_FIELD_PATH;
}


static size_t
apf_anchor_cost(const apf_census_t *census, const apf_test_t *test)
{
    const apf_terms_t *terms = apf_test_outline(test);
    size_t worst = 0;

    for (size_t i = 0; i < terms->count; i++) {
        const apf_term_t *term = terms->items[i];
        const apf_term_t *counted = apf_terms_find(&census->fields[test->field],
            term->text, term->is_prefix);

        size_t cost = *(const size_t *) counted->data;

        if (apf_term_is_common(test->field, term)) {
            cost += APF_INDEX_COMMON;
        }

        worst = cost > worst ? cost : worst;
    }

    return worst;
}


static const apf_test_t *
apf_anchor_choose(const apf_census_t *census, const apf_clause_t *clause)
{
    const apf_test_t *anchor = NULL;
    size_t least = SIZE_MAX;

    for (size_t i = 0; i < clause->test_count; i++) {
        const apf_test_t *test = clause->tests[i];

        size_t cost = apf_test_can_anchor(test) ? apf_anchor_cost(census, test)
                                                : SIZE_MAX;

        if (cost < least) {
            anchor = test;
            least = cost;
        }
    }

    return anchor;
}


static bool
apf_candidates_add(apf_candidates_t *list, apf_arena_t *arena,
    apf_candidate_t candidate)
{
    apf_candidate_t *items =
        apf_arena_grow(arena, list->items, list->count, sizeof(candidate));

    if (items == NULL) {
        return false;
    }

    items[list->count++] = candidate;
    list->items = items;

    return true;
}


static bool
apf_index_add(apf_index_t *index, apf_arena_t *arena,
    const apf_clause_t *clause, const apf_test_t *anchor)
{
    apf_candidate_t candidate = { clause, NULL };

    if (anchor == NULL) {
        return apf_candidates_add(&index->unanchored, arena, candidate);
    }

    apf_field_index_t *field = &index->fields[anchor->field];
    const apf_terms_t *terms = apf_test_outline(anchor);

    if (anchor->regex_count == 0) {
        candidate.passed = anchor;
    }

    if (field->terms.count == 0) {
        field->first = clause;
        index->used_fields |= 1U << anchor->field;
    }

    for (size_t i = 0; i < terms->count; i++) {
        apf_candidates_t *list = apf_term_data(&field->terms, arena,
            terms->items[i], sizeof(apf_candidates_t));

        if (list == NULL || !apf_candidates_add(list, arena, candidate)) {
            return false;
        }
    }

    return true;
}


static bool
apf_clause_always_matches(const apf_clause_t *clause)
{
    return clause->needs == 0 && clause->test_count == 0
           && !apf_clause_has_conditions(clause);
}


bool
apf_index_build(apf_index_t *index, apf_clauses_t *clauses)
{
    apf_census_t census = { 0 };
    size_t count = 0;
    bool ok = true;

    while (ok && count < clauses->count
           && !apf_clause_always_matches(&clauses->items[count]))
    {
        ok = apf_census_add(&census, &clauses->items[count++]);
    }

    index->end = clauses->items + count;

    for (size_t i = 0; ok && i < count; i++) {
        const apf_clause_t *clause = &clauses->items[i];

        ok = apf_index_add(index, &clauses->arena, clause,
            apf_anchor_choose(&census, clause));
    }

    apf_arena_free(&census.arena);

    return ok;
}
