/*
 * Telling an operator why a request gets its schema and no earlier one.
 */

#ifndef APF_EXPLAIN_H
#define APF_EXPLAIN_H

#include "classify/apf_classifier.h"


/* The reason quotes the request's own bytes: escape it where it is shown. */
typedef struct {
    const apf_schema_t *schema;
    apf_str_t reason;
} apf_miss_t;


typedef struct {
    const apf_schema_t *schema; /* as apf_classify() answers */
    bool matched;               /* false: it is only the last resort */

    apf_miss_t *misses; /* the schemas tried before it, in that order */
    size_t miss_count;

    apf_arena_t arena; /* holds the misses; the caller frees it */
} apf_explanation_t;


/* Returns false when memory runs out. The arena needs freeing even then. */
bool apf_explain(apf_classifier_t *classifier, apf_request_t *request,
    apf_explanation_t *explanation);


#endif /* APF_EXPLAIN_H */
