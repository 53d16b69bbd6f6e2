/*
 * One zone at a time, and requests to classify in it.
 */

#ifndef CLASSIFY_ZONE_H
#define CLASSIFY_ZONE_H

#include "classify/apf_classifier.h"
#include "support/manifest_assert.h"


typedef struct {
    apf_policy_t policy;
    apf_classifier_t *classifier;
    apf_report_t report;
    apf_arena_t memory; /* for requests */
} zone_t;


/* What is left out makes an anonymous GET of "/". */
typedef struct {
    const char *user;
    const char *groups; /* comma-separated */
    const char *host;
    const char *method;
    const char *target;
} call_t;


extern zone_t zone;


/*
 * Replaces the zone with one of 100 seats, made of "test.yaml" and "test.conf".
 * The latter has a line for each object, in words without blanks:
 *
 *     level NAME [exempt | reject] [shares=N] [queues=N]
 *     schema NAME [level=catch-all] [precedence=N] [flow=none] [MATCH ...]
 *
 * "if=$NAME" tests a query parameter. Returns the error, or "".
 */
const char *zone_try(const char *directives, const char *manifests);

#define zone_load(directives, manifests)                                       \
    assert_string_equal(zone_try(directives, manifests), "")

void zone_load_file(const char *manifests_path);

/* Also serves as a cmocka teardown. */
int zone_free(void **state);

/* The request lives as long as the zone. NULL for a bad target. */
apf_request_t *zone_request(call_t call);

/* A terminated copy, which lives as long as the zone. */
const char *zone_text(apf_str_t text);

/* The part, that many times, between the other two. */
const char *zone_repeat(const char *before, const char *part, size_t count,
    const char *after);

const char *zone_schema(call_t call);

#define assert_schema(expected, ...)                                           \
    assert_string_equal(zone_schema((call_t) { __VA_ARGS__ }), expected)


#endif /* CLASSIFY_ZONE_H */
