/*
 * A priority queue whose nodes live inside the records that it orders, so it
 * needs no memory of its own. Equal keys come out in the order they went in.
 *
 * It is a treap, so each single call is O(log n) on average over the nodes'
 * addresses. A heap with amortised bounds would now and then walk every waiter
 * while it holds the lock.
 */

#ifndef APF_HEAP_H
#define APF_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>


#define APF_CONTAINER(node, type, member)                                      \
    ((type *) (void *) ((char *) (node) -offsetof(type, member)))

/* 2^64 over the golden ratio: multiplying by it spreads a number's bits. */
#define APF_GOLDEN UINT64_C(0x9e3779b97f4a7c15)


typedef struct apf_heap_node_s apf_heap_node_t;

struct apf_heap_node_s {
    apf_heap_node_t *children[2]; /* earlier, later */
    apf_heap_node_t *parent;      /* the root's is itself; NULL: in no heap */
    uint64_t key;
};


typedef struct {
    apf_heap_node_t *top; /* has the least key */
    apf_heap_node_t *root;
} apf_heap_t;


/* Keys may wrap around, as long as they stay within 2^63 of each other. */
static inline bool
apf_before(uint64_t a, uint64_t b)
{
    return (int64_t) (a - b) < 0;
}


static inline uint64_t
apf_later(uint64_t a, uint64_t b)
{
    return apf_before(a, b) ? b : a;
}


static inline bool
apf_heap_holds(const apf_heap_node_t *node)
{
    return node->parent != NULL;
}


/* Inserts the node, or moves it to its new key. */
void apf_heap_place(apf_heap_t *heap, apf_heap_node_t *node, uint64_t key);

/* Does nothing to a node that is in no heap. */
void apf_heap_remove(apf_heap_t *heap, apf_heap_node_t *node);


#endif /* APF_HEAP_H */
