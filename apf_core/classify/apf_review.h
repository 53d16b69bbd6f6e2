/*
 * Warnings about a policy that is valid, but can hardly be what was meant.
 */

#ifndef APF_REVIEW_H
#define APF_REVIEW_H

#include "classify/apf_index.h"


void apf_review(const apf_clauses_t *clauses, const apf_index_t *index,
    apf_report_t *report);


#endif /* APF_REVIEW_H */
