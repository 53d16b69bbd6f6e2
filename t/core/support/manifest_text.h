/*
 * Loading manifests in tests, and printing what they became.
 */

#ifndef MANIFEST_TEXT_H
#define MANIFEST_TEXT_H

#include "manifest/apf_manifest.h"


#define MANIFEST_V1 "apiVersion: flowcontrol.apiserver.k8s.io/v1\n"


/* The whole file, terminated. The caller frees its data. */
apf_str_t manifest_file(const char *path);

/*
 * A line for each object, sorted, with all that decides what it does. The
 * caller frees it.
 */
char *manifest_describe(const apf_policy_t *policy);

/*
 * Loads the content as "test.yaml". Returns its warnings and description, or
 * "error: " and the message. The text lives until the next call.
 */
const char *manifest_outcome(apf_str_t content);


#endif /* MANIFEST_TEXT_H */
