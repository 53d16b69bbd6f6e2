/*
 * The levels and schemas that every policy has, unless it defines its own of
 * the same names.
 */

#ifndef APF_BUILT_IN_H
#define APF_BUILT_IN_H

#include "policy/apf_policy.h"


/* Also chooses the policy's catch-all level and schema. */
bool apf_built_in_add(apf_policy_t *policy, apf_origin_t origin,
    apf_report_t *report);


#endif /* APF_BUILT_IN_H */
