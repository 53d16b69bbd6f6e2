/*
 * Adding levels and schemas to a policy, and finishing it.
 */

#include "policy/apf_policy.h"

#include "base/apf_hash.h"
#include "policy/apf_built_in.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>


#define APF_LEVEL  "priority level"
#define APF_SCHEMA "flow schema"

#define APF_UID_BYTES 36


uint64_t
apf_name_id(apf_str_t name)
{
    uint64_t id = apf_hash(name, 0);

    return id != 0 ? id : 1;
}


/* Names go into headers, labels, URLs and logs as they are. */
static bool
apf_name_is_valid(apf_str_t name)
{
    for (size_t i = 0; i < name.len; i++) {
        char c = name.data[i];

        bool word = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z')
                    || (c >= '0' && c <= '9') || c == '_';

        if (!word && (i == 0 || (c != '-' && c != '.' && c != ':'))) {
            return false;
        }
    }

    return name.len != 0;
}


/* The record is a level or a schema, each of which starts with its object. */
static void *
apf_object_create(apf_policy_t *policy, const char *kind, size_t record_bytes,
    apf_object_t written, apf_report_t *report)
{
    if (written.name.len > APF_MAX_NAME_BYTES) {
        apf_fail(report, written.origin,
            "%s name \"%.40s...\" is longer than %d bytes", kind,
            written.name.data, APF_MAX_NAME_BYTES);
        return NULL;
    }

    if (!apf_name_is_valid(written.name)) {
        apf_fail(report, written.origin,
            "invalid %s name \"%.*s\": use letters, digits and \"_\", "
            "and after the first of them also \"-\", \".\" and \":\"",
            kind, APF_STR_ARG(written.name));
        return NULL;
    }

    apf_object_t *object = apf_arena_alloc(&policy->arena, 1, record_bytes);

    written.id = apf_name_id(written.name);
    written.name = apf_arena_copy(&policy->arena, written.name);

    if (object == NULL || written.name.data == NULL) {
        apf_fail(report, written.origin, "out of memory");
        return NULL;
    }

    *object = written;

    return object;
}


apf_level_t *
apf_policy_add_level(apf_policy_t *policy, apf_str_t name, apf_source_t source,
    apf_origin_t origin, apf_report_t *report)
{
    if (policy->level_count == APF_MAX_LEVELS) {
        apf_fail(report, origin,
            "too many priority levels: the limit is %d, "
            "with \"exempt\" and \"catch-all\"",
            APF_MAX_LEVELS);
        return NULL;
    }

    apf_level_t *level = apf_object_create(policy, APF_LEVEL, sizeof(*level),
        (apf_object_t) { .name = name, .source = source, .origin = origin },
        report);
    if (level == NULL) {
        return NULL;
    }

    apf_level_t **levels = apf_arena_grow(&policy->arena, policy->levels,
        policy->level_count, sizeof(apf_level_t *));
    if (levels == NULL) {
        apf_fail(report, origin, "out of memory");
        return NULL;
    }

    level->seats.shares = APF_DEFAULT_SHARES;
    level->seats.borrowing_limit_percent = APF_UNLIMITED;
    level->queuing.kind = APF_LEVEL_QUEUE;
    level->queuing.queue_length = APF_DEFAULT_QUEUE_LENGTH;

    levels[policy->level_count++] = level;
    policy->levels = levels;

    return level;
}


apf_schema_t *
apf_policy_add_schema(apf_policy_t *policy, apf_str_t name, apf_source_t source,
    apf_origin_t origin, apf_report_t *report)
{
    if (policy->schema_count >= APF_MAX_SCHEMAS
        && source != APF_SOURCE_BUILT_IN) {
        apf_fail(report, origin, "too many flow schemas: the limit is %d",
            APF_MAX_SCHEMAS);
        return NULL;
    }

    apf_schema_t *schema =
        apf_object_create(policy, APF_SCHEMA, sizeof(*schema),
            (apf_object_t) { .name = name, .source = source, .origin = origin },
            report);
    if (schema == NULL) {
        return NULL;
    }

    if (source != APF_SOURCE_MANIFEST) {
        schema->match = apf_arena_alloc(&policy->arena, 1, sizeof(apf_match_t));
    }

    apf_schema_t **schemas = apf_arena_grow(&policy->arena, policy->schemas,
        policy->schema_count, sizeof(apf_schema_t *));

    if (schemas == NULL
        || (source != APF_SOURCE_MANIFEST && schema->match == NULL)) {
        apf_fail(report, origin, "out of memory");
        return NULL;
    }

    schema->precedence = APF_DEFAULT_PRECEDENCE;
    schema->flow = APF_FLOW_CLIENT;
    schema->index = policy->schema_count;

    schemas[policy->schema_count++] = schema;
    policy->schemas = schemas;

    return schema;
}


/* A UUID of version 8, the one whose bits are the application's to choose. */
static bool
apf_object_derive_uid(apf_policy_t *policy, const char *kind,
    apf_object_t *object, apf_report_t *report)
{
    if (object->uid.len != 0) {
        return true;
    }

    uint64_t high = apf_hash(object->name, apf_hash(apf_str(kind), 0));
    uint64_t low = apf_hash(object->name, high);
    char text[APF_UID_BYTES + 1];

    (void) snprintf(text, sizeof(text),
        "%08" PRIx64 "-%04" PRIx64 "-8%03" PRIx64 "-%04" PRIx64 "-%012" PRIx64,
        high >> 32, high >> 16 & 0xffff, high & 0xfff, low >> 50 | 0x8000,
        low & 0xffffffffffff);

    object->uid = apf_arena_copy(&policy->arena, apf_str(text));

    return object->uid.data != NULL
           || apf_fail(report, object->origin, "out of memory");
}


static bool
apf_object_fail_duplicate(const char *kind, const apf_object_t *first,
    const apf_object_t *second, apf_report_t *report)
{
    return apf_fail(report, second->origin,
        "%s \"%.*s\", first defined in %.*s:%u, is defined again", kind,
        APF_STR_ARG(second->name), APF_STR_ARG(first->origin.file),
        first->origin.line);
}


static int
apf_compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}


static int
apf_level_compare_names(const void *one, const void *two)
{
    const apf_level_t *a = *(apf_level_t *const *) one;
    const apf_level_t *b = *(apf_level_t *const *) two;

    return strcmp(a->object.name.data, b->object.name.data);
}


static int
apf_schema_compare_ids(const void *one, const void *two)
{
    const apf_schema_t *a = *(apf_schema_t *const *) one;
    const apf_schema_t *b = *(apf_schema_t *const *) two;

    return a->object.id != b->object.id
               ? apf_compare(a->object.id, b->object.id)
               : apf_compare(a->index, b->index);
}


/* Built-in schemas yield to any written at their precedence. */
static int
apf_schema_compare_trial(const void *one, const void *two)
{
    const apf_schema_t *a = *(apf_schema_t *const *) one;
    const apf_schema_t *b = *(apf_schema_t *const *) two;

    if (a->precedence != b->precedence) {
        return apf_compare(a->precedence, b->precedence);
    }

    if (a->object.source != b->object.source) {
        return apf_compare(a->object.source, b->object.source);
    }

    return a->object.source == APF_SOURCE_MANIFEST
               ? strcmp(a->object.name.data, b->object.name.data)
               : apf_compare(a->index, b->index);
}


static bool
apf_level_finish(apf_policy_t *policy, apf_level_t *level, apf_report_t *report)
{
    const apf_level_t *first = apf_policy_level(policy, level->object.id);
    const apf_queuing_t *queuing = &level->queuing;

    if (first != level) {
        return apf_object_fail_duplicate(APF_LEVEL, &first->object,
            &level->object, report);
    }

    if (queuing->hand_size > queuing->queues) {
        return apf_fail(report, level->object.origin,
            "hand size \"%u\" exceeds the %u queues of priority level \"%.*s\"",
            queuing->hand_size, queuing->queues,
            APF_STR_ARG(level->object.name));
    }

    /* Only a manifest can give an exempt level shares. */
    if (queuing->kind == APF_LEVEL_EXEMPT
        && level->object.source != APF_SOURCE_MANIFEST)
    {
        level->seats.shares = 0;
    }

    return apf_object_derive_uid(policy, APF_LEVEL, &level->object, report);
}


static bool
apf_policy_divide_seats(apf_policy_t *policy, apf_origin_t origin,
    apf_report_t *report)
{
    apf_seats_t *seats[APF_MAX_LEVELS];
    size_t sharers = 0;
    bool usable = false;

    for (size_t i = 0; i < policy->level_count; i++) {
        apf_level_t *level = policy->levels[i];

        seats[i] = &level->seats;

        if (level->seats.shares != 0) {
            sharers++;
            usable |= level->queuing.kind != APF_LEVEL_EXEMPT;
        }
    }

    if (!usable) {
        return apf_fail(report, origin,
            "no priority level can use the seats: give shares to one that is "
            "not exempt");
    }

    return apf_seats_divide(policy->seats, seats, policy->level_count)
           || apf_fail(report, origin,
               "too few seats \"%u\": each of the %zu priority levels with "
               "shares%s needs one",
               policy->seats, sharers,
               policy->catch_all_level->seats.shares != 0
                   ? ", \"catch-all\" among them,"
                   : "");
}


static bool
apf_policy_finish_levels(apf_policy_t *policy, apf_origin_t origin,
    apf_report_t *report)
{
    for (size_t i = 0; i < policy->level_count; i++) {
        if (!apf_level_finish(policy, policy->levels[i], report)) {
            return false;
        }
    }

    qsort(policy->levels, policy->level_count, sizeof(apf_level_t *),
        apf_level_compare_names);

    return apf_policy_divide_seats(policy, origin, report);
}


static bool
apf_schema_finish(apf_policy_t *policy, apf_schema_t *schema,
    apf_report_t *report)
{
    apf_object_t *object = &schema->object;
    const apf_schema_t *first = apf_policy_schema(policy, object->id);

    if (first != schema) {
        return apf_object_fail_duplicate(APF_SCHEMA, &first->object, object,
            report);
    }

    schema->level = apf_policy_level(policy, apf_name_id(schema->level_name));

    if (schema->level == NULL) {
        if (object->source != APF_SOURCE_MANIFEST) {
            return apf_fail(report, object->origin,
                "unknown priority level \"%.*s\" in flow schema \"%.*s\"",
                APF_STR_ARG(schema->level_name), APF_STR_ARG(object->name));
        }

        apf_warn(report, object->origin,
            "unknown priority level \"%.*s\": skipping flow schema \"%.*s\"",
            APF_STR_ARG(schema->level_name), APF_STR_ARG(object->name));
    }

    return apf_object_derive_uid(policy, APF_SCHEMA, object, report);
}


static bool
apf_policy_finish_schemas(apf_policy_t *policy, apf_origin_t origin,
    apf_report_t *report)
{
    size_t count = policy->schema_count;
    size_t item_bytes = sizeof(apf_schema_t *);

    policy->schemas_by_id = apf_arena_alloc(&policy->arena, count, item_bytes);
    if (policy->schemas_by_id == NULL) {
        return apf_fail(report, origin, "out of memory");
    }

    memcpy(policy->schemas_by_id, policy->schemas, count * item_bytes);
    qsort(policy->schemas_by_id, count, item_bytes, apf_schema_compare_ids);

    for (size_t i = 0; i < count; i++) {
        if (!apf_schema_finish(policy, policy->schemas[i], report)) {
            return false;
        }
    }

    qsort(policy->schemas, count, item_bytes, apf_schema_compare_trial);

    for (size_t i = 0; i < count; i++) {
        policy->schemas[i]->index = i;
    }

    return true;
}


bool
apf_policy_finish(apf_policy_t *policy, uint32_t seats, apf_origin_t origin,
    apf_report_t *report)
{
    policy->seats = seats;

    return apf_built_in_add(policy, origin, report)
           && apf_policy_finish_levels(policy, origin, report)
           && apf_policy_finish_schemas(policy, origin, report);
}


const apf_level_t *
apf_policy_level(const apf_policy_t *policy, uint64_t id)
{
    for (size_t i = 0; i < policy->level_count; i++) {
        if (policy->levels[i]->object.id == id) {
            return policy->levels[i];
        }
    }

    return NULL;
}


/* Finds the first of equal ids, which is how duplicates come to light. */
const apf_schema_t *
apf_policy_schema(const apf_policy_t *policy, uint64_t id)
{
    apf_schema_t *const *schemas = policy->schemas_by_id;
    size_t low = 0;
    size_t high = policy->schema_count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (schemas[middle]->object.id < id) {
            low = middle + 1;

        } else {
            high = middle;
        }
    }

    return low < policy->schema_count && schemas[low]->object.id == id
               ? schemas[low]
               : NULL;
}


void
apf_policy_free(apf_policy_t *policy)
{
    apf_arena_free(&policy->arena);

    *policy = (apf_policy_t) { 0 };
}
