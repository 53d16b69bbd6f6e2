/*
 * An object as a line of nginx.conf.
 */

#include "export/apf_objects.h"

#include "base/apf_text.h"
#include "policy/apf_match.h"


apf_str_t
apf_flow_source(const apf_schema_t *schema)
{
    static const char *const names[] = {
        [APF_FLOW_CLIENT] = "client",
        [APF_FLOW_USER] = "user",
        [APF_FLOW_NAMESPACE] = "namespace",
        [APF_FLOW_NONE] = "none",
    };

    return schema->flow == APF_FLOW_VALUE ? schema->flow_value.source
                                          : apf_str(names[schema->flow]);
}


/* Empties the draft, and writes what it held as nginx would read it back. */
static void
apf_take_argument(apf_writer_t *out, apf_writer_t *draft)
{
    apf_str_t text = apf_written(draft);
    bool quoted = false;

    for (size_t i = 0; i < text.len; i++) {
        quoted |= apf_str_holds(APF_STR(" \t\r\n;{}\"'\\"), text.data[i]);
    }

    apf_write(out, apf_str(quoted ? " \"" : " "));

    for (size_t i = 0; i < text.len; i++) {
        bool escaped = text.data[i] == '"' || text.data[i] == '\\';

        apf_writef(out, "%s%c", escaped ? "\\" : "", text.data[i]);
    }

    apf_write(out, apf_str(quoted ? "\"" : ""));
    out->failed |= draft->failed;
    apf_writer_free(draft);
}


static void
apf_write_pattern(apf_writer_t *out, apf_field_t field,
    const apf_pattern_t *pattern)
{
    if (apf_pattern_is_regex(pattern)) {
        apf_write(out,
            apf_str(pattern->kind == APF_PATTERN_REGEX ? "~" : "~*"));
        apf_write(out, pattern->text);
        return;
    }

    for (size_t i = 0; i < pattern->text.len; i++) {
        char c = pattern->text.data[i];
        bool plain = c > ' ' && c <= '~' && !apf_str_holds(APF_STR("%*?"), c);

        if (field == APF_FIELD_PATH && !plain) {
            apf_writef(out, "%%%02X", (uint8_t) c);

        } else {
            apf_writef(out, "%s%c", c == ',' ? "\\" : "", c);
        }
    }

    if (pattern->kind == APF_PATTERN_PREFIX) {
        apf_write(out, APF_STR("*"));

    } else if (pattern->text.len == 0) {
        apf_write(out, apf_str(field == APF_FIELD_API_GROUP ? "core" : "''"));
    }
}


static void
apf_write_schema_parameters(apf_writer_t *out, const apf_schema_t *schema)
{
    const apf_match_t *match = schema->match;
    apf_writer_t draft = { 0 };

    apf_writef(out, " level=%.*s", APF_STR_ARG(schema->level_name));

    if (schema->precedence != APF_DEFAULT_PRECEDENCE) {
        apf_writef(out, " precedence=%" PRIu32, schema->precedence);
    }

    if (schema->flow != APF_FLOW_CLIENT) {
        apf_write(&draft, APF_STR("flow="));
        apf_write(&draft, apf_flow_source(schema));
        apf_take_argument(out, &draft);
    }

    for (apf_field_t field = 0; field < APF_FIELD_COUNT; field++) {
        const apf_patterns_t *patterns = &match->fields[field];

        for (size_t i = 0; i < patterns->count; i++) {
            apf_write(&draft, i == 0 ? apf_field_names[field] : APF_STR(""));
            apf_write(&draft, apf_str(i == 0 ? "=" : ","));
            apf_write_pattern(&draft, field, &patterns->items[i]);
        }

        if (patterns->count != 0) {
            apf_take_argument(out, &draft);
        }
    }

    for (size_t i = 0; i < match->condition_count; i++) {
        apf_write(&draft, APF_STR("if="));
        apf_write(&draft, match->conditions[i].source);
        apf_take_argument(out, &draft);
    }
}


static void
apf_write_level_parameters(apf_writer_t *out, const apf_level_t *level)
{
    const apf_seats_t *seats = &level->seats;
    const apf_queuing_t *queuing = &level->queuing;

    if (queuing->kind == APF_LEVEL_EXEMPT) {
        apf_write(out, APF_STR(" exempt"));
        return;
    }

    bool queues = queuing->kind == APF_LEVEL_QUEUE;

    const struct {
        const char *name;
        uint64_t value;
        uint64_t unsaid;
        const char *unit;
    } parameters[] = {
        { "shares", seats->shares, UINT64_MAX, "" },
        { "lendable", seats->lendable_percent, 0, "%" },
        { "borrowing_limit", seats->borrowing_limit_percent, APF_UNLIMITED,
            "%" },
        { "queues", queues ? queuing->queues : 0, 0, "" },
        { "hand_size", queues ? queuing->hand_size : 0, 0, "" },
        { "queue_length",
            queues ? queuing->queue_length : APF_DEFAULT_QUEUE_LENGTH,
            APF_DEFAULT_QUEUE_LENGTH, "" },
        { "flow_seats", queuing->flow_seats, 0, "" },
        { "flow_seats", queuing->flow_seats_percent, 0, "%" },
        { "max_wait", level->max_wait_ms, 0, "ms" },
    };

    for (size_t i = 0; i < APF_COUNT(parameters); i++) {
        if (parameters[i].value != parameters[i].unsaid) {
            apf_writef(out, " %s=%" PRIu64 "%s", parameters[i].name,
                parameters[i].value, parameters[i].unit);
        }
    }

    apf_write(out, apf_str(queues ? "" : " reject"));
}


void
apf_write_directive(apf_writer_t *out, const apf_exported_t *item)
{
    apf_writef(out, "%s %.*s",
        item->schema ? "apf_flowschema" : "apf_priority_level",
        APF_STR_ARG(item->object->name));

    if (item->schema != NULL) {
        apf_write_schema_parameters(out, item->schema);

    } else {
        apf_write_level_parameters(out, item->level);
    }

    apf_write(out, APF_STR(";"));
}
