/*
 * Trying clauses on one request.
 */

#ifndef APF_TRIAL_H
#define APF_TRIAL_H

#include "classify/apf_clause.h"
#include "classify/apf_identity.h"


#define APF_AUTHENTICATED   "system:authenticated"
#define APF_UNAUTHENTICATED "system:unauthenticated"

/* Enough for any resource and subresource that Kubernetes would serve. */
#define APF_RESOURCE_BYTES 128


typedef struct {
    apf_request_t *request;
    apf_str_t implied_group; /* empty if there is none */
    size_t regex_budget;

    /* Why the last clause did not match. With neither, its conditions. */
    unsigned missing_facts;
    const apf_test_t *failed_test;

    apf_str_t resource; /* as "pods/log"; empty until needed */
    char resource_buffer[APF_RESOURCE_BYTES];
} apf_trial_t;


/* The caller may know that one of the tests passes, or else gives NULL. */
apf_verdict_t apf_trial_clause(apf_trial_t *trial, const apf_clause_t *clause,
    const apf_test_t *passed);

apf_str_t apf_trial_kube_value(apf_trial_t *trial, apf_field_t field);


static inline apf_str_t
apf_implied_group(const apf_identity_t *identity)
{
    if (identity->user.len == 0) {
        return APF_STR(APF_UNAUTHENTICATED);
    }

    if (apf_str_equal(identity->user, APF_STR(APF_ANONYMOUS))) {
        return APF_STR("");
    }

    for (size_t i = 0; i < identity->groups.count; i++) {
        apf_str_t group = identity->groups.items[i];

        if (apf_str_equal(group, APF_STR(APF_AUTHENTICATED))
            || apf_str_equal(group, APF_STR(APF_UNAUTHENTICATED)))
        {
            return APF_STR("");
        }
    }

    return APF_STR(APF_AUTHENTICATED);
}


static inline void
apf_trial_start(apf_trial_t *trial, apf_request_t *request)
{
    trial->request = request;
    trial->implied_group = apf_implied_group(&request->identity);
    trial->regex_budget = APF_REGEX_BUDGET;
    trial->resource.len = 0;
}


/* Of the groups, this gives the implied one; the request lists the others. */
static inline apf_str_t
apf_trial_value(apf_trial_t *trial, apf_field_t field)
{
    const apf_request_t *request = trial->request;

    switch (field) {

    case APF_FIELD_USER:
        return request->identity.user.len != 0 ? request->identity.user
                                               : APF_STR(APF_ANONYMOUS);

    case APF_FIELD_GROUP:
        return trial->implied_group;

    case APF_FIELD_HOST:
        return request->host;

    case APF_FIELD_METHOD:
        return request->method;

    case APF_FIELD_PATH:
        return request->target.path;

    default:
        return apf_trial_kube_value(trial, field);
    }
}


#endif /* APF_TRIAL_H */
