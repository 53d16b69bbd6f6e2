/*
 * Regular expressions, which share one budget for each request. One with no
 * anchor of its own must match the whole value.
 */

#ifndef APF_REGEX_H
#define APF_REGEX_H

#include "policy/apf_policy.h"


/* In PCRE2's steps, weighted by the length of the value. */
#define APF_REGEX_BUDGET 1000000


typedef enum {
    APF_NO,
    APF_YES,
    APF_UNDECIDED /* a regular expression needed more than the budget */
} apf_verdict_t;


typedef struct apf_regex_s apf_regex_t;
typedef struct apf_regex_engine_s apf_regex_engine_t;


/* The engine owns every expression compiled with it. NULL without memory. */
apf_regex_engine_t *apf_regex_engine_create(void);

void apf_regex_engine_free(apf_regex_engine_t *engine);

/* The pattern belongs to the schema, which an error names. */
const apf_regex_t *apf_regex_compile(apf_regex_engine_t *engine,
    const apf_pattern_t *pattern, const apf_schema_t *schema,
    apf_report_t *report);

/* What every value that it matches starts with. It may be empty. */
apf_str_t apf_regex_prefix(const apf_regex_t *regex);

apf_verdict_t apf_regex_match(const apf_regex_t *regex, apf_str_t value,
    size_t *budget);


#endif /* APF_REGEX_H */
