/*
 * The policies in conf/ do what they say.
 */

#include "support/classify_zone.h"


#define PODS   "/api/v1/namespaces/shop/pods"
#define LEASES "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/a"

#define ACCOUNT(namespace_name)                                                \
    "system:serviceaccount:" namespace_name ":a", "system:serviceaccounts"


typedef struct {
    const char *user;
    const char *group;
    const char *method;
    const char *target;
    const char *level;
} landing_t;


static const landing_t tiered_landings[] = {
    { "ann", "dev", "POST", PODS "/a/exec?command=sh", "exempt" },
    { "ann", "dev", "GET", PODS "/a/attach", "exempt" },
    { "ann", "dev", "GET", PODS "/a/portforward", "exempt" },
    { "ann", "dev", "GET", PODS "/a/log", "workload-high" },
    { "ann", "dev", "GET", PODS, "workload-high" },
    { "ann", "dev", "PUT", LEASES, "workload-high" },
    { "root", "system:masters", "GET", PODS, "exempt" },
    { "", "", "GET", PODS, "catch-all" },
    { "", "", "POST", PODS "/a/exec", "catch-all" },
    { "system:kube-scheduler", "", "PUT", LEASES, "system" },
    { "system:kube-scheduler", "", "GET", PODS, "kube-controller-manager" },
    { "system:kube-controller-manager", "", "PUT", LEASES, "system" },
    { "system:kube-controller-manager", "", "GET", PODS,
        "kube-controller-manager" },
    { "kube-apiserver", "", "GET", "/apis", "kube-apiserver" },
    { "system:node:a", "system:nodes", "GET", PODS, "kubelet" },
    { ACCOUNT("kube-system"), "PUT", LEASES, "system" },
    { ACCOUNT("kube-system"), "GET", PODS, "workload-high" },
    { ACCOUNT("shop"), "GET", PODS, "workload-low" },
};


static void
kubernetes_yaml_equals_the_recorded_defaults(void **state)
{
    apf_str_t ours = manifest_file("conf/kubernetes.yaml");
    apf_str_t theirs = manifest_file("t/data/classify/defaults/policy.yaml");
    char *expected = strdup(manifest_outcome(theirs));

    assert_non_null(strstr(expected, "schema global-default: "));
    assert_string_equal(manifest_outcome(ours), expected);

    free(expected);
    free((void *) ours.data);
    free((void *) theirs.data);
}


static void
neither_gets_a_warning(void **state)
{
    zone_load_file("conf/kubernetes.yaml");
    assert_int_equal(zone.report.warnings.count, 0);

    zone_load_file("conf/tiered.yaml");
    assert_int_equal(zone.report.warnings.count, 0);
}


static void
tiered_shares_are_percentages(void **state)
{
    char seats[256] = "";

    zone_load_file("conf/tiered.yaml");

    for (size_t i = 0, len = 0; i < zone.policy.level_count; i++) {
        const apf_level_t *level = zone.policy.levels[i];

        len += (size_t) snprintf(seats + len, sizeof(seats) - len, "%s=%u ",
            level->object.name.data, level->seats.nominal);
    }

    assert_string_equal(seats,
        "catch-all=6 exempt=0 kube-apiserver=18 kube-controller-manager=18 "
        "kubelet=12 system=1 workload-high=40 workload-low=5 ");
}


static void
each_caller_lands_in_its_tier(void **state)
{
    zone_load_file("conf/tiered.yaml");

    for (size_t i = 0; i < APF_COUNT(tiered_landings); i++) {
        const landing_t *landing = &tiered_landings[i];

        apf_request_t *request = zone_request((call_t) { landing->user,
            landing->group, NULL, landing->method, landing->target });

        const char *level =
            apf_classify(zone.classifier, request)->level_name.data;

        if (strcmp(level, landing->level) != 0) {
            fail_msg("%s %s by \"%s\" went to %s", landing->method,
                landing->target, landing->user, level);
        }
    }
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kubernetes_yaml_equals_the_recorded_defaults),
        cmocka_unit_test(neither_gets_a_warning),
        cmocka_unit_test(tiered_shares_are_percentages),
        cmocka_unit_test(each_caller_lands_in_its_tier),
    };

    return cmocka_run_group_tests(tests, NULL, zone_free);
}
