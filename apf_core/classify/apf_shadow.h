/*
 * Finding that earlier schemas leave nothing for a later one to match.
 *
 * The search is bounded, and compares clauses one with one, so it may overlook
 * a shadow.
 */

#ifndef APF_SHADOW_H
#define APF_SHADOW_H

#include "classify/apf_index.h"


typedef struct {
    const apf_schema_t *schema; /* NULL: no shadow was found */
    bool with_others;
} apf_shadow_t;


apf_shadow_t apf_shadow_find(const apf_clauses_t *clauses,
    const apf_index_t *index, apf_clause_span_t own);


#endif /* APF_SHADOW_H */
