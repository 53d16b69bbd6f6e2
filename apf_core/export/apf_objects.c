/*
 * Writing FlowSchemas and PriorityLevelConfigurations as JSON.
 */

#include "export/apf_objects.h"

#include "base/apf_hash.h"


static void
apf_write_annotations(apf_writer_t *out, const apf_exported_t *item)
{
    const apf_object_t *object = item->object;
    apf_writer_t draft = { 0 };

    apf_json_raw(out, "annotations", "{");

    if (object->source == APF_SOURCE_BUILT_IN) {
        apf_write(&draft, APF_STR("built in"));

    } else {
        apf_writef(&draft, "%.*s:%" PRIu32, APF_STR_ARG(object->origin.file),
            object->origin.line);
    }

    apf_json_take(out, APF_ANNOTATION "source", &draft);

    if (object->source != APF_SOURCE_MANIFEST) {
        apf_write_directive(&draft, item);
        apf_json_take(out, APF_ANNOTATION "directive", &draft);
    }

    for (apf_loss_t loss = 0; loss < APF_LOSS_COUNT; loss++) {
        if (item->losses & 1U << loss) {
            apf_write(&draft, apf_str(draft.len != 0 ? ", " : ""));
            apf_write(&draft, apf_loss_name(loss));
        }
    }

    if (item->losses != 0) {
        apf_json_take(out, APF_ANNOTATION_LOSSES, &draft);
    }

    if (apf_exported_is_implied(item)) {
        apf_write_fingerprint(&draft, item);
        apf_json_take(out, APF_ANNOTATION_BUILT_IN, &draft);
    }

    apf_json_close(out, "}");
}


static void
apf_write_subject(apf_writer_t *out, const apf_subject_t *subject)
{
    static const char *const openings[] = {
        [APF_SUBJECT_USER] = "{\"kind\":\"User\",\"user\":{",
        [APF_SUBJECT_GROUP] = "{\"kind\":\"Group\",\"group\":{",
        [APF_SUBJECT_SERVICE_ACCOUNT] =
            "{\"kind\":\"ServiceAccount\",\"serviceAccount\":{",
    };

    apf_json_raw(out, NULL, openings[subject->kind]);

    if (subject->kind == APF_SUBJECT_SERVICE_ACCOUNT) {
        apf_json_text(out, "namespace", subject->namespace_name);
    }

    apf_json_text(out, "name", subject->name);
    apf_json_close(out, "}}");
}


static void
apf_write_resource_rule(apf_writer_t *out, const apf_resource_rule_t *rule)
{
    /* Kubernetes wants every scope spelt out. */
    bool any_scope = !rule->cluster_scope && rule->namespaces.count == 0;

    apf_json_raw(out, NULL, "{");
    apf_json_strings(out, "verbs", rule->verbs);
    apf_json_strings(out, "apiGroups", rule->api_groups);
    apf_json_strings(out, "resources", rule->resources);

    if (any_scope || rule->cluster_scope) {
        apf_json_flag(out, "clusterScope", true);
    }

    if (any_scope) {
        apf_json_raw(out, "namespaces", "[\"*\"]");

    } else if (rule->namespaces.count != 0) {
        apf_json_strings(out, "namespaces", rule->namespaces);
    }

    apf_json_close(out, "}");
}


static void
apf_write_rule(apf_writer_t *out, const apf_rule_t *rule)
{
    apf_json_raw(out, NULL, "{\"subjects\":[");

    for (size_t i = 0; i < rule->subject_count; i++) {
        apf_write_subject(out, &rule->subjects[i]);
    }

    if (rule->resource_rule_count != 0) {
        apf_json_close(out, "]");
        apf_json_raw(out, "resourceRules", "[");
    }

    for (size_t i = 0; i < rule->resource_rule_count; i++) {
        apf_write_resource_rule(out, &rule->resource_rules[i]);
    }

    if (rule->non_resource_rule_count != 0) {
        apf_json_close(out, "]");
        apf_json_raw(out, "nonResourceRules", "[");
    }

    for (size_t i = 0; i < rule->non_resource_rule_count; i++) {
        const apf_non_resource_rule_t *entry = &rule->non_resource_rules[i];

        apf_json_raw(out, NULL, "{");
        apf_json_strings(out, "verbs", entry->verbs);
        apf_json_strings(out, "nonResourceURLs", entry->urls);
        apf_json_close(out, "}");
    }

    apf_json_close(out, "]}");
}


static void
apf_write_schema_spec(apf_writer_t *out, const apf_exported_t *item)
{
    const char *distinguisher = apf_distinguisher(item->schema);

    apf_json_raw(out, "priorityLevelConfiguration", "{");
    apf_json_text(out, "name", item->level_name);
    apf_json_close(out, "}");
    apf_json_number(out, "matchingPrecedence", item->precedence);

    if (distinguisher != NULL) {
        apf_json_raw(out, "distinguisherMethod", "{");
        apf_json_text(out, "type", apf_str(distinguisher));
        apf_json_close(out, "}");
    }

    if (item->rule_count == 0) {
        return;
    }

    apf_json_raw(out, "rules", "[");

    for (size_t i = 0; i < item->rule_count; i++) {
        apf_write_rule(out, &item->rules[i]);
    }

    apf_json_close(out, "]");
}


static void
apf_write_conditions(apf_writer_t *out, const apf_exported_t *item,
    apf_str_t created)
{
    bool found = item->schema->level != NULL;
    apf_writer_t message = { 0 };

    apf_writef(&message, "priority level \"%.*s\" %s",
        APF_STR_ARG(item->level_name), found ? "exists" : "does not exist");

    apf_json_raw(out, "conditions", "[{\"type\":\"Dangling\"");
    apf_json_text(out, "status", apf_str(found ? "False" : "True"));
    apf_json_text(out, "lastTransitionTime", created);
    apf_json_text(out, "reason", apf_str(found ? "Found" : "NotFound"));
    apf_json_take(out, "message", &message);
    apf_json_close(out, "}]");
}


static void
apf_write_limit_response(apf_writer_t *out, const apf_queuing_t *queuing)
{
    bool per_flow = queuing->queues == 0;

    if (queuing->kind == APF_LEVEL_REJECT) {
        apf_json_raw(out, "limitResponse", "{\"type\":\"Reject\"}");
        return;
    }

    apf_json_raw(out, "limitResponse", "{\"type\":\"Queue\",\"queuing\":{");
    apf_json_number(out, "queues",
        per_flow ? APF_EXPORT_QUEUES : queuing->queues);
    apf_json_number(out, "handSize",
        per_flow ? APF_EXPORT_HAND_SIZE : queuing->hand_size);
    apf_json_number(out, "queueLengthLimit", queuing->queue_length);
    apf_json_close(out, "}}");
}


static void
apf_write_level_spec(apf_writer_t *out, const apf_level_t *level)
{
    const apf_seats_t *seats = &level->seats;
    bool exempt = level->queuing.kind == APF_LEVEL_EXEMPT;

    apf_json_text(out, "type", apf_str(exempt ? "Exempt" : "Limited"));
    apf_json_raw(out, exempt ? "exempt" : "limited", "{");
    apf_json_number(out, "nominalConcurrencyShares", seats->shares);
    apf_json_number(out, "lendablePercent", seats->lendable_percent);

    if (!exempt && seats->borrowing_limit_percent != APF_UNLIMITED) {
        apf_json_number(out, "borrowingLimitPercent",
            seats->borrowing_limit_percent);
    }

    if (!exempt) {
        apf_write_limit_response(out, &level->queuing);
    }

    apf_json_close(out, "}");
}


static void
apf_write_spec(apf_writer_t *out, const apf_exported_t *item)
{
    apf_json_raw(out, "spec", "{");

    if (item->schema != NULL) {
        apf_write_schema_spec(out, item);

    } else {
        apf_write_level_spec(out, item->level);
    }

    apf_json_close(out, "}");
}


void
apf_write_fingerprint(apf_writer_t *out, const apf_exported_t *item)
{
    apf_writer_t spec = { 0 };

    apf_write_spec(&spec, item);

    /* The prefix keeps YAML from reading it as a number. */
    apf_writef(out, "spec-%016" PRIx64,
        apf_hash(apf_written(&spec), item->object->id));

    out->failed |= spec.failed;
    apf_writer_free(&spec);
}


void
apf_write_object(apf_writer_t *out, const apf_exported_t *item,
    apf_str_t created)
{
    apf_json_text(out, "kind",
        apf_str(item->schema ? "FlowSchema" : "PriorityLevelConfiguration"));
    apf_json_text(out, "apiVersion", APF_STR(APF_GROUP_VERSION));

    apf_json_raw(out, "metadata", "{");
    apf_json_text(out, "name", item->name);
    apf_json_text(out, "uid", item->object->uid);
    apf_json_text(out, "creationTimestamp", created);
    apf_write_annotations(out, item);
    apf_json_close(out, "}");

    apf_write_spec(out, item);
    apf_json_raw(out, "status", "{");

    if (item->schema != NULL) {
        apf_write_conditions(out, item, created);
    }

    apf_json_close(out, "}");
}
