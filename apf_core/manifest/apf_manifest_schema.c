/*
 * A FlowSchema.
 */

#include "manifest/apf_manifest_objects.h"
#include "manifest/apf_manifest_rule.h"
#include "manifest/apf_metadata.h"


static const apf_shape_t apf_reference_fields[] = {
    { "name", APF_SHAPE_STRING, NULL },
    { 0 },
};

static const apf_shape_t apf_distinguisher_fields[] = {
    { "type", APF_SHAPE_STRING, NULL },
    { 0 },
};

static const apf_shape_t apf_schema_fields[] = {
    { "priorityLevelConfiguration", APF_SHAPE_OBJECT, apf_reference_fields },
    { "matchingPrecedence", APF_SHAPE_INTEGER, NULL },
    { "distinguisherMethod", APF_SHAPE_OBJECT, apf_distinguisher_fields },
    { "rules", APF_SHAPE_OBJECT_LIST, apf_rule_fields },
    { 0 },
};


static bool
apf_schema_read_precedence(const apf_place_t *spec, apf_schema_t *schema)
{
    apf_place_t place = apf_place_member(spec, "matchingPrecedence");

    if (!apf_place_nonzero(&place, APF_MAX_PRECEDENCE, &schema->precedence)) {
        return false;
    }

    return schema->precedence != 1
           || apf_str_equal(schema->object.name, APF_STR("exempt"))
           || apf_place_fail(&place, "may be 1 only in the schema \"exempt\"");
}


static bool
apf_schema_read_flow(const apf_place_t *spec, apf_schema_t *schema)
{
    apf_place_t method = apf_place_member(spec, "distinguisherMethod");
    apf_place_t type = apf_place_member(&method, "type");

    if (method.node == NULL) {
        schema->flow = APF_FLOW_NONE;

    } else if (apf_place_is(&type, "ByUser")) {
        schema->flow = APF_FLOW_USER;

    } else if (apf_place_is(&type, "ByNamespace")) {
        schema->flow = APF_FLOW_NAMESPACE;

    } else {
        return apf_place_refuse(&type, "\"ByUser\" or \"ByNamespace\"");
    }

    return true;
}


static bool
apf_schema_read_level(const apf_place_t *spec, apf_schema_t *schema)
{
    apf_place_t level = apf_place_member(spec, "priorityLevelConfiguration");
    apf_place_t name = apf_place_member(&level, "name");

    return apf_check_object_name(&name)
           && apf_place_keep(&name, &schema->level_name);
}


static bool
apf_schema_read_rules(const apf_place_t *spec, apf_schema_t *schema)
{
    apf_place_t rules = apf_place_member(spec, "rules");

    schema->rules = apf_place_array(&rules, sizeof(apf_rule_t));
    if (schema->rules == NULL) {
        return false;
    }

    for (size_t i = 0; i < apf_place_count(&rules); i++) {
        apf_place_t rule = apf_place_entry(&rules, i);

        if (!apf_manifest_read_rule(&rule, &schema->rules[i])) {
            return false;
        }

        schema->rule_count++;
    }

    return true;
}


bool
apf_manifest_read_schema(const apf_place_t *root)
{
    const apf_reading_t *reading = root->reading;

    if (!apf_metadata_check(root, apf_schema_fields)) {
        return false;
    }

    apf_schema_t *schema = apf_policy_add_schema(reading->policy, reading->name,
        APF_SOURCE_MANIFEST, apf_place_origin(root), reading->report);
    if (schema == NULL) {
        return false;
    }

    apf_place_t spec = apf_place_member(root, "spec");

    schema->match = NULL;

    return apf_metadata_keep_uid(root, &schema->object)
           && apf_schema_read_precedence(&spec, schema)
           && apf_schema_read_flow(&spec, schema)
           && apf_schema_read_level(&spec, schema)
           && apf_schema_read_rules(&spec, schema);
}
