/*
 * A pairing heap whose nodes live inside the records that it orders, so it
 * needs no memory of its own. Inserting is O(1), removing O(log n) amortised.
 */

#ifndef APF_HEAP_H
#define APF_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>


#define APF_CONTAINER(node, type, member)                                      \
    ((type *) (void *) ((char *) (node) -offsetof(type, member)))


typedef struct apf_heap_node_s apf_heap_node_t;

struct apf_heap_node_s {
    apf_heap_node_t *child;
    apf_heap_node_t *next;
    apf_heap_node_t *prev; /* sibling, parent or, on top, itself; else NULL */
    uint64_t         key;
};


typedef struct {
    apf_heap_node_t *top; /* has the least key */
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
    return node->prev != NULL;
}


/* Inserts the node, or moves it to its new key. */
void apf_heap_place(apf_heap_t *heap, apf_heap_node_t *node, uint64_t key);

/* Does nothing to a node that is in no heap. */
void apf_heap_remove(apf_heap_t *heap, apf_heap_node_t *node);


#endif /* APF_HEAP_H */
