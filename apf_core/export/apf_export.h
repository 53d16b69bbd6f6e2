/*
 * A policy in the terms of Kubernetes' objects.
 *
 * Directives can say more than manifests can. What does not fit is left out in
 * such a way that a schema matches fewer requests, never more, and is named in
 * the object's losses.
 */

#ifndef APF_EXPORT_H
#define APF_EXPORT_H

#include "policy/apf_policy.h"


/* With a hand of one, "queues=per_flow" restores the level exactly. */
#define APF_EXPORT_QUEUES    1024
#define APF_EXPORT_HAND_SIZE 1


/* The first are the values of apf_field_t. */
typedef enum {
    APF_LOSS_IF = APF_FIELD_COUNT,
    APF_LOSS_FLOW,
    APF_LOSS_ORDER,
    APF_LOSS_QUEUES,
    APF_LOSS_FLOW_SEATS,
    APF_LOSS_MAX_WAIT,
    APF_LOSS_COUNT
} apf_loss_t;


typedef struct {
    const apf_object_t *object;
    const apf_schema_t *schema; /* one of these two is NULL */
    const apf_level_t *level;

    apf_str_t name;  /* a DNS name */
    unsigned losses; /* a bit for each apf_loss_t */

    /* Of a schema. */
    apf_str_t level_name;
    uint32_t precedence;
    const apf_rule_t *rules;
    size_t rule_count;
} apf_exported_t;


/* A zeroed apf_export_t is ready for use. The caller frees its arena. */
typedef struct {
    apf_arena_t arena;
    apf_exported_t *items;
    size_t count;
    bool failed; /* memory ran out */
} apf_export_t;


/* apf_export.c */

/* Each returns false when memory runs out. */
bool apf_export_schemas(apf_export_t *export, const apf_policy_t *policy);
bool apf_export_levels(apf_export_t *export, const apf_policy_t *policy);

/* The parameter that was lost: "path", "max_wait". */
apf_str_t apf_loss_name(apf_loss_t loss);

/* The name itself if it is a DNS name, else a likeness and a hash. */
apf_str_t apf_export_name(apf_export_t *export, apf_str_t name);

/* Zeroed memory, or NULL and the export has failed. */
void *apf_export_alloc(apf_export_t *export, size_t count, size_t bytes);


/* apf_export_rule.c */

/* Gives a directive's schema at most one rule, and notes the losses. */
void apf_export_match(apf_export_t *export, apf_exported_t *item);


/* Every policy has it anyway, so its copy is for reading, not for loading. */
static inline bool
apf_exported_is_implied(const apf_exported_t *item)
{
    return item->object->source == APF_SOURCE_BUILT_IN
           && (item->schema == NULL
               || item->precedence == item->schema->precedence);
}


#endif /* APF_EXPORT_H */
