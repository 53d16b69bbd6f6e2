/*
 * Reading a request's values, and putting them to a clause's tests.
 */

#include "classify/apf_trial.h"


static APF_DETOUR apf_str_t
apf_trial_join_resource(apf_trial_t *trial, const apf_kube_request_t *kube)
{
    size_t len = kube->resource.len + 1 + kube->subresource.len;

    char *joined = len <= sizeof(trial->resource_buffer)
                       ? trial->resource_buffer
                       : trial->request->allocate(trial->request, len);

    if (joined == NULL) {
        return APF_STR("");
    }

    memcpy(joined, kube->resource.data, kube->resource.len);
    joined[kube->resource.len] = '/';
    memcpy(joined + kube->resource.len + 1, kube->subresource.data,
        kube->subresource.len);

    return (apf_str_t) { len, joined };
}


apf_str_t
apf_trial_kube_value(apf_trial_t *trial, apf_field_t field)
{
    const apf_kube_request_t *kube = apf_request_kube(trial->request);

    switch (field) {

    case APF_FIELD_VERB:
        return kube->verb;

    case APF_FIELD_API_GROUP:
        return kube->api_group;

    case APF_FIELD_NAMESPACE:
        return kube->namespace_name;

    default:
        if (kube->subresource.len == 0) {
            return kube->resource;
        }

        if (trial->resource.len == 0) {
            trial->resource = apf_trial_join_resource(trial, kube);
        }

        return trial->resource;
    }
}


static unsigned
apf_trial_kube_facts(apf_trial_t *trial)
{
    const apf_kube_request_t *kube = apf_request_kube(trial->request);

    if (!kube->is_resource) {
        return APF_FACT_NON_RESOURCE;
    }

    return APF_FACT_RESOURCE
           | (kube->namespace_name.len != 0 ? APF_FACT_NAMESPACED : 0);
}


/* Adds one more value's result to the verdict so far, which is not yes. */
static apf_verdict_t
apf_trial_test_value(apf_trial_t *trial, const apf_test_t *test,
    apf_str_t value, apf_verdict_t verdict)
{
    if (apf_terms_match(&test->terms, value)) {
        return APF_YES;
    }

    /* Once one is undecided, the others could only add to the stall. */
    for (size_t i = 0; i < test->regex_count && verdict == APF_NO; i++) {
        verdict = apf_regex_match(test->regexes[i].regex, value,
            &trial->regex_budget);
    }

    return verdict;
}


static apf_verdict_t
apf_trial_test(apf_trial_t *trial, const apf_test_t *test)
{
    apf_str_t value = apf_trial_value(trial, test->field);
    apf_verdict_t verdict = APF_NO;

    if (test->field == APF_FIELD_GROUP) {
        apf_strings_t groups = trial->request->identity.groups;

        for (size_t i = 0; i < groups.count && verdict != APF_YES; i++) {
            verdict =
                apf_trial_test_value(trial, test, groups.items[i], verdict);
        }

        if (verdict == APF_YES || value.len == 0) {
            return verdict;
        }
    }

    return apf_trial_test_value(trial, test, value, verdict);
}


static bool
apf_trial_conditions(apf_trial_t *trial, const apf_match_t *match)
{
    for (size_t i = 0; i < match->condition_count; i++) {
        apf_str_t value =
            trial->request->evaluate(trial->request, &match->conditions[i]);

        if (value.len != 0 && !apf_str_equal(value, APF_STR("0"))) {
            return true;
        }
    }

    return false;
}


/* Runs the tests from *next on, as long as their fields come before end. */
static inline apf_verdict_t
apf_trial_tests(apf_trial_t *trial, const apf_clause_t *clause,
    const apf_test_t *passed, size_t *next, apf_field_t end,
    apf_verdict_t verdict)
{
    while (*next < clause->test_count && clause->tests[*next]->field < end) {
        const apf_test_t *test = clause->tests[(*next)++];
        apf_verdict_t result =
            test == passed ? APF_YES : apf_trial_test(trial, test);

        if (result != APF_YES) {
            trial->failed_test = test;
            verdict = result;

            if (result == APF_NO) {
                break;
            }
        }
    }

    return verdict;
}


/* What is cheap comes first, then what needs Kubernetes' reading, then "if=".
 */
APF_DETOUR APF_FAST_PATH apf_verdict_t
apf_trial_clause(apf_trial_t *trial, const apf_clause_t *clause,
    const apf_test_t *passed)
{
    const apf_request_t *request = trial->request;
    size_t next = 0;

    trial->missing_facts = 0;
    trial->failed_test = NULL;

    apf_verdict_t verdict =
        apf_trial_tests(trial, clause, passed, &next, APF_FIELD_VERB, APF_YES);

    if (verdict == APF_NO) {
        return APF_NO;
    }

    unsigned facts =
        (request->bare ? APF_FACT_BARE : 0)
        | (clause->needs & APF_KUBE_FACTS ? apf_trial_kube_facts(trial) : 0);

    if (clause->needs & APF_FACT_NO_DOT_SEGMENTS
        && !apf_target_has_dot_segments(&request->target))
    {
        facts |= APF_FACT_NO_DOT_SEGMENTS;
    }

    trial->missing_facts = clause->needs & ~facts;

    if (trial->missing_facts != 0) {
        return APF_NO;
    }

    verdict =
        apf_trial_tests(trial, clause, passed, &next, APF_FIELD_COUNT, verdict);

    if (verdict != APF_NO && apf_clause_has_conditions(clause)
        && !apf_trial_conditions(trial, clause->schema->match))
    {
        trial->failed_test = NULL;
        return APF_NO;
    }

    return verdict;
}
