/*
 * Looking up the size of a list, and learning it from a reply.
 */

#include "size/apf_sizes.h"

#include <stdatomic.h>


/* A key has so many places to be in. */
#define APF_SIZES_WAYS 8

/* A caller's views lie in so many sets, so it can displace no more. */
#define APF_SIZES_CALLER_SETS 4

/* Collections get one set in so many, and views the rest. */
#define APF_SIZES_COLLECTION_PARTS 4


typedef struct {
    uint64_t key; /* 0: a free record */
    uint32_t seen_s;
    uint16_t mib;

    /* A collection's only: who last found it smaller, and how small. */
    uint16_t witness_mib; /* 0: nobody */
    uint32_t witness;
    bool compact;
} apf_size_t;


typedef struct {
    apf_size_t ways[APF_SIZES_WAYS];
} apf_size_set_t;


struct apf_sizes_s {
    uint32_t collection_sets;
    uint32_t view_sets;
    bool used; /* until then, no set is even read */
    apf_size_set_t sets[];
};


apf_sizes_t *
apf_sizes_create(void *memory, size_t bytes)
{
    apf_sizes_t *sizes = memory;
    size_t sets = (bytes - sizeof(apf_sizes_t)) / sizeof(apf_size_set_t);

    sizes->collection_sets = (uint32_t) (sets / APF_SIZES_COLLECTION_PARTS);
    sizes->view_sets = (uint32_t) sets - sizes->collection_sets;

    return sizes;
}


static apf_size_set_t *
apf_collection_set(apf_sizes_t *sizes, const apf_list_t *list)
{
    return &sizes->sets[list->collection % sizes->collection_sets];
}


static apf_size_set_t *
apf_view_set(apf_sizes_t *sizes, const apf_list_t *list)
{
    uint64_t place = list->caller + list->view % APF_SIZES_CALLER_SETS;

    return &sizes->sets[sizes->collection_sets + place % sizes->view_sets];
}


static uint32_t
apf_seconds(uint64_t ns)
{
    return (uint32_t) (ns / 1000000000);
}


static bool
apf_size_is_live(const apf_size_t *size, uint32_t now_s)
{
    return size->key != 0 && now_s - size->seen_s < APF_SIZES_KEEP_S;
}


static apf_size_t *
apf_size_find(apf_size_set_t *set, uint64_t key, uint32_t now_s)
{
    for (apf_size_t *size = set->ways; size < set->ways + APF_SIZES_WAYS;
         size++) {
        if (size->key == key && apf_size_is_live(size, now_s)) {
            return size;
        }
    }

    return NULL;
}


/* A free record, or else the smallest or the oldest. */
static apf_size_t *
apf_size_victim(apf_size_set_t *set, bool smallest, uint32_t now_s)
{
    apf_size_t *victim = set->ways;

    for (apf_size_t *size = set->ways; size < set->ways + APF_SIZES_WAYS;
         size++) {
        if (!apf_size_is_live(size, now_s)) {
            return size;
        }

        if (smallest ? size->mib < victim->mib : size->seen_s < victim->seen_s)
        {
            victim = size;
        }
    }

    return victim;
}


static void
apf_size_set(apf_size_t *size, const apf_size_t *seen)
{
    if (size->key != seen->key) {
        size->key = 0;
    }

    size->witness_mib = 0;
    atomic_signal_fence(memory_order_seq_cst);

    size->mib = seen->mib;
    size->compact = seen->compact;
    size->seen_s = seen->seen_s;

    atomic_signal_fence(memory_order_seq_cst);
    size->key = seen->key;
}


uint32_t
apf_sizes_expect(apf_sizes_t *sizes, const apf_list_t *list, uint64_t now_ns)
{
    if (!sizes->used) {
        return 0;
    }

    uint32_t now_s = apf_seconds(now_ns);
    apf_size_t *size =
        apf_size_find(apf_view_set(sizes, list), list->view, now_s);

    if (size == NULL) {
        size = apf_size_find(apf_collection_set(sizes, list), list->collection,
            now_s);
    }

    return size != NULL ? size->mib : 0;
}


/* A backend may show one caller less than the rest, so it takes two. */
static void
apf_collection_shrink(apf_size_t *size, uint32_t witness, apf_size_t seen)
{
    if (size->witness_mib == 0 || size->witness == witness) {
        size->witness = witness;
        atomic_signal_fence(memory_order_seq_cst);
        size->witness_mib = seen.mib;
        return;
    }

    if (seen.mib < size->witness_mib) {
        seen.mib = size->witness_mib;
    }

    apf_size_set(size, &seen);
}


/* Returns whether the collection is, or was, worth more than one seat. */
static bool
apf_collection_learn(apf_size_set_t *set, const apf_list_t *list, bool exact,
    apf_size_t seen)
{
    seen.key = list->collection;

    apf_size_t *size = apf_size_find(set, seen.key, seen.seen_s);

    if (size == NULL) {
        size = apf_size_victim(set, true, seen.seen_s);

        if (seen.mib > (apf_size_is_live(size, seen.seen_s) ? size->mib : 1)) {
            apf_size_set(size, &seen);
        }

        return seen.mib > 1;
    }

    bool large = size->mib > 1 || seen.mib > 1;

    if (seen.mib >= size->mib) {
        apf_size_set(size, &seen);

    } else if (exact && list->whole && (size->compact || !seen.compact)) {
        apf_collection_shrink(size, (uint32_t) list->caller, seen);
    }

    return large;
}


void
apf_sizes_learn(apf_sizes_t *sizes, const apf_list_t *list,
    const apf_reply_t *reply, uint64_t now_ns)
{
    uint64_t mib = reply->bytes != 0 ? ((reply->bytes - 1) >> 20) + 1 : 1;
    bool exact = reply->complete && !list->remainder;

    apf_size_t seen = {
        .key = list->view,
        .seen_s = apf_seconds(now_ns),
        .mib = mib < UINT16_MAX ? (uint16_t) mib : UINT16_MAX,
        .compact = reply->compact,
    };

    sizes->used |= mib > 1;

    if (!sizes->used) {
        return;
    }

    bool large = apf_collection_learn(apf_collection_set(sizes, list), list,
        exact, seen);

    apf_size_set_t *set = apf_view_set(sizes, list);
    apf_size_t *view = apf_size_find(set, list->view, seen.seen_s);

    if (view == NULL && exact && large) {
        view = apf_size_victim(set, false, seen.seen_s);
    }

    if (view != NULL && (exact || seen.mib > view->mib)) {
        apf_size_set(view, &seen);
    }
}
