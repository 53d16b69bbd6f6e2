/*
 * Checking a tree for unknown and repeated fields, and wrong types.
 */

#include "manifest/apf_shape.h"

#include <stdio.h>


static const struct {
    apf_node_kind_t kind;
    apf_shape_type_t entry_type;
    const char *expected;
} apf_shape_types[] = {
    [APF_SHAPE_ANY] = { APF_NODE_NULL, APF_SHAPE_ANY, NULL },
    [APF_SHAPE_BOOLEAN] = { APF_NODE_BOOLEAN, APF_SHAPE_ANY, "true or false" },
    [APF_SHAPE_INTEGER] = { APF_NODE_NUMBER, APF_SHAPE_ANY,
        "a 32-bit integer" },
    [APF_SHAPE_NUMBER] = { APF_NODE_NUMBER, APF_SHAPE_ANY, "a number" },
    [APF_SHAPE_STRING] = { APF_NODE_STRING, APF_SHAPE_ANY,
        "a string (quote it)" },
    [APF_SHAPE_STRING_LIST] = { APF_NODE_LIST, APF_SHAPE_STRING, "a list" },
    [APF_SHAPE_STRING_MAP] = { APF_NODE_MAPPING, APF_SHAPE_STRING,
        "a mapping" },
    [APF_SHAPE_OBJECT] = { APF_NODE_MAPPING, APF_SHAPE_ANY, "a mapping" },
    [APF_SHAPE_OBJECT_LIST] = { APF_NODE_LIST, APF_SHAPE_OBJECT, "a list" },
};


static const apf_shape_t *
apf_shape_find(const apf_shape_t *fields, apf_str_t key)
{
    for (const apf_shape_t *field = fields; field->name != NULL; field++) {
        if (apf_str_equal(apf_str(field->name), key)) {
            return field;
        }
    }

    return NULL;
}


static bool
apf_shape_fail_unknown(const apf_place_t *place, const apf_shape_t *fields)
{
    char known[APF_MESSAGE_BYTES / 2] = "";

    for (const apf_shape_t *field = fields; field->name != NULL; field++) {
        size_t len = strlen(known);

        (void) snprintf(known + len, sizeof(known) - len, "%s%s",
            len != 0 ? ", " : "", field->name);
    }

    return apf_place_fail(place, "is unknown (known here: %s)", known);
}


bool
apf_shape_check_known(const apf_place_t *object, const apf_shape_t *fields)
{
    for (size_t i = 0; i < apf_place_count(object); i++) {
        apf_place_t member = apf_place_entry(object, i);

        if (apf_shape_find(fields, member.key) == NULL) {
            return apf_shape_fail_unknown(&member, fields);
        }
    }

    return true;
}


bool
apf_shape_check_unique(const apf_place_t *object)
{
    for (size_t i = 0; i < apf_place_count(object); i++) {
        if (object->node->entries[i].repeated) {
            apf_place_t member = apf_place_entry(object, i);

            return apf_place_fail(&member, "is a duplicate key%s",
                object->parent == NULL ? " (is a \"---\" missing?)" : "");
        }
    }

    return true;
}


static bool
apf_shape_fits(const apf_node_t *node, apf_shape_type_t type)
{
    if (node->kind != apf_shape_types[type].kind) {
        return type == APF_SHAPE_ANY;
    }

    return type != APF_SHAPE_INTEGER
           || (node->number >= INT32_MIN && node->number <= INT32_MAX
               && node->number == (int32_t) node->number);
}


static bool
apf_shape_check_value(const apf_place_t *place, apf_shape_type_t type,
    const apf_shape_t *fields)
{
    if (place->node == NULL) {
        return true;
    }

    if (!apf_shape_fits(place->node, type)) {
        return apf_place_refuse(place, apf_shape_types[type].expected);
    }

    if (!apf_shape_check_unique(place)) {
        return false;
    }

    for (size_t i = 0; i < apf_place_count(place); i++) {
        apf_place_t entry = apf_place_entry(place, i);
        apf_shape_t shape = { NULL, apf_shape_types[type].entry_type, fields };

        if (type == APF_SHAPE_OBJECT) {
            const apf_shape_t *field = apf_shape_find(fields, entry.key);
            if (field == NULL) {
                return apf_shape_fail_unknown(&entry, fields);
            }

            shape = *field;
        }

        if (!apf_shape_check_value(&entry, shape.type, shape.fields)) {
            return false;
        }
    }

    return true;
}


bool
apf_shape_check(const apf_place_t *object, const apf_shape_t *fields)
{
    return apf_shape_check_value(object, APF_SHAPE_OBJECT, fields);
}
