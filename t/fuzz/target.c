/*
 * Any "METHOD TARGET" is refused, or gets a normal path and a schema. A path
 * with dot segments is never exempt.
 */

#include "base/apf_text.h"
#include "classify/apf_explain.h"
#include "policy/apf_match.h"

#include <assert.h>
#include <stdlib.h>


int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);


/* Each block is the heap's own, so that the sanitizer guards its ends. */
static void *blocks[8192];
static size_t block_count;


static void *
allocate(apf_request_t *request, size_t bytes)
{
    if (block_count == APF_COUNT(blocks)) {
        return NULL;
    }

    return blocks[block_count++] = malloc(bytes);
}


/* An exempt schema for each field that a target can fill. */
static apf_classifier_t *
create_classifier(void)
{
    static const char *const alternatives[APF_FIELD_COUNT] = {
        [APF_FIELD_PATH] = "/free/*,/ping,~/(a|aa)+[0-9]",
        [APF_FIELD_VERB] = "watch,propfind",
        [APF_FIELD_API_GROUP] = "batch",
        [APF_FIELD_RESOURCE] = "pods/exec,leases*",
        [APF_FIELD_NAMESPACE] = "kube-*",
    };

    static apf_policy_t policy;
    static apf_report_t report;

    apf_origin_t nowhere = { 0 };

    for (apf_field_t field = APF_FIELD_PATH; field < APF_FIELD_COUNT; field++) {
        apf_schema_t *schema = apf_policy_add_schema(&policy,
            apf_field_names[field], APF_SOURCE_DIRECTIVE, nowhere, &report);

        schema->level_name = APF_STR("exempt");
        (void) apf_match_add(&policy, schema, field,
            apf_str(alternatives[field]), nowhere, &report);
    }

    (void) apf_policy_finish(&policy, 10, nowhere, &report);
    assert(report.error[0] == '\0');

    return apf_classifier_create(&policy, &report);
}


static void
check_path(apf_str_t path)
{
    apf_str_t root = apf_str_cut(&path, '/');

    assert(root.len == 0 && !apf_str_holds(path, '\0'));

    while (path.len != 0) {
        apf_str_t segment = apf_str_cut(&path, '/');

        assert(segment.len != 0 && !apf_str_equal(segment, APF_STR("."))
               && !apf_str_equal(segment, APF_STR("..")));
    }
}


static void
check_request(apf_request_t *request)
{
    static apf_classifier_t *classifier;

    apf_explanation_t explanation;

    if (classifier == NULL) {
        classifier = create_classifier();
    }

    if (!apf_explain(classifier, request, &explanation)) {
        abort();
    }

    assert(!apf_target_has_dot_segments(&request->target)
           || explanation.schema->level->queuing.kind != APF_LEVEL_EXEMPT);

    (void) apf_request_is_long_running(request);
    apf_arena_free(&explanation.arena);
}


int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    apf_str_t line = apf_str_trim((apf_str_t) { size, (const char *) data });
    apf_request_t request = { .allocate = allocate };

    request.method = apf_str_cut(&line, ' ');

    if (apf_target_parse(&request.target, line, allocate(NULL, line.len + 1))) {
        check_path(request.target.path);
        check_request(&request);
    }

    while (block_count != 0) {
        free(blocks[--block_count]);
    }

    return 0;
}
