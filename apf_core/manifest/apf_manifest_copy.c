/*
 * Objects that were exported by this module, and say so in their annotations.
 */

#include "manifest/apf_manifest_objects.h"
#include "manifest/apf_metadata.h"

#include "export/apf_objects.h"


/* Of a policy's only object, as it was written. */
static void
apf_write_only_fingerprint(apf_writer_t *out, const apf_policy_t *policy)
{
    if (policy->level_count != 0) {
        const apf_level_t *level = policy->levels[0];

        apf_write_fingerprint(out,
            &(apf_exported_t) { .object = &level->object, .level = level });
        return;
    }

    const apf_schema_t *schema = policy->schemas[0];

    apf_exported_t item = {
        .object = &schema->object,
        .schema = schema,
        .level_name = schema->level_name,
        .precedence = schema->precedence,
        .rules = schema->rules,
        .rule_count = schema->rule_count,
    };

    apf_write_fingerprint(out, &item);
}


/* It is read into a policy of its own, so that it counts against no limit. */
static bool
apf_is_unedited_built_in(const apf_place_t *root, apf_object_reader_pt read)
{
    apf_str_t claimed = apf_metadata_annotation(root, APF_ANNOTATION_BUILT_IN);

    if (claimed.len == 0) {
        return false;
    }

    apf_policy_t policy = { 0 };
    apf_report_t report = { 0 };
    apf_writer_t actual = { 0 };
    apf_reading_t reading = *root->reading;
    apf_place_t aside = *root;

    reading.policy = &policy;
    reading.report = &report;
    aside.reading = &reading;

    if (read(&aside)) {
        apf_write_only_fingerprint(&actual, &policy);
    }

    bool unedited = apf_str_equal(apf_written(&actual), claimed);

    apf_writer_free(&actual);
    apf_arena_free(&report.arena);
    apf_policy_free(&policy);

    return unedited;
}


static void
apf_warn_of_losses(const apf_place_t *root)
{
    const apf_reading_t *reading = root->reading;

    apf_str_t losses = apf_metadata_annotation(root, APF_ANNOTATION_LOSSES);

    bool restored = reading->manifest->queue_per_flow
                    && apf_str_equal(losses, apf_loss_name(APF_LOSS_QUEUES));

    if (losses.len != 0 && !restored) {
        apf_warn(reading->report, apf_place_origin(root),
            "%s \"%.*s\" is a copy that does not express \"%.*s\": use the "
            "original directive, or accept the copy by deleting its annotation "
            "\"" APF_ANNOTATION_LOSSES "\"",
            reading->noun, APF_STR_ARG(reading->name), APF_SHOWN(losses));
    }
}


bool
apf_manifest_read_annotated(const apf_place_t *root, apf_object_reader_pt read)
{
    if (apf_is_unedited_built_in(root, read)) {
        return true;
    }

    if (!read(root)) {
        return false;
    }

    apf_warn_of_losses(root);

    return true;
}
