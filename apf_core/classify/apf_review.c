/*
 * Looking a policy over for shadowed schemas, and doubtful flows and levels.
 */

#include "classify/apf_review.h"

#include "classify/apf_shadow.h"


static void
apf_review_shadow(const apf_clauses_t *clauses, const apf_index_t *index,
    apf_clause_span_t own, apf_report_t *report)
{
    const apf_object_t *object = &own.first->schema->object;
    apf_shadow_t shadow = apf_shadow_find(clauses, index, own);

    if (shadow.schema == NULL) {
        return;
    }

    const apf_object_t *by = &shadow.schema->object;
    const char *others = shadow.with_others ? " and others" : "";

    if (by->source == APF_SOURCE_BUILT_IN) {
        apf_warn(report, object->origin,
            "the built-in flow schema \"%.*s\"%s will take every request "
            "meant for flow schema \"%.*s\"",
            APF_STR_ARG(by->name), others, APF_STR_ARG(object->name));
        return;
    }

    apf_warn(report, object->origin,
        "the earlier flow schema \"%.*s\" (%.*s:%u)%s will take every request "
        "meant for flow schema \"%.*s\"",
        APF_STR_ARG(by->name), APF_STR_ARG(by->origin.file), by->origin.line,
        others, APF_STR_ARG(object->name));
}


static bool
apf_clause_names_its_users(const apf_clause_t *clause)
{
    const apf_test_t *users = apf_clause_test(clause, APF_FIELD_USER);

    return users != NULL && users->regex_count == 0
           && users->terms.prefix_length_count == 0;
}


static void
apf_review_flow(apf_clause_span_t own, apf_report_t *report)
{
    const apf_schema_t *schema = own.first->schema;
    const apf_queuing_t *queuing = &schema->level->queuing;

    if (schema->flow != APF_FLOW_NONE || queuing->kind != APF_LEVEL_QUEUE
        || queuing->queues == 1)
    {
        return;
    }

    for (const apf_clause_t *clause = own.first; clause < own.end; clause++) {
        if (!apf_clause_names_its_users(clause)) {
            apf_warn(report, schema->object.origin,
                "the queues of priority level \"%.*s\" cannot keep one caller "
                "from delaying the others, because flow schema \"%.*s\" has %s",
                APF_STR_ARG(schema->level_name),
                APF_STR_ARG(schema->object.name),
                schema->match ? "\"flow=none\"" : "no \"distinguisherMethod\"");
            return;
        }
    }
}


static void
apf_review_level(const apf_policy_t *policy, const apf_level_t *level,
    apf_report_t *report)
{
    for (size_t i = 0; i < policy->schema_count; i++) {
        if (policy->schemas[i]->level == level) {
            return;
        }
    }

    if (level->object.source != APF_SOURCE_BUILT_IN) {
        apf_warn(report, level->object.origin,
            "no flow schema leads to priority level \"%.*s\", "
            "which has %u of the %u seats",
            APF_STR_ARG(level->object.name), level->seats.nominal,
            policy->seats);
    }
}


void
apf_review(const apf_clauses_t *clauses, const apf_index_t *index,
    apf_report_t *report)
{
    const apf_policy_t *policy = clauses->policy;
    apf_clause_span_t own = { 0 };

    for (size_t i = 0; i < policy->schema_count; i++) {
        const apf_schema_t *schema = policy->schemas[i];

        own = apf_clauses_of(clauses, schema, own.end);

        if (own.first == own.end
            || schema->object.source == APF_SOURCE_BUILT_IN) {
            continue;
        }

        /* A last resort that is never needed is no mistake. */
        if (schema != policy->catch_all_schema) {
            apf_review_shadow(clauses, index, own, report);
        }

        apf_review_flow(own, report);
    }

    for (size_t i = 0; i < policy->level_count; i++) {
        apf_review_level(policy, policy->levels[i], report);
    }
}
