/*
 * Finding the first flow schema that matches a request.
 */

#ifndef APF_CLASSIFIER_H
#define APF_CLASSIFIER_H

#include "classify/apf_clause.h"
#include "classify/apf_request.h"


typedef struct apf_classifier_s apf_classifier_t;


/*
 * Compiles a finished policy, which must outlive it, and warns of likely
 * mistakes in it. NULL on an error.
 */
apf_classifier_t *apf_classifier_create(const apf_policy_t *policy,
    apf_report_t *report);

void apf_classifier_free(apf_classifier_t *classifier);

/* Always answers with a schema that has a level. One thread at a time. */
const apf_schema_t *apf_classify(apf_classifier_t *classifier,
    apf_request_t *request);

const apf_clauses_t *apf_classifier_clauses(const apf_classifier_t *classifier);


#endif /* APF_CLASSIFIER_H */
