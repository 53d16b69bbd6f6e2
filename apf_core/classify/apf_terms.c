/*
 * Adding to a set of terms, and finding a term in its table.
 */

#include "classify/apf_terms.h"

#include "base/apf_hash.h"
#include "base/apf_inline.h"


#define APF_TERMS_FIRST_SLOTS 4

/* So few terms are told apart by length for less than a hash costs. */
#define APF_TERMS_FEW_SLOTS 16


static APF_DETOUR uint64_t
apf_terms_hash(apf_str_t text)
{
    return apf_hash(text, 0);
}


/* The slot that holds the term, or the empty one where it belongs. */
static inline __attribute__((always_inline)) apf_term_t **
apf_terms_slot(const apf_terms_t *terms, apf_str_t text, bool is_prefix)
{
    bool few = terms->slot_mask < APF_TERMS_FEW_SLOTS;

    for (uint64_t i = few ? text.len : apf_terms_hash(text);; i++) {
        apf_term_t **slot = &terms->slots[i & terms->slot_mask];

        if (*slot == NULL
            || ((*slot)->is_prefix == is_prefix
                && apf_str_equal((*slot)->text, text)))
        {
            return slot;
        }
    }
}


apf_term_t *
apf_terms_find(const apf_terms_t *terms, apf_str_t text, bool is_prefix)
{
    return *apf_terms_slot(terms, text, is_prefix);
}


static bool
apf_terms_make_room(apf_terms_t *terms, apf_arena_t *arena)
{
    if (2 * terms->count < terms->slot_mask) {
        return true;
    }

    size_t count = terms->count ? 4 * terms->count : APF_TERMS_FIRST_SLOTS;

    apf_term_t **slots = apf_arena_alloc(arena, count, sizeof(apf_term_t *));
    if (slots == NULL) {
        return false;
    }

    terms->slots = slots;
    terms->slot_mask = count - 1;

    for (size_t i = 0; i < terms->count; i++) {
        apf_term_t *term = terms->items[i];

        *apf_terms_slot(terms, term->text, term->is_prefix) = term;
    }

    return true;
}


static bool
apf_terms_note_prefix(apf_terms_t *terms, apf_arena_t *arena, apf_str_t text)
{
    apf_prefix_length_t *lengths = terms->prefix_lengths;
    size_t count = terms->prefix_length_count;
    size_t last = text.len - 1;
    size_t i = 0;

    while (i < count && lengths[i].last < last) {
        i++;
    }

    if (i == count || lengths[i].last != last) {
        lengths = apf_arena_grow(arena, lengths, count, sizeof(*lengths));
        if (lengths == NULL) {
            return false;
        }

        memmove(&lengths[i + 1], &lengths[i], (count - i) * sizeof(*lengths));
        lengths[i] = (apf_prefix_length_t) { .last = last };

        terms->prefix_lengths = lengths;
        terms->prefix_length_count++;
    }

    lengths[i].samples |= apf_terms_bit(apf_prefix_sample(text.data, last));

    return true;
}


apf_term_t *
apf_terms_add(apf_terms_t *terms, apf_arena_t *arena, apf_str_t text,
    bool is_prefix)
{
    if (!apf_terms_make_room(terms, arena)) {
        return NULL;
    }

    apf_term_t **slot = apf_terms_slot(terms, text, is_prefix);

    if (*slot != NULL) {
        return *slot;
    }

    apf_term_t *term = apf_arena_alloc(arena, 1, sizeof(apf_term_t));
    apf_term_t **items =
        apf_arena_grow(arena, terms->items, terms->count, sizeof(apf_term_t *));

    if (term == NULL || items == NULL
        || (is_prefix && !apf_terms_note_prefix(terms, arena, text)))
    {
        return NULL;
    }

    if (!is_prefix) {
        terms->exact_lengths |= apf_terms_bit(text.len);
    }

    term->text = text;
    term->is_prefix = is_prefix;

    items[terms->count++] = term;
    terms->items = items;
    *slot = term;

    return term;
}
