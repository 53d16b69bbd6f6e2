/*
 * Defining the built-in objects, and adding those that a policy lacks.
 */

#include "policy/apf_built_in.h"

#include "policy/apf_match.h"

#include <stdio.h>


#define APF_CATCH_ALL_SHARES 5


typedef struct {
    apf_str_t name;
    apf_str_t level_name;
    uint32_t precedence;
    apf_flow_kind_t flow;
    const char *fields[APF_FIELD_COUNT];
    bool bare_only;
} apf_built_in_schema_t;


static const apf_str_t apf_exempt = APF_STR_INIT("exempt");
static const apf_str_t apf_catch_all = APF_STR_INIT("catch-all");

static const apf_built_in_schema_t apf_exempt_schemas[] = {
    {
        .name = APF_STR_INIT("exempt"),
        .level_name = APF_STR_INIT("exempt"),
        .precedence = 1,
        .flow = APF_FLOW_NONE,
        .fields = { [APF_FIELD_GROUP] = "system:masters" },
    },
    {
        .name = APF_STR_INIT("probes"),
        .level_name = APF_STR_INIT("exempt"),
        .precedence = 2,
        .flow = APF_FLOW_NONE,
        .fields = { [APF_FIELD_METHOD] = "GET",
            [APF_FIELD_PATH] = "/healthz,/livez,/readyz" },
        .bare_only = true,
    },
};


/* The level of this name, which is added if the policy has none. */
static const apf_level_t *
apf_built_in_level(apf_policy_t *policy, apf_str_t name, apf_level_kind_t kind,
    apf_origin_t origin, apf_report_t *report)
{
    const apf_level_t *written = apf_policy_level(policy, apf_name_id(name));

    if (written != NULL) {
        return written;
    }

    apf_level_t *level =
        apf_policy_add_level(policy, name, APF_SOURCE_BUILT_IN, origin, report);
    if (level == NULL) {
        return NULL;
    }

    level->object.origin = (apf_origin_t) { 0 };
    level->queuing.kind = kind;

    if (kind != APF_LEVEL_EXEMPT) {
        level->seats.shares = APF_CATCH_ALL_SHARES;
        level->seats.lendable_percent = 100;
    }

    return level;
}


/* The schema of this name, which is added if the policy has none. */
static const apf_schema_t *
apf_built_in_schema(apf_policy_t *policy, const apf_built_in_schema_t *built_in,
    apf_report_t *report)
{
    apf_origin_t nowhere = { 0 };
    uint64_t id = apf_name_id(built_in->name);

    for (size_t i = 0; i < policy->schema_count; i++) {
        if (policy->schemas[i]->object.id == id) {
            return policy->schemas[i];
        }
    }

    apf_schema_t *schema = apf_policy_add_schema(policy, built_in->name,
        APF_SOURCE_BUILT_IN, nowhere, report);
    if (schema == NULL) {
        return NULL;
    }

    schema->level_name = built_in->level_name;
    schema->precedence = built_in->precedence;
    schema->flow = built_in->flow;
    schema->match->bare_only = built_in->bare_only;

    for (apf_field_t field = 0; field < APF_FIELD_COUNT; field++) {
        if (built_in->fields[field] != NULL
            && !apf_match_add(policy, schema, field,
                apf_str(built_in->fields[field]), nowhere, report))
        {
            return NULL;
        }
    }

    return schema;
}


/*
 * What matches nothing goes to the level "catch-all". If the schema of that
 * name was redefined to lead elsewhere, "catch-all-2" takes over its job.
 */
static const apf_schema_t *
apf_built_in_catch_all_schema(apf_policy_t *policy, apf_report_t *report)
{
    char name[APF_MAX_NAME_BYTES];

    apf_built_in_schema_t built_in = {
        .name = apf_catch_all,
        .level_name = apf_catch_all,
        .precedence = APF_MAX_PRECEDENCE,
        .flow = APF_FLOW_CLIENT,
    };

    for (unsigned number = 2;; number++) {
        const apf_schema_t *schema =
            apf_built_in_schema(policy, &built_in, report);

        if (schema == NULL || apf_str_equal(schema->level_name, apf_catch_all))
        {
            return schema;
        }

        (void) snprintf(name, sizeof(name), "catch-all-%u", number);
        built_in.name = apf_str(name);
    }
}


bool
apf_built_in_add(apf_policy_t *policy, apf_origin_t origin,
    apf_report_t *report)
{
    policy->catch_all_level = apf_built_in_level(policy, apf_catch_all,
        APF_LEVEL_QUEUE, origin, report);

    if (policy->catch_all_level == NULL
        || apf_built_in_level(policy, apf_exempt, APF_LEVEL_EXEMPT, origin,
               report)
               == NULL)
    {
        return false;
    }

    for (size_t i = 0; i < APF_COUNT(apf_exempt_schemas); i++) {
        if (apf_built_in_schema(policy, &apf_exempt_schemas[i], report) == NULL)
        {
            return false;
        }
    }

    policy->catch_all_schema = apf_built_in_catch_all_schema(policy, report);

    return policy->catch_all_schema != NULL;
}
