/*
 * A place in a manifest's object, which knows its path and line for messages.
 *
 * Stepping to a place that is not there is no error. As for Kubernetes, what
 * is absent or null reads as empty, zero or false.
 */

#ifndef APF_PLACE_H
#define APF_PLACE_H

#include "manifest/apf_manifest.h"
#include "manifest/apf_yaml.h"


/* Long values are cut, so that the rest of a message survives. */
#define APF_SHOWN(s) (int) ((s).len < 100 ? (s).len : 100), (s).data


typedef enum {
    APF_API_V1BETA2, /* and the versions before it, which read alike */
    APF_API_V1BETA3,
    APF_API_V1
} apf_api_version_t;


/* The object being read, and where it goes. */
typedef struct {
    const apf_manifest_t *manifest;
    apf_str_t file; /* the policy's copy of its name */
    apf_policy_t *policy;
    apf_report_t *report;
    bool *found; /* the file has a flow-control object */

    apf_api_version_t version;
    const char *noun; /* "flow schema" */
    apf_str_t name;
} apf_reading_t;


typedef struct apf_place_s apf_place_t;

struct apf_place_s {
    const apf_reading_t *reading;
    const apf_place_t *parent; /* NULL: the object itself */
    apf_str_t key;             /* no data: an item of a list */
    size_t index;
    const apf_node_t *node; /* NULL: absent or null */
    uint32_t line;          /* if absent, the parent's */
};


apf_place_t apf_place_member(const apf_place_t *parent, const char *key);

/* Of a list or a mapping. */
size_t apf_place_count(const apf_place_t *place);
apf_place_t apf_place_entry(const apf_place_t *parent, size_t index);

/* Each reads a value of any other type as absent. The text is terminated. */
apf_str_t apf_place_text(const apf_place_t *place);
bool apf_place_is(const apf_place_t *place, const char *text);
bool apf_place_flag(const apf_place_t *place);

apf_origin_t apf_place_origin(const apf_place_t *place);

/* Reports 'NOUN "NAME": field "PATH" PROBLEM in FILE:LINE'. Returns false. */
bool apf_place_fail(const apf_place_t *place, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

void apf_place_warn(const apf_place_t *place, const char *problem);

/* Refuses the text, or its absence, and says what it must be. */
bool apf_place_refuse(const apf_place_t *place, const char *expected);

/* Leaves the result alone if the integer is absent. */
bool apf_place_integer(const apf_place_t *place, uint32_t min, uint32_t max,
    uint32_t *result);

/* For the fields where Kubernetes takes zero for absent. */
bool apf_place_nonzero(const apf_place_t *place, uint32_t max,
    uint32_t *result);

/* Each takes the policy's memory, and fails when that runs out. */
bool apf_place_keep(const apf_place_t *place, apf_str_t *copy);
void *apf_place_array(const apf_place_t *list, size_t item_bytes);


#endif /* APF_PLACE_H */
