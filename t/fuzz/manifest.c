/*
 * Any bytes either load or get a message, and what loads can be compiled.
 */

#include "classify/apf_classifier.h"
#include "manifest/apf_manifest.h"

#include <stdlib.h>


int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);


int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    apf_manifest_t manifest = {
        .file = APF_STR("fuzz.yaml"),
        .content = { size, (const char *) data },
        .queue_per_flow = size % 2 != 0,
    };

    apf_policy_t policy = { 0 };
    apf_report_t report = { 0 };

    if (!apf_manifest_load(&policy, &manifest, &report)) {
        if (strstr(report.error, "fuzz.yaml") == NULL) {
            abort();
        }

    } else if (apf_policy_finish(&policy, 1000, (apf_origin_t) { 0 }, &report))
    {
        apf_classifier_t *classifier = apf_classifier_create(&policy, &report);

        if (classifier == NULL) {
            abort();
        }

        apf_classifier_free(classifier);
    }

    apf_policy_free(&policy);
    apf_arena_free(&report.arena);

    return 0;
}
