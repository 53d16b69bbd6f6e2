/*
 * cmocka, and assertions on what a manifest loads as.
 */

#ifndef MANIFEST_ASSERT_H
#define MANIFEST_ASSERT_H

#include "support/manifest_text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>


/* A level that takes four lines, and what it loads as. */
#define MANIFEST_LEVEL(name)                                                   \
    MANIFEST_V1 "kind: PriorityLevelConfiguration\n"                           \
                "metadata: {name: " name "}\n"                                 \
                "spec: {type: Exempt}\n"

#define MANIFEST_LOADED(name) "level " name ": exempt shares=0 lendable=0\n"


#define assert_outcome(content, expected)                                      \
    assert_string_equal(manifest_outcome(apf_str(content)), expected)

#define assert_refused(content, part)                                          \
    do {                                                                       \
        const char *outcome = manifest_outcome(apf_str(content));              \
                                                                               \
        if (strncmp(outcome, "error: ", 7) != 0 || !strstr(outcome, part)) {   \
            fail_msg("no error with '%s' in '%s'", part, outcome);             \
        }                                                                      \
    } while (0)


#endif /* MANIFEST_ASSERT_H */
