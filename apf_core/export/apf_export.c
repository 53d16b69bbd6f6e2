/*
 * Giving levels and schemas names, and an order, that Kubernetes accepts.
 */

#include "export/apf_export.h"

#include "base/apf_names.h"
#include "base/apf_text.h"
#include "policy/apf_match.h"

#include <inttypes.h>
#include <stdio.h>


#define APF_SUFFIX_BYTES sizeof("-0123456789abcdef")


apf_str_t
apf_loss_name(apf_loss_t loss)
{
    static const char *const names[APF_LOSS_COUNT] = {
        [APF_LOSS_IF] = "if",
        [APF_LOSS_FLOW] = "flow",
        [APF_LOSS_ORDER] = "precedence",
        [APF_LOSS_QUEUES] = "a queue per flow",
        [APF_LOSS_FLOW_SEATS] = "flow_seats",
        [APF_LOSS_MAX_WAIT] = "max_wait",
    };

    return loss < APF_LOSS_IF ? apf_field_names[loss] : apf_str(names[loss]);
}


void *
apf_export_alloc(apf_export_t *export, size_t count, size_t bytes)
{
    void *memory = apf_arena_alloc(&export->arena, count, bytes);

    export->failed |= memory == NULL;

    return memory;
}


static bool
apf_is_dns_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
}


apf_str_t
apf_export_name(apf_export_t *export, apf_str_t name)
{
    if (apf_is_subdomain(name, false)) {
        return name;
    }

    char *likeness = apf_export_alloc(export, name.len + APF_SUFFIX_BYTES, 1);
    size_t len = 0;

    if (likeness == NULL) {
        return APF_STR("");
    }

    for (size_t i = 0;
         i < name.len && len < APF_MAX_NAME_BYTES - APF_SUFFIX_BYTES; i++)
    {
        char c = apf_lower(name.data[i]);

        if (apf_is_dns_letter(c)) {
            likeness[len++] = c;

        } else if (len != 0 && likeness[len - 1] != '-') {
            likeness[len++] = '-';
        }
    }

    (void) snprintf(likeness + len, APF_SUFFIX_BYTES, "%s%08" PRIx32,
        len != 0 && likeness[len - 1] != '-' ? "-" : "",
        (uint32_t) apf_name_id(name));

    return apf_str(likeness);
}


/* 1 if manifests of equal precedence would be tried the other way round. */
static uint32_t
apf_export_step(const apf_exported_t *earlier, const apf_exported_t *later)
{
    apf_str_t a = earlier->name;
    apf_str_t b = later->name;
    int order = memcmp(a.data, b.data, a.len < b.len ? a.len : b.len);

    return order != 0 ? order > 0 : a.len > b.len;
}


/* Moves precedences apart as little as it takes to keep the written order. */
static void
apf_export_order(apf_export_t *export)
{
    const apf_exported_t *neighbour = NULL;

    for (size_t i = 0; i < export->count; i++) {
        apf_exported_t *item = &export->items[i];

        /* Moving it would put a worse copy in its place. */
        if (item->object->source == APF_SOURCE_BUILT_IN && item->losses != 0) {
            continue;
        }

        uint32_t least = apf_str_equal(item->name, APF_STR("exempt")) ? 1 : 2;
        uint32_t after =
            neighbour == NULL
                ? 0
                : neighbour->precedence + apf_export_step(neighbour, item);

        least = after > least ? after : least;
        item->precedence = least > item->precedence ? least : item->precedence;
        neighbour = item;

        /* With no number left, it would overtake another. */
        if (item->precedence > APF_MAX_PRECEDENCE) {
            item->losses |= 1U << APF_LOSS_ORDER;
            item->rule_count = 0;
        }
    }

    for (size_t i = 0; i < export->count; i++) {
        if (export->items[i].precedence > APF_MAX_PRECEDENCE) {
            export->items[i].precedence = APF_MAX_PRECEDENCE;
        }
    }
}


bool
apf_export_schemas(apf_export_t *export, const apf_policy_t *policy)
{
    export->count = policy->schema_count;
    export->items =
        apf_export_alloc(export, export->count, sizeof(apf_exported_t));

    for (size_t i = 0; i < export->count && !export->failed; i++) {
        const apf_schema_t *schema = policy->schemas[i];

        bool lost_flow =
            schema->flow == APF_FLOW_CLIENT || schema->flow == APF_FLOW_VALUE;

        export->items[i] = (apf_exported_t) {
            .object = &schema->object,
            .schema = schema,
            .name = apf_export_name(export, schema->object.name),
            .losses = (unsigned) lost_flow << APF_LOSS_FLOW,
            .level_name = apf_export_name(export, schema->level_name),
            .precedence = schema->precedence,
            .rules = schema->rules,
            .rule_count = schema->rule_count,
        };

        if (schema->match != NULL) {
            apf_export_match(export, &export->items[i]);
        }
    }

    if (!export->failed) {
        apf_export_order(export);
    }

    return !export->failed;
}


bool
apf_export_levels(apf_export_t *export, const apf_policy_t *policy)
{
    export->count = policy->level_count;
    export->items =
        apf_export_alloc(export, export->count, sizeof(apf_exported_t));

    for (size_t i = 0; i < export->count && !export->failed; i++) {
        const apf_level_t *level = policy->levels[i];
        const apf_queuing_t *queuing = &level->queuing;

        bool per_flow = queuing->kind == APF_LEVEL_QUEUE && !queuing->queues;
        bool capped = queuing->flow_seats || queuing->flow_seats_percent;

        export->items[i] = (apf_exported_t) {
            .object = &level->object,
            .level = level,
            .name = apf_export_name(export, level->object.name),
            .losses = (unsigned) per_flow << APF_LOSS_QUEUES
                      | (unsigned) capped << APF_LOSS_FLOW_SEATS
                      | (unsigned) (level->max_wait_ms != 0)
                            << APF_LOSS_MAX_WAIT,
        };
    }

    return !export->failed;
}
