/*
 * The priority queue under the scheduler's choices.
 */

#include "support/sim.h"


static apf_heap_node_t nodes[50000];


static int
clear_nodes(void **state)
{
    memset(nodes, 0, sizeof(nodes));

    return 0;
}


static void
the_top_is_least_also_where_keys_wrap(void **state)
{
    sim_t *sim = sim_create(256, 1);
    apf_heap_t heap = { 0 };
    int64_t keys[100] = { 0 }; /* from 1; 0: not in the heap */

    for (int step = 0; step < 50000; step++) {
        size_t i = sim_random(sim, APF_COUNT(keys));
        int64_t least = 0;

        if (heap.top != NULL && sim_random(sim, 2)) {
            i = heap.top - nodes;
        }

        keys[i] = sim_random(sim, 3) ? 1 + (int64_t) sim_random(sim, 200) : 0;

        if (keys[i] != 0) {
            apf_heap_place(&heap, &nodes[i], keys[i] - 100);

        } else {
            apf_heap_remove(&heap, &nodes[i]);
        }

        for (i = 0; i < APF_COUNT(keys); i++) {
            assert_true(apf_heap_holds(&nodes[i]) == (keys[i] != 0));
            least = keys[i] && (!least || keys[i] < least) ? keys[i] : least;
        }

        assert_int_equal(heap.top ? keys[heap.top - nodes] : 0, least);
    }
}


static void
equal_keys_keep_their_order_in_a_shallow_tree(void **state)
{
    apf_heap_t heap = { 0 };

    for (size_t i = 0; i < APF_COUNT(nodes); i++) {
        apf_heap_place(&heap, &nodes[i], 7);
    }

    for (size_t i = 0; i < APF_COUNT(nodes); i++) {
        size_t depth = 0;

        for (apf_heap_node_t *node = &nodes[i]; node != heap.root; depth++) {
            node = node->parent;
        }

        assert_in_range(depth, 0, 80);
    }

    for (size_t i = 0; i < APF_COUNT(nodes); i++) {
        assert_ptr_equal(heap.top, &nodes[i]);
        apf_heap_remove(&heap, heap.top);
    }

    assert_null(heap.top);
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_top_is_least_also_where_keys_wrap,
            clear_nodes),
        cmocka_unit_test_setup(equal_keys_keep_their_order_in_a_shallow_tree,
            clear_nodes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
