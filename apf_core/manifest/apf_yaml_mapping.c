/*
 * Finishing a mapping, and finding a key in it.
 */

#include "manifest/apf_yaml_mapping.h"

#include <stdlib.h>


/* An entry that was written in the mapping, or that a merge offers to it. */
typedef struct {
    const apf_entry_t *entry;
    const apf_entry_t *written; /* the entry itself, or its "<<" */
    size_t order;
} apf_offer_t;


typedef struct {
    apf_offer_t *items; /* NULL: only count */
    size_t count;
} apf_offers_t;


static int
apf_key_compare(apf_str_t a, apf_str_t b)
{
    if (a.len != b.len) {
        return a.len < b.len ? -1 : 1;
    }

    return memcmp(a.data, b.data, a.len);
}


static int
apf_offer_compare(const void *left, const void *right)
{
    const apf_offer_t *a = left;
    const apf_offer_t *b = right;

    int by_key = apf_key_compare(a->entry->key, b->entry->key);

    return by_key != 0 ? by_key : (a->order > b->order) - (a->order < b->order);
}


static int
apf_entry_compare(const void *key, const void *entry)
{
    return apf_key_compare(*(const apf_str_t *) key,
        ((const apf_entry_t *) entry)->key);
}


static void
apf_offer(apf_offers_t *offers, const apf_entry_t *entries, size_t count,
    const apf_entry_t *written)
{
    for (size_t i = 0; offers->items != NULL && i < count; i++) {
        size_t order = offers->count + i;

        offers->items[order] = (apf_offer_t) { &entries[i], written, order };
    }

    offers->count += count;
}


static void
apf_offer_all(apf_offers_t *offers, const apf_node_t *mapping)
{
    offers->count = 0;

    for (size_t i = 0; i < mapping->count; i++) {
        const apf_entry_t *written = &mapping->entries[i];
        const apf_node_t *value = written->value;

        if (written->key.data != NULL) {
            apf_offer(offers, written, 1, written);

        } else if (value->kind == APF_NODE_MAPPING) {
            apf_offer(offers, value->entries, value->count, written);

        } else {
            for (size_t j = 0; j < value->count; j++) {
                const apf_node_t *source = value->entries[j].value;

                apf_offer(offers, source->entries, source->count, written);
            }
        }
    }
}


/*
 * A key overrides an earlier merge, and in one merge the first mapping wins.
 * A merge that brings an earlier key repeats it: YAML would keep the key and
 * kubectl the merged one, so neither choice is safe.
 */
static size_t
apf_offers_choose(const apf_offers_t *offers, apf_entry_t *entries)
{
    const apf_offer_t *chosen = NULL;
    size_t count = 0;

    for (size_t i = 0; i < offers->count; i++) {
        const apf_offer_t *offer = &offers->items[i];

        if (chosen == NULL
            || !apf_str_equal(chosen->entry->key, offer->entry->key)) {
            entries[count++] = *offer->entry;
            chosen = offer;

        } else if (chosen->entry != chosen->written
                   && offer->entry == offer->written) {
            entries[count - 1] = *offer->entry;
            chosen = offer;

        } else if (offer->written != chosen->written) {
            entries[count - 1].repeated = true;
            entries[count - 1].line = offer->written->line;
        }
    }

    return count;
}


bool
apf_yaml_can_merge(const apf_node_t *value)
{
    if (value->kind != APF_NODE_LIST) {
        return value->kind == APF_NODE_MAPPING;
    }

    for (size_t i = 0; i < value->count; i++) {
        if (value->entries[i].value->kind != APF_NODE_MAPPING) {
            return false;
        }
    }

    return true;
}


bool
apf_yaml_finish_mapping(apf_node_t *mapping, apf_arena_t *arena)
{
    apf_offers_t offers = { 0 };

    apf_offer_all(&offers, mapping);

    if (offers.count == 0) {
        mapping->count = 0;
        return true;
    }

    apf_entry_t *entries =
        apf_arena_alloc(arena, offers.count, sizeof(apf_entry_t));
    if (entries == NULL) {
        return false;
    }

    offers.items = calloc(offers.count, sizeof(apf_offer_t));
    if (offers.items == NULL) {
        return false;
    }

    apf_offer_all(&offers, mapping);
    qsort(offers.items, offers.count, sizeof(apf_offer_t), apf_offer_compare);

    mapping->count = apf_offers_choose(&offers, entries);
    mapping->entries = entries;

    free(offers.items);

    return true;
}


const apf_entry_t *
apf_yaml_find(const apf_node_t *node, apf_str_t key)
{
    if (node->kind != APF_NODE_MAPPING || node->count == 0) {
        return NULL;
    }

    return bsearch(&key, node->entries, node->count, sizeof(apf_entry_t),
        apf_entry_compare);
}
