/*
 * What is learned of the sizes of lists, and what a request is charged.
 */

#include "support/sim.h"

#include "size/apf_work.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>


#define MIB         (UINT64_C(1) << 20)
#define TABLE_BYTES 131072
#define PODS        "/api/v1/pods"

enum {
    ALICE = 1000,
    BOB = 2000,
    CAROL = 3000,
    MALLORY = 4000
};

static void *memory;
static apf_sizes_t *sizes;
static uint64_t now_ns;


static int
fresh_table(void **state)
{
    if (memory != NULL) {
        munmap(memory, TABLE_BYTES);
    }

    memory = mmap(NULL, TABLE_BYTES, PROT_READ | PROT_WRITE,
        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sizes = apf_sizes_create(memory, TABLE_BYTES);
    now_ns = APF_NS_PER_S;

    return 0;
}


static void *
allocate(apf_request_t *request, size_t bytes)
{
    static char buffers[16][256];
    static size_t next;

    return buffers[next++ % APF_COUNT(buffers)];
}


static apf_work_t
work_of(const char *method, const char *target)
{
    char path[256];
    apf_work_t work;
    apf_request_t request = { .method = apf_str(method), .allocate = allocate };

    assert_true(apf_target_parse(&request.target, apf_str(target), path));
    apf_work_read(&work, &request, 42);

    return work;
}


static apf_list_t
list_of(uint64_t caller, const char *target, const char *accept)
{
    apf_work_t work = work_of("GET", target);

    assert_int_equal(work.kind, APF_WORK_LIST);
    apf_work_ask(&work.list, caller, APF_STR(""), apf_str(accept));

    return work.list;
}


static void
learn(apf_list_t list, apf_reply_t reply)
{
    apf_sizes_learn(sizes, &list, &reply, now_ns);
}


static void
reply(uint64_t caller, const char *target, uint64_t bytes)
{
    learn(list_of(caller, target, ""),
        (apf_reply_t) { .bytes = bytes, .complete = true });
}


static uint32_t
expected(uint64_t caller, const char *target)
{
    apf_list_t list = list_of(caller, target, "");

    return apf_sizes_expect(sizes, &list, now_ns);
}


static void
sizes_round_up_to_a_mebibyte(void **state)
{
    assert_int_equal(expected(ALICE, PODS), 0);
    reply(ALICE, PODS, 5 * MIB);
    assert_int_equal(expected(BOB, PODS), 5);
    reply(ALICE, PODS, 5 * MIB + 1);
    assert_int_equal(expected(BOB, PODS), 6);
    reply(ALICE, PODS, UINT64_MAX);
    assert_int_equal(expected(BOB, PODS), UINT16_MAX);

    assert_int_equal(expected(BOB, "/api/v1/nodes"), 0);
    assert_int_equal(expected(BOB, "/apis/x/v1/pods"), 0);
    assert_int_equal(expected(BOB, "/api/v1/namespaces/a/pods"), 0);
}


static void
parts_lower_nothing_but_themselves(void **state)
{
    static const char *parts[] = { PODS "?limit=1", PODS "?labelSelector=a",
        PODS "?fieldSelector=a%3Db", PODS "?watch=1" };

    reply(ALICE, PODS, 5 * MIB);

    for (size_t i = 0; i < APF_COUNT(parts); i++) {
        assert_int_equal(expected(ALICE, parts[i]), 5);
        reply(ALICE, parts[i], 10);
        reply(BOB, parts[i], 10);
        assert_int_equal(expected(ALICE, parts[i]), 1);
        assert_int_equal(expected(ALICE, PODS), 5);
        assert_int_equal(expected(CAROL, PODS), 5);
    }
}


static void
smaller_forms_and_cut_replies_lower_nothing(void **state)
{
    for (uint64_t caller = ALICE; caller <= BOB; caller += BOB - ALICE) {
        reply(caller, PODS, 5 * MIB);
    }

    for (int kind = 0; kind < 3; kind++) {
        static const char *accept[] = { "", "a/b;as=Table", "a/protobuf" };

        apf_reply_t small = { 10, .complete = kind != 0, .compact = kind == 2 };

        learn(list_of(ALICE, PODS, accept[kind]), small);
        learn(list_of(BOB, PODS, accept[kind]), small);
        assert_int_equal(expected(ALICE, PODS), 5);
        assert_int_equal(expected(CAROL, PODS), 5);
    }
}


static void
last_page_and_old_snapshot_lower_nothing(void **state)
{
    reply(ALICE, PODS, 9 * MIB);
    reply(ALICE, PODS "?limit=500", 3 * MIB);
    reply(ALICE, PODS "?limit=500&continue=last", 10);
    reply(ALICE, PODS "?limit=500&resourceVersion=7", 10);
    reply(ALICE, PODS "?resourceVersion=7&resourceVersionMatch=Exact", 10);

    assert_int_equal(expected(ALICE, PODS "?limit=500&continue=next"), 3);
    assert_int_equal(expected(ALICE, PODS "?limit=500&resourceVersion=00"), 9);
    assert_int_equal(expected(ALICE, PODS), 9);
}


static void
new_spellings_cost_the_collection(void **state)
{
    reply(ALICE, PODS, 5 * MIB);

    assert_int_equal(expected(MALLORY, PODS "?made=up"), 5);
    assert_int_equal(expected(MALLORY, PODS "?labelSelector=!made-up"), 5);
    assert_int_equal(expected(MALLORY, PODS "?limit=999999"), 5);
    assert_int_equal(expected(MALLORY, "//api/v2/%70ods/"), 5);
}


static void
it_takes_two_callers_to_shrink(void **state)
{
    reply(ALICE, PODS, 5 * MIB);

    for (int i = 0; i < 100; i++) {
        reply(MALLORY, PODS, 10);
    }

    assert_int_equal(expected(MALLORY, PODS), 1);
    assert_int_equal(expected(CAROL, PODS), 5);
    reply(BOB, PODS, 2 * MIB);
    assert_int_equal(expected(CAROL, PODS), 2);
    assert_int_equal(expected(ALICE, PODS), 5);
}


static void
unconfirmed_size_is_forgotten(void **state)
{
    reply(ALICE, PODS, 5 * MIB);
    now_ns += (APF_SIZES_KEEP_S - 1) * (uint64_t) APF_NS_PER_S;
    reply(BOB, PODS "?limit=1", 10);
    assert_int_equal(expected(CAROL, PODS), 5);
    now_ns += APF_NS_PER_S;
    assert_int_equal(expected(CAROL, PODS), 0);
}


static void
invented_keys_flush_nothing(void **state)
{
    char target[128];

    reply(ALICE, PODS, 5 * MIB);
    reply(ALICE, PODS "?limit=1", 10);

    for (int i = 0; i < 50000; i++) {
        now_ns += APF_NS_PER_S;
        (void) sprintf(target, "/api/v1/namespaces/n%d/pods", i);
        reply(MALLORY, target, i % 2 ? 10 : 2 * MIB);
        (void) sprintf(target, PODS "?labelSelector=!l%d", i);
        reply(MALLORY, target, i % 2 ? 10 : 4 * MIB);
    }

    assert_int_equal(expected(BOB, PODS), 5);
    assert_int_equal(expected(ALICE, PODS "?limit=1"), 1);
}


static void
small_lists_touch_no_memory(void **state)
{
    unsigned char resident[TABLE_BYTES / 4096] = { 0 };

    reply(ALICE, PODS, MIB);
    assert_int_equal(expected(ALICE, PODS), 0);
    assert_int_equal(mincore(memory, TABLE_BYTES, resident), 0);

    for (size_t page = 1; page < APF_COUNT(resident); page++) {
        assert_false(resident[page] & 1);
    }
}


/* Records are replaced all the time, and each key has a size of its own. */
static void
death_leaves_no_key_with_anothers_size(void **state)
{
    sizes = apf_sizes_create(memory, APF_SIZES_MIN_BYTES);

    int known = 0;

    for (int round = 0; round < 200; round++) {
        pid_t child = fork();

        assert_int_not_equal(child, -1);

        if (child == 0) {
            (void) signal(SIGALRM, SIG_DFL);
            (void) ualarm(200 + round % 200, 0);

            for (uint64_t i = 0;; i++) {
                uint64_t key = 2 + i % 199;

                learn((apf_list_t) { .collection = key, .view = key },
                    (apf_reply_t) { .bytes = key * MIB, .complete = true });
            }
        }

        assert_int_equal(waitpid(child, NULL, 0), child);

        for (uint64_t key = 2; key <= 200; key++) {
            apf_list_t list = { .collection = key, .view = key };
            uint32_t mib = apf_sizes_expect(sizes, &list, now_ns);

            assert_true(mib == 0 || mib == key);
            known += mib != 0;
        }
    }

    assert_int_not_equal(known, 0);
}


static void
only_some_reads_are_lists(void **state)
{
    static const char *plain[] = { PODS "/a", "/list", "/watch",
        PODS "?fieldSelector=metadata.name=a",
        PODS "?watch=1&resourceVersion=7",
        PODS "?watch=1&sendInitialEvents=false" };

    for (size_t i = 0; i < APF_COUNT(plain); i++) {
        assert_int_equal(work_of("GET", plain[i]).kind, APF_WORK_PLAIN);
    }

    (void) list_of(BOB, PODS "?watch=1&resourceVersion=0", "");
    (void) list_of(BOB, PODS "?watch&resourceVersion=7&sendInitialEvents", "");
}


static bool
wakes(const char *method, const char *written, const char *watched)
{
    apf_work_t write = work_of(method, written);
    uint16_t topic = work_of("GET", watched).topic;

    return topic != 0
           && (write.wakes[0] == topic) + (write.wakes[1] == topic)
                      + (write.wakes[2] == topic)
                  == 1;
}


static void
write_wakes_its_resource_namespace_and_object(void **state)
{
    const char *pod = "/api/v1/namespaces/n/pods/a";

    assert_true(wakes("PUT", pod, PODS "?watch=1"));
    assert_true(wakes("PATCH", pod, "/api/v1/namespaces/n/pods?watch=1"));
    assert_true(wakes("DELETE", pod, "/api/v1/watch/namespaces/n/pods/a"));
    assert_true(wakes("POST", "/api/v1/nodes", "/api/v1/nodes?watch=1"));

    assert_false(wakes("PUT", pod, "/api/v1/namespaces/m/pods?watch=1"));
    assert_false(wakes("PUT", pod, "/api/v1/watch/namespaces/n/pods/b"));
    assert_false(wakes("PUT", pod, "/api/v1/nodes?watch=1"));
    assert_false(
        wakes("PUT", pod, PODS "?watch=1&fieldSelector=spec.nodeName%3Dx"));
    assert_false(wakes("POST", "/api/v1/namespaces/n/serviceaccounts/a/token",
        "/api/v1/serviceaccounts?watch=1"));
}


static void
widths_are_capped_as_in_kubernetes(void **state)
{
    apf_level_t level = { .seats.nominal = 100 };

    assert_int_equal(apf_list_seats(&level, 0), 1);
    assert_int_equal(apf_list_seats(&level, 500), 15);

    assert_int_equal(apf_write_width(&level, 9).linger_ms, 0);
    assert_int_equal(apf_write_width(&level, 26).seats, 3);
    assert_int_equal(apf_write_width(&level, 26).linger_ms, 5);
    assert_int_equal(apf_write_width(&level, 131).seats, 10);
    assert_int_equal(apf_write_width(&level, 131).linger_ms, 7);

    level.queuing.hand_size = 8;
    assert_int_equal(apf_list_seats(&level, 500), 12);
    level.seats.nominal = 0;
    assert_int_equal(apf_list_seats(&level, 500), 1);
    level.queuing.kind = APF_LEVEL_REJECT;
    assert_int_equal(apf_list_seats(&level, 500), 100);
}


#define TEST(name) cmocka_unit_test_setup(name, fresh_table)

int
main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(sizes_round_up_to_a_mebibyte),
        TEST(parts_lower_nothing_but_themselves),
        TEST(smaller_forms_and_cut_replies_lower_nothing),
        TEST(last_page_and_old_snapshot_lower_nothing),
        TEST(new_spellings_cost_the_collection),
        TEST(it_takes_two_callers_to_shrink),
        TEST(unconfirmed_size_is_forgotten),
        TEST(invented_keys_flush_nothing),
        TEST(small_lists_touch_no_memory),
        TEST(death_leaves_no_key_with_anothers_size),
        TEST(only_some_reads_are_lists),
        TEST(write_wakes_its_resource_namespace_and_object),
        TEST(widths_are_capped_as_in_kubernetes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
