/*
 * Reading the matching parameters of a directive.
 */

#ifndef APF_MATCH_H
#define APF_MATCH_H

#include "policy/apf_policy.h"


/* As directives spell them: "user", "api_group". */
extern const apf_str_t apf_field_names[APF_FIELD_COUNT];


/* Adds the comma-separated alternatives of one parameter to a schema. */
bool apf_match_add(apf_policy_t *policy, apf_schema_t *schema,
    apf_field_t field, apf_str_t alternatives, apf_origin_t origin,
    apf_report_t *report);


static inline bool
apf_pattern_is_regex(const apf_pattern_t *pattern)
{
    return pattern->kind == APF_PATTERN_REGEX
           || pattern->kind == APF_PATTERN_REGEX_CASELESS;
}


#endif /* APF_MATCH_H */
