/*
 * Placing, lifting and removing the nodes of a treap.
 */

#include "schedule/apf_heap.h"


/* No node weighs more than its parent, which keeps the tree shallow. */
static inline uint64_t
apf_heap_weight(const apf_heap_node_t *node)
{
    uint64_t mixed = (uintptr_t) node * APF_GOLDEN;

    return (mixed ^ mixed >> 32) * APF_GOLDEN;
}


/* Hangs the heir, which may be NULL, where the node hangs. */
static inline void
apf_heap_replace(apf_heap_t *heap, apf_heap_node_t *node, apf_heap_node_t *heir)
{
    apf_heap_node_t *parent = node->parent;

    if (parent == node) {
        heap->root = heir;
        parent = heir;

    } else {
        parent->children[parent->children[1] == node] = heir;
    }

    if (heir != NULL) {
        heir->parent = parent;
    }
}


/* Lifts the node above its parent, and keeps the order of keys. */
static inline void
apf_heap_lift(apf_heap_t *heap, apf_heap_node_t *node)
{
    apf_heap_node_t *parent = node->parent;
    bool later = parent->children[1] == node;
    apf_heap_node_t *between = node->children[!later];

    apf_heap_replace(heap, parent, node);

    node->children[!later] = parent;
    parent->parent = node;
    parent->children[later] = between;

    if (between != NULL) {
        between->parent = parent;
    }
}


static inline apf_heap_node_t *
apf_heap_second(const apf_heap_node_t *top)
{
    apf_heap_node_t *second = top->children[1];

    if (second == NULL) {
        return top->parent != top ? top->parent : NULL;
    }

    while (second->children[0] != NULL) {
        second = second->children[0];
    }

    return second;
}


void
apf_heap_remove(apf_heap_t *heap, apf_heap_node_t *node)
{
    if (!apf_heap_holds(node)) {
        return;
    }

    if (node == heap->top) {
        heap->top = apf_heap_second(node);
    }

    apf_heap_node_t **children = node->children;

    while (children[0] != NULL && children[1] != NULL) {
        bool later =
            apf_heap_weight(children[1]) > apf_heap_weight(children[0]);

        apf_heap_lift(heap, children[later]);
    }

    apf_heap_replace(heap, node, children[children[0] == NULL]);
    node->parent = NULL;
}


void
apf_heap_place(apf_heap_t *heap, apf_heap_node_t *node, uint64_t key)
{
    apf_heap_remove(heap, node);

    apf_heap_node_t *parent = node;
    apf_heap_node_t **link = &heap->root;

    while (*link != NULL) {
        parent = *link;
        link = &parent->children[!apf_before(key, parent->key)];
    }

    *node = (apf_heap_node_t) { .parent = parent, .key = key };
    *link = node;

    if (heap->top == NULL || apf_before(key, heap->top->key)) {
        heap->top = node;
    }

    uint64_t weight = apf_heap_weight(node);

    while (node->parent != node && apf_heap_weight(node->parent) < weight) {
        apf_heap_lift(heap, node);
    }
}
