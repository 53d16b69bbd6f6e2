/*
 * The fields and defaults of a priority level, in each version of the API.
 */

#include "support/manifest_assert.h"


#define LIMITED(version, metadata, fields)                                     \
    "apiVersion: flowcontrol.apiserver.k8s.io/" version "\n"                   \
    "kind: PriorityLevelConfiguration\n"                                       \
    "metadata: {name: a, " metadata "}\n"                                      \
    "spec: {type: Limited, limited: {" fields "}}\n"

#define REJECT(version, fields)                                                \
    LIMITED(version, "", "limitResponse: {type: Reject}, " fields)

#define QUEUE(fields)                                                          \
    LIMITED("v1", "", "limitResponse: {type: Queue, queuing: {" fields "}}")

#define SHARES(number) "level a: reject shares=" #number " lendable=0\n"


static void
shares_had_another_name_before_v1beta3(void **state)
{
    assert_outcome(REJECT("v1alpha1", "assuredConcurrencyShares: 7"),
        SHARES(7));
    assert_outcome(REJECT("v1beta1", "assuredConcurrencyShares: 7"), SHARES(7));
    assert_outcome(REJECT("v1beta2", "assuredConcurrencyShares: 7"), SHARES(7));
    assert_outcome(REJECT("v1beta3", "nominalConcurrencyShares: 7"), SHARES(7));

    assert_refused(REJECT("v1beta2", "nominalConcurrencyShares: 7"),
        "is unknown (known here: assuredConcurrencyShares");
    assert_refused(REJECT("v1beta3", "assuredConcurrencyShares: 7"),
        "is unknown (known here: nominalConcurrencyShares");
}


static void
zero_shares_meant_the_default_before_v1(void **state)
{
    assert_outcome(REJECT("v1beta2", "assuredConcurrencyShares: 0"),
        SHARES(30));
    assert_outcome(REJECT("v1beta3", "nominalConcurrencyShares: 0"),
        SHARES(30));
    assert_outcome(REJECT("v1", "nominalConcurrencyShares: 0"), SHARES(0));
    assert_outcome(REJECT("v1", ""), SHARES(30));
}


static void
an_annotation_keeps_zero_shares_in_v1beta3(void **state)
{
    assert_outcome(
        LIMITED("v1beta3",
            "annotations: {flowcontrol.k8s.io/"
            "v1beta3-preserve-zero-concurrency-shares: ''}",
            "limitResponse: {type: Reject}, nominalConcurrencyShares: 0"),
        SHARES(0));
}


static void
a_key_overrides_a_merge_and_the_first_merge_wins(void **state)
{
    assert_outcome(REJECT("v1", "<<: {nominalConcurrencyShares: 5}, "
                                "nominalConcurrencyShares: 6"),
        SHARES(6));
    assert_outcome(REJECT("v1", "<<: [{nominalConcurrencyShares: 5}, "
                                "{nominalConcurrencyShares: 6}]"),
        SHARES(5));
}


static uint32_t
length_per_flow(const char *content)
{
    apf_manifest_t manifest = { APF_STR("test.yaml"), apf_str(content), true };
    apf_policy_t policy = { 0 };
    apf_report_t report = { 0 };

    assert_true(apf_manifest_load(&policy, &manifest, &report));

    apf_queuing_t queuing = policy.levels[0]->queuing;

    assert_int_equal(queuing.queues, 0);
    assert_int_equal(queuing.hand_size, 0);
    apf_policy_free(&policy);

    return queuing.queue_length;
}


static void
a_queue_per_flow_is_as_long_as_the_whole_hand(void **state)
{
    assert_int_equal(length_per_flow(QUEUE("")), 400);
    assert_int_equal(length_per_flow(QUEUE("handSize: 3, queueLengthLimit: 7")),
        21);
    assert_int_equal(length_per_flow(QUEUE("queueLengthLimit: 0x20000000")),
        INT32_MAX);
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_had_another_name_before_v1beta3),
        cmocka_unit_test(zero_shares_meant_the_default_before_v1),
        cmocka_unit_test(an_annotation_keeps_zero_shares_in_v1beta3),
        cmocka_unit_test(a_key_overrides_a_merge_and_the_first_merge_wins),
        cmocka_unit_test(a_queue_per_flow_is_as_long_as_the_whole_hand),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
