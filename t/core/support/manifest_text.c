#include "support/manifest_text.h"

#include <stdio.h>
#include <stdlib.h>


apf_str_t
manifest_file(const char *path)
{
    FILE *file = fopen(path, "rb");

    if (file == NULL || fseek(file, 0, SEEK_END) != 0) {
        perror(path);
        abort();
    }

    size_t len = (size_t) ftell(file);
    char *data = calloc(len + 1, 1);

    rewind(file);
    len = fread(data, 1, len, file);
    (void) fclose(file);

    return (apf_str_t) { len, data };
}


static void
print_level(FILE *out, const apf_level_t *level)
{
    static const char *const kinds[] = { "queue", "reject", "exempt" };

    const apf_seats_t *seats = &level->seats;
    const apf_queuing_t *queuing = &level->queuing;

    (void) fprintf(out, "level %s: %s shares=%u lendable=%u",
        level->object.name.data, kinds[queuing->kind], seats->shares,
        seats->lendable_percent);

    if (seats->borrowing_limit_percent != APF_UNLIMITED) {
        (void) fprintf(out, " borrowing=%u", seats->borrowing_limit_percent);
    }

    if (queuing->kind == APF_LEVEL_QUEUE) {
        (void) fprintf(out, " queues=%u hand=%u length=%u", queuing->queues,
            queuing->hand_size, queuing->queue_length);
    }
}


static void
print_strings(FILE *out, const char *name, apf_strings_t strings)
{
    for (size_t i = 0; i < strings.count; i++) {
        (void) fprintf(out, " %s=%s", name, strings.items[i].data);
    }
}


static void
print_rule(FILE *out, const apf_rule_t *rule)
{
    static const char *const kinds[] = { "user", "group", "account" };

    for (size_t i = 0; i < rule->subject_count; i++) {
        const apf_subject_t *subject = &rule->subjects[i];

        (void) fprintf(out, " %s=", kinds[subject->kind]);

        if (subject->kind == APF_SUBJECT_SERVICE_ACCOUNT) {
            (void) fprintf(out, "%s/", subject->namespace_name.data);
        }

        (void) fputs(subject->name.data, out);
    }

    for (size_t i = 0; i < rule->resource_rule_count; i++) {
        const apf_resource_rule_t *entry = &rule->resource_rules[i];

        (void) fputs(" (", out);
        print_strings(out, "verb", entry->verbs);
        print_strings(out, "api", entry->api_groups);
        print_strings(out, "resource", entry->resources);
        print_strings(out, "namespace", entry->namespaces);
        (void) fputs(entry->cluster_scope ? " cluster )" : " )", out);
    }

    for (size_t i = 0; i < rule->non_resource_rule_count; i++) {
        (void) fputs(" (", out);
        print_strings(out, "verb", rule->non_resource_rules[i].verbs);
        print_strings(out, "url", rule->non_resource_rules[i].urls);
        (void) fputs(" )", out);
    }
}


static void
print_schema(FILE *out, const apf_schema_t *schema)
{
    static const char *const flows[] = { "client", "user", "namespace", "none",
        "value" };

    (void) fprintf(out, "schema %s: level=%s precedence=%u flow=%s",
        schema->object.name.data, schema->level_name.data, schema->precedence,
        flows[schema->flow]);

    for (size_t i = 0; i < schema->rule_count; i++) {
        (void) fputs(";", out);
        print_rule(out, &schema->rules[i]);
    }
}


static int
compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *) a, *(char *const *) b);
}


char *
manifest_describe(const apf_policy_t *policy)
{
    size_t count = policy->level_count + policy->schema_count;
    char **lines = calloc(count + 1, sizeof(char *));
    size_t len;

    for (size_t i = 0; i < count; i++) {
        FILE *line = open_memstream(&lines[i], &len);

        if (i < policy->level_count) {
            print_level(line, policy->levels[i]);

        } else {
            print_schema(line, policy->schemas[i - policy->level_count]);
        }

        (void) fclose(line);
    }

    qsort(lines, count, sizeof(char *), compare_lines);

    char *text;
    FILE *out = open_memstream(&text, &len);

    for (size_t i = 0; i < count; i++) {
        (void) fprintf(out, "%s\n", lines[i]);
        free(lines[i]);
    }

    (void) fclose(out);
    free(lines);

    return text;
}


const char *
manifest_outcome(apf_str_t content)
{
    static char *outcome;

    apf_manifest_t manifest = { APF_STR("test.yaml"), content, false };
    apf_policy_t policy = { 0 };
    apf_report_t report = { 0 };
    size_t len;

    free(outcome);

    FILE *out = open_memstream(&outcome, &len);

    if (apf_manifest_load(&policy, &manifest, &report)) {
        char *description = manifest_describe(&policy);

        for (size_t i = 0; i < report.warnings.count; i++) {
            (void) fprintf(out, "warning: %s\n", report.warnings.items[i].data);
        }

        (void) fputs(description, out);
        free(description);

    } else {
        (void) fprintf(out, "error: %s", report.error);
    }

    (void) fclose(out);
    apf_policy_free(&policy);
    apf_arena_free(&report.arena);

    return outcome;
}
