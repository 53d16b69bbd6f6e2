#include "schedule/apf_heap.h"


/* Returns the root of the two trees made one. On a tie, first stays on top. */
static inline apf_heap_node_t *
apf_heap_link(apf_heap_node_t *first, apf_heap_node_t *second)
{
    bool             swap = apf_before(second->key, first->key);
    apf_heap_node_t *parent = swap ? second : first;
    apf_heap_node_t *child = swap ? first : second;

    child->prev = parent;
    child->next = parent->child;

    if (child->next != NULL) {
        child->next->prev = child;
    }

    parent->child = child;

    return parent;
}


static void
apf_heap_add_tree(apf_heap_t *heap, apf_heap_node_t *root)
{
    heap->top = heap->top ? apf_heap_link(heap->top, root) : root;
    heap->top->prev = heap->top;
}


static void
apf_heap_cut_tree(apf_heap_t *heap, apf_heap_node_t *root)
{
    if (root == heap->top) {
        heap->top = NULL;
        return;
    }

    if (root->prev->child == root) {
        root->prev->child = root->next;

    } else {
        root->prev->next = root->next;
    }

    if (root->next != NULL) {
        root->next->prev = root->prev;
    }
}


/* Pairs the siblings from left to right, then joins the pairs backwards. */
static apf_heap_node_t *
apf_heap_join(apf_heap_node_t *siblings)
{
    apf_heap_node_t *pairs = NULL;

    do {
        apf_heap_node_t *pair = siblings;
        apf_heap_node_t *second = pair->next;

        siblings = second ? second->next : NULL;

        if (second != NULL) {
            pair = apf_heap_link(second, pair);
        }

        pair->next = pairs;
        pairs = pair;
    } while (siblings != NULL);

    apf_heap_node_t *root = pairs;

    for (apf_heap_node_t *pair = pairs->next; pair != NULL; pair = pairs) {
        pairs = pair->next;
        root = apf_heap_link(root, pair);
    }

    return root;
}


void
apf_heap_remove(apf_heap_t *heap, apf_heap_node_t *node)
{
    if (!apf_heap_holds(node)) {
        return;
    }

    apf_heap_cut_tree(heap, node);
    node->prev = NULL;

    if (node->child != NULL) {
        apf_heap_add_tree(heap, apf_heap_join(node->child));
    }
}


void
apf_heap_place(apf_heap_t *heap, apf_heap_node_t *node, uint64_t key)
{
    if (apf_heap_holds(node) && !apf_before(node->key, key)) {
        /* A key that falls is still in order with those below it. */
        apf_heap_cut_tree(heap, node);

    } else {
        apf_heap_remove(heap, node);
        node->child = NULL;
    }

    node->key = key;
    apf_heap_add_tree(heap, node);
}
