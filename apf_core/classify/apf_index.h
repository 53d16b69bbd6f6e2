/*
 * Finding the few clauses that could match a request.
 *
 * Each clause is listed under the values of one of its tests, its anchor: the
 * one that it shares with the fewest other clauses. A request can match only
 * the clauses listed under its own values, and those that have no anchor.
 * A regular expression is listed under its literal prefix.
 */

#ifndef APF_INDEX_H
#define APF_INDEX_H

#include "classify/apf_clause.h"


typedef struct {
    const apf_clause_t *clause;
    const apf_test_t *passed; /* by any request that reaches this list */
} apf_candidate_t;


typedef struct {
    apf_candidate_t *items; /* in the order of the clauses */
    size_t count;
    uint64_t visit; /* the last search that tried them */
} apf_candidates_t;


typedef struct {
    apf_terms_t terms;         /* whose data are apf_candidates_t */
    const apf_clause_t *first; /* the earliest listed */
} apf_field_index_t;


typedef struct {
    apf_field_index_t fields[APF_FIELD_COUNT];
    unsigned used_fields; /* a bit for each that lists any clause */
    apf_candidates_t unanchored;

    /* The first clause that matches every request, or one past the last. */
    const apf_clause_t *end;
} apf_index_t;


/* Fills a zeroed index, in the clauses' arena. False when memory runs out. */
bool apf_index_build(apf_index_t *index, apf_clauses_t *clauses);


#endif /* APF_INDEX_H */
