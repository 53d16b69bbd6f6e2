/*
 * What "kubectl get" prints: Kubernetes' columns, with the values in force.
 */

#include "export/apf_objects.h"


#define APF_NONE APF_STR("<none>")


void
apf_write_columns(apf_writer_t *out, bool for_schemas)
{
    static const char *const schemas[] = { "Name", "PriorityLevel",
        "MatchingPrecedence", "DistinguisherMethod", "Age", "MissingPL", NULL };

    static const char *const levels[] = { "Name", "Type",
        "NominalConcurrencyShares", "Queues", "HandSize", "QueueLengthLimit",
        "Age", NULL };

    const char *const *names = for_schemas ? schemas : levels;

    for (size_t i = 0; names[i] != NULL; i++) {
        apf_json_raw(out, NULL, "{\"type\":\"string\",\"priority\":0");
        apf_json_text(out, "name", apf_str(names[i]));
        apf_json_text(out, "format", apf_str(i == 0 ? "name" : ""));
        apf_json_close(out, "}");
    }

    /* Only "-o wide" shows it. */
    apf_json_raw(out, NULL,
        "{\"type\":\"string\",\"priority\":1,\"name\":\"Directive\"}");
}


/* In the largest unit of which there are at least two. */
static void
apf_write_age(apf_writer_t *out, uint64_t age_s)
{
    static const uint64_t units_s[] = { 86400, 3600, 60, 1 };

    size_t i = 0;

    while (units_s[i] != 1 && age_s < 2 * units_s[i]) {
        i++;
    }

    apf_json_key(out, NULL);
    apf_writef(out, "\"%" PRIu64 "%c\"", age_s / units_s[i], "dhms"[i]);
}


static void
apf_write_count(apf_writer_t *out, bool applies, uint32_t count)
{
    if (applies) {
        apf_json_number(out, NULL, count);

    } else {
        apf_json_text(out, NULL, APF_NONE);
    }
}


static void
apf_write_level_cells(apf_writer_t *out, const apf_level_t *level)
{
    const apf_queuing_t *queuing = &level->queuing;

    bool limited = queuing->kind != APF_LEVEL_EXEMPT;
    bool queues = queuing->kind == APF_LEVEL_QUEUE;

    apf_json_text(out, NULL, apf_str(limited ? "Limited" : "Exempt"));
    apf_write_count(out, limited, level->seats.shares);

    if (queues && queuing->queues == 0) {
        apf_json_text(out, NULL, APF_STR("<per-flow>"));

    } else {
        apf_write_count(out, queues, queuing->queues);
    }

    apf_write_count(out, queues && queuing->queues != 0, queuing->hand_size);
    apf_write_count(out, queues, queuing->queue_length);
}


static void
apf_write_schema_cells(apf_writer_t *out, const apf_schema_t *schema)
{
    const char *distinguisher = schema->flow == APF_FLOW_CLIENT ? "ByClient"
                                : schema->flow == APF_FLOW_VALUE
                                    ? "ByValue"
                                    : apf_distinguisher(schema);

    apf_json_text(out, NULL, schema->level_name);
    apf_json_number(out, NULL, schema->precedence);
    apf_json_text(out, NULL, distinguisher ? apf_str(distinguisher) : APF_NONE);
}


void
apf_write_cells(apf_writer_t *out, const apf_exported_t *item, uint64_t age_s)
{
    const apf_schema_t *schema = item->schema;
    apf_writer_t directive = { 0 };

    apf_json_text(out, NULL, item->object->name);

    if (schema == NULL) {
        apf_write_level_cells(out, item->level);
        apf_write_age(out, age_s);

    } else {
        apf_write_schema_cells(out, schema);
        apf_write_age(out, age_s);
        apf_json_text(out, NULL, apf_str(schema->level ? "False" : "True"));
    }

    if (item->object->source == APF_SOURCE_MANIFEST) {
        apf_write(&directive, APF_NONE);

    } else {
        apf_write_directive(&directive, item);
    }

    apf_json_take(out, NULL, &directive);
}
