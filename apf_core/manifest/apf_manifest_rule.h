/*
 * One of a FlowSchema's rules: its subjects, and the requests that it covers.
 */

#ifndef APF_MANIFEST_RULE_H
#define APF_MANIFEST_RULE_H

#include "manifest/apf_shape.h"


extern const apf_shape_t apf_rule_fields[];


bool apf_manifest_read_rule(const apf_place_t *place, apf_rule_t *rule);


#endif /* APF_MANIFEST_RULE_H */
