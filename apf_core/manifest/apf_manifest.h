/*
 * Reading Kubernetes' FlowSchema and PriorityLevelConfiguration files.
 */

#ifndef APF_MANIFEST_H
#define APF_MANIFEST_H

#include "policy/apf_policy.h"


#define APF_MAX_MANIFEST_BYTES ((size_t) 16 * 1024 * 1024)


typedef struct {
    apf_str_t file; /* for messages */
    apf_str_t content;
    bool queue_per_flow; /* in place of shuffle sharding */
} apf_manifest_t;


/* Adds a file's objects to an unfinished policy, copying all that it keeps. */
bool apf_manifest_load(apf_policy_t *policy, const apf_manifest_t *manifest,
    apf_report_t *report);


#endif /* APF_MANIFEST_H */
