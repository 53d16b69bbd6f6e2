/*
 * The one form to which directives and manifests are both lowered.
 *
 * A schema matches if any of its clauses does. A clause matches if the request
 * has the facts that it needs, passes each of its tests, and makes one of the
 * schema's conditions true.
 */

#ifndef APF_CLAUSE_H
#define APF_CLAUSE_H

#include "classify/apf_regex.h"
#include "classify/apf_terms.h"


typedef enum {
    APF_FACT_BARE = 1,
    APF_FACT_NO_DOT_SEGMENTS = 2,

    /* These three are known only once the path is read as Kubernetes does. */
    APF_FACT_RESOURCE = 4,
    APF_FACT_NON_RESOURCE = 8,
    APF_FACT_NAMESPACED = 16
} apf_fact_t;

#define APF_KUBE_FACTS                                                         \
    (APF_FACT_RESOURCE | APF_FACT_NON_RESOURCE | APF_FACT_NAMESPACED)


typedef struct {
    const apf_pattern_t *pattern;
    const apf_regex_t *regex;
} apf_test_regex_t;


/* A field must have one of these values. A rule's clauses share its subjects.
 */
typedef struct {
    apf_field_t field;
    apf_terms_t terms;
    apf_test_regex_t *regexes;
    size_t regex_count;
    size_t clause_count;

    /* Its terms and its expressions' prefixes; empty unless each has one. */
    apf_terms_t outline;
} apf_test_t;


typedef struct {
    const apf_schema_t *schema;
    unsigned needs; /* apf_fact_t bits */
    size_t test_count;
    const apf_test_t *tests[APF_FIELD_COUNT]; /* in the order of the fields */

    /* In a manifest: which rule, and which of its entries of that kind. */
    size_t rule;
    size_t entry;
} apf_clause_t;


/* A zeroed apf_clauses_t is empty. Dangling schemas have no clauses. */
typedef struct {
    const apf_policy_t *policy;
    apf_clause_t *items; /* in the order of their schemas */
    size_t count;
    apf_regex_engine_t *regex_engine; /* NULL until a pattern needs it */
    apf_arena_t arena;
} apf_clauses_t;


typedef struct {
    const apf_clause_t *first;
    const apf_clause_t *end;
} apf_clause_span_t;


bool apf_clauses_lower(apf_clauses_t *clauses, const apf_policy_t *policy,
    apf_report_t *report);

void apf_clauses_free(apf_clauses_t *clauses);

/* A schema's clauses, given the end of the previous schema's or else NULL. */
apf_clause_span_t apf_clauses_of(const apf_clauses_t *clauses,
    const apf_schema_t *schema, const apf_clause_t *from);

/* NULL if the clause takes any value of this field. */
const apf_test_t *apf_clause_test(const apf_clause_t *clause,
    apf_field_t field);


/* Terms that every value that passes must match. Empty if there are none. */
static inline const apf_terms_t *
apf_test_outline(const apf_test_t *test)
{
    return test->regex_count != 0 ? &test->outline : &test->terms;
}


static inline bool
apf_clause_has_conditions(const apf_clause_t *clause)
{
    const apf_match_t *match = clause->schema->match;

    return match != NULL && match->condition_count != 0;
}


#endif /* APF_CLAUSE_H */
