/*
 * The policy model: priority levels and flow schemas, as they were written.
 *
 * Directives and manifests add to one policy, which is then finished: checked,
 * given its built-in objects and put in order. From then on it is immutable
 * and private to a process. Strings live in its arena, or longer.
 */

#ifndef APF_POLICY_H
#define APF_POLICY_H

#include "base/apf_report.h"
#include "policy/apf_seats.h"


#define APF_MAX_SCHEMAS    10000 /* besides the built-in ones */
#define APF_MAX_NAME_BYTES 253
#define APF_MAX_PRECEDENCE 10000
#define APF_MAX_QUEUES     10000000

#define APF_DEFAULT_PRECEDENCE   1000
#define APF_DEFAULT_SHARES       30
#define APF_DEFAULT_QUEUES       64
#define APF_DEFAULT_HAND_SIZE    8
#define APF_DEFAULT_QUEUE_LENGTH 50


typedef enum {
    APF_SOURCE_DIRECTIVE,
    APF_SOURCE_MANIFEST,
    APF_SOURCE_BUILT_IN
} apf_source_t;


/* What levels and schemas have in common. */
typedef struct {
    apf_str_t name;
    apf_str_t uid; /* if left empty, derived from the kind and the name */
    apf_source_t source;
    apf_origin_t origin;
    uint64_t id; /* a hash of the name, never 0: identity across reloads */
} apf_object_t;


typedef enum {
    APF_LEVEL_QUEUE,
    APF_LEVEL_REJECT,
    APF_LEVEL_EXEMPT
} apf_level_kind_t;


/* Plain data, which the scheduler copies. */
typedef struct {
    apf_level_kind_t kind;
    uint32_t queues;    /* 0: a queue per flow */
    uint32_t hand_size; /* 0 with a queue per flow */
    uint32_t queue_length;
    uint32_t flow_seats;         /* 0: no cap */
    uint32_t flow_seats_percent; /* of the nominal seats; 0: no cap */
} apf_queuing_t;


typedef struct {
    apf_object_t object;
    apf_seats_t seats;
    apf_queuing_t queuing;
    uint64_t max_wait_ms; /* 0: the zone's */
} apf_level_t;


/* Text with variables, which only the caller of the core can evaluate. */
typedef struct {
    apf_str_t source;
    void *compiled;
} apf_value_t;


typedef enum {
    APF_FIELD_USER,
    APF_FIELD_GROUP,
    APF_FIELD_HOST,
    APF_FIELD_METHOD,
    APF_FIELD_PATH,
    APF_FIELD_VERB,
    APF_FIELD_API_GROUP,
    APF_FIELD_RESOURCE,
    APF_FIELD_NAMESPACE,
    APF_FIELD_COUNT
} apf_field_t;


typedef enum {
    APF_PATTERN_EXACT,
    APF_PATTERN_PREFIX,
    APF_PATTERN_REGEX,
    APF_PATTERN_REGEX_CASELESS
} apf_pattern_kind_t;


typedef struct {
    apf_pattern_kind_t kind;
    apf_str_t text; /* without its "*", "~" or "~*" */
} apf_pattern_t;


typedef struct {
    apf_pattern_t *items;
    size_t count;
} apf_patterns_t;


/* A directive's parameters. Each one given needs one of its alternatives. */
typedef struct {
    apf_patterns_t fields[APF_FIELD_COUNT];
    apf_value_t *conditions; /* "if=" */
    size_t condition_count;
    bool bare_only; /* see apf_request_t; for the built-in probes */
} apf_match_t;


typedef enum {
    APF_SUBJECT_USER,
    APF_SUBJECT_GROUP,
    APF_SUBJECT_SERVICE_ACCOUNT
} apf_subject_kind_t;


typedef struct {
    apf_subject_kind_t kind;
    apf_str_t name;
    apf_str_t namespace_name; /* of a service account */
} apf_subject_t;


/* With neither namespaces nor cluster_scope, any scope matches. */
typedef struct {
    apf_strings_t verbs;
    apf_strings_t api_groups;
    apf_strings_t resources;
    apf_strings_t namespaces;
    bool cluster_scope;
} apf_resource_rule_t;


typedef struct {
    apf_strings_t verbs;
    apf_strings_t urls;
} apf_non_resource_rule_t;


/* One of a manifest's rules, with Kubernetes' meaning. */
typedef struct {
    apf_subject_t *subjects;
    size_t subject_count;
    apf_resource_rule_t *resource_rules;
    size_t resource_rule_count;
    apf_non_resource_rule_t *non_resource_rules;
    size_t non_resource_rule_count;
} apf_rule_t;


typedef enum {
    APF_FLOW_CLIENT,
    APF_FLOW_USER,
    APF_FLOW_NAMESPACE,
    APF_FLOW_NONE,
    APF_FLOW_VALUE
} apf_flow_kind_t;


typedef struct {
    apf_object_t object;
    apf_str_t level_name;
    uint32_t precedence;
    apf_flow_kind_t flow;
    apf_value_t flow_value; /* for APF_FLOW_VALUE */

    apf_match_t *match; /* NULL in a manifest, which has rules instead */
    apf_rule_t *rules;
    size_t rule_count;

    /* Set when the policy is finished. */
    const apf_level_t *level; /* NULL: dangling, so never tried */
    size_t index;             /* in the policy's schemas */
} apf_schema_t;


/* A zeroed apf_policy_t is an empty policy. */
typedef struct {
    apf_arena_t arena;
    uint32_t seats;

    apf_level_t **levels; /* once finished, by name */
    size_t level_count;

    apf_schema_t **schemas; /* once finished, in the order they are tried */
    size_t schema_count;

    /* Set when the policy is finished. */
    const apf_level_t *catch_all_level;
    const apf_schema_t *catch_all_schema; /* for what matches nothing */
    apf_schema_t **schemas_by_id;
} apf_policy_t;


/*
 * Each adds an object with a copy of the name and the directives' defaults, for
 * the caller to fill in. NULL, with an error, for a bad name or past a limit.
 */
apf_level_t *apf_policy_add_level(apf_policy_t *policy, apf_str_t name,
    apf_source_t source, apf_origin_t origin, apf_report_t *report);
apf_schema_t *apf_policy_add_schema(apf_policy_t *policy, apf_str_t name,
    apf_source_t source, apf_origin_t origin, apf_report_t *report);

/* Origin is where the zone and its seats were written. */
bool apf_policy_finish(apf_policy_t *policy, uint32_t seats,
    apf_origin_t origin, apf_report_t *report);

/* The id of the level or schema with this name. */
uint64_t apf_name_id(apf_str_t name);

/* Look-ups in a finished policy. NULL if there is no such object. */
const apf_level_t *apf_policy_level(const apf_policy_t *policy, uint64_t id);
const apf_schema_t *apf_policy_schema(const apf_policy_t *policy, uint64_t id);

void apf_policy_free(apf_policy_t *policy);


#endif /* APF_POLICY_H */
