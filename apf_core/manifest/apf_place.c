/*
 * Stepping through an object, and reading or refusing what is at a place.
 */

#include "manifest/apf_place.h"

#include "manifest/apf_yaml_mapping.h"

#include <stdarg.h>
#include <stdio.h>


#define APF_PATH_BYTES 200


static bool
apf_place_holds(const apf_place_t *place, apf_node_kind_t kind)
{
    return place->node != NULL && place->node->kind == kind;
}


size_t
apf_place_count(const apf_place_t *place)
{
    return apf_place_holds(place, APF_NODE_LIST)
                   || apf_place_holds(place, APF_NODE_MAPPING)
               ? place->node->count
               : 0;
}


apf_place_t
apf_place_entry(const apf_place_t *parent, size_t index)
{
    const apf_entry_t *entry = &parent->node->entries[index];

    return (apf_place_t) {
        .reading = parent->reading,
        .parent = parent,
        .key = entry->key,
        .index = index,
        .node = entry->value->kind == APF_NODE_NULL ? NULL : entry->value,
        .line = entry->line,
    };
}


apf_place_t
apf_place_member(const apf_place_t *parent, const char *key)
{
    const apf_node_t *node = parent->node;
    const apf_entry_t *entry = node ? apf_yaml_find(node, apf_str(key)) : NULL;

    if (entry != NULL) {
        return apf_place_entry(parent, (size_t) (entry - node->entries));
    }

    return (apf_place_t) {
        .reading = parent->reading,
        .parent = parent,
        .key = apf_str(key),
        .line = parent->line,
    };
}


apf_str_t
apf_place_text(const apf_place_t *place)
{
    return apf_place_holds(place, APF_NODE_STRING) ? place->node->text
                                                   : APF_STR("");
}


bool
apf_place_is(const apf_place_t *place, const char *text)
{
    return apf_str_equal(apf_place_text(place), apf_str(text));
}


bool
apf_place_flag(const apf_place_t *place)
{
    return apf_place_holds(place, APF_NODE_BOOLEAN) && place->node->number != 0;
}


apf_origin_t
apf_place_origin(const apf_place_t *place)
{
    return (apf_origin_t) { place->reading->file, place->line };
}


/* Appends the path as Kubernetes spells it: "spec.rules[0].subjects". */
static void
apf_place_path(const apf_place_t *place, char path[APF_PATH_BYTES])
{
    if (place->parent == NULL) {
        return;
    }

    apf_place_path(place->parent, path);

    size_t len = strlen(path);

    if (place->key.data == NULL) {
        (void) snprintf(path + len, APF_PATH_BYTES - len, "[%zu]",
            place->index);

    } else {
        (void) snprintf(path + len, APF_PATH_BYTES - len, "%s%.*s",
            len != 0 ? "." : "", APF_SHOWN(place->key));
    }
}


bool
apf_place_fail(const apf_place_t *place, const char *format, ...)
{
    const apf_reading_t *reading = place->reading;

    char path[APF_PATH_BYTES] = "";
    char problem[APF_MESSAGE_BYTES];
    va_list args;

    apf_place_path(place, path);

    va_start(args, format);
    (void) vsnprintf(problem, sizeof(problem), format, args);
    va_end(args);

    /* A template in quotes is valid YAML, and only fails as a value. */
    if (strstr(apf_place_text(place).data, "{{") != NULL) {
        (void) snprintf(problem, sizeof(problem),
            "holds an " APF_TEMPLATE_MESSAGE);
    }

    if (reading->name.len == 0) {
        return apf_fail(reading->report, apf_place_origin(place),
            "%s: field \"%s\" %s", reading->noun, path, problem);
    }

    return apf_fail(reading->report, apf_place_origin(place),
        "%s \"%.*s\": field \"%s\" %s", reading->noun, APF_SHOWN(reading->name),
        path, problem);
}


bool
apf_place_refuse(const apf_place_t *place, const char *expected)
{
    const apf_node_t *node = place->node;

    if (node == NULL) {
        return apf_place_fail(place, "is required, and must be %s", expected);
    }

    if (node->kind == APF_NODE_LIST || node->kind == APF_NODE_MAPPING) {
        return apf_place_fail(place, "must be %s, not a %s", expected,
            node->kind == APF_NODE_LIST ? "list" : "mapping");
    }

    const char *quote = node->kind == APF_NODE_STRING ? "\"" : "";

    return apf_place_fail(place, "must be %s, not %s%.*s%s", expected, quote,
        APF_SHOWN(node->text), quote);
}


bool
apf_place_integer(const apf_place_t *place, uint32_t min, uint32_t max,
    uint32_t *result)
{
    if (!apf_place_holds(place, APF_NODE_NUMBER)) {
        return true;
    }

    double number = place->node->number;

    if (number >= min && number <= max) {
        *result = (uint32_t) number;
        return true;
    }

    char range[sizeof("from 4294967295 to 4294967295")];

    (void) snprintf(range, sizeof(range), "from %u to %u", min, max);

    return apf_place_refuse(place, range);
}


bool
apf_place_nonzero(const apf_place_t *place, uint32_t max, uint32_t *result)
{
    return (apf_place_holds(place, APF_NODE_NUMBER) && place->node->number == 0)
           || apf_place_integer(place, 1, max, result);
}


void
apf_place_warn(const apf_place_t *place, const char *problem)
{
    const apf_reading_t *reading = place->reading;
    char path[APF_PATH_BYTES] = "";

    apf_place_path(place, path);
    apf_warn(reading->report, apf_place_origin(place),
        "%s \"%.*s\": field \"%s\" %s", reading->noun, APF_SHOWN(reading->name),
        path, problem);
}


bool
apf_place_keep(const apf_place_t *place, apf_str_t *copy)
{
    apf_str_t text = apf_place_text(place);

    /* Kubernetes accepts both in some names, which then match nothing. */
    if (strstr(text.data, "{{") != NULL) {
        apf_place_warn(place, "holds an " APF_TEMPLATE_MESSAGE);

    } else if (text.len != 0
               && (text.data[0] == ' ' || text.data[text.len - 1] == ' '))
    {
        apf_place_warn(place, "starts or ends with a space");
    }

    *copy = apf_arena_copy(&place->reading->policy->arena, text);

    return copy->data != NULL || apf_place_fail(place, "ran out of memory");
}


void *
apf_place_array(const apf_place_t *list, size_t item_bytes)
{
    void *items = apf_arena_alloc(&list->reading->policy->arena,
        apf_place_count(list), item_bytes);

    if (items == NULL) {
        apf_place_fail(list, "ran out of memory");
    }

    return items;
}
