/*
 * Building a document's tree from its events.
 */

#include "manifest/apf_yaml.h"

#include "base/apf_hash.h"
#include "manifest/apf_yaml_events.h"
#include "manifest/apf_yaml_mapping.h"
#include "manifest/apf_yaml_scalar.h"


/* What a value weighs besides its text, so that empty ones count too. */
#define APF_NODE_BYTES 8


/* A node, and what it amounts to with its aliases written out. */
typedef struct {
    const apf_node_t *node;
    size_t bytes;
    size_t depth;
} apf_subtree_t;


typedef struct {
    apf_str_t name; /* no data: a free slot */
    apf_subtree_t subtree;
} apf_anchor_t;


/* Open addressing, at most half full. */
typedef struct {
    apf_anchor_t *slots;
    size_t slot_count;
    size_t count;
} apf_anchors_t;


typedef struct {
    apf_events_t events;
    size_t aliased_bytes;

    /* Of the current document. */
    apf_arena_t arena;
    apf_anchors_t anchors;
} apf_builder_t;


static bool apf_build(apf_builder_t *builder, size_t depth, apf_subtree_t *out);


static bool
apf_build_no_memory(const apf_builder_t *builder)
{
    return apf_events_fail(&builder->events, "out of memory");
}


static bool
apf_build_too_deep(const apf_builder_t *builder)
{
    const apf_events_t *events = &builder->events;

    return apf_fail(events->report,
        (apf_origin_t) { events->file, events->line },
        "nesting exceeds the limit of %d levels", APF_MAX_YAML_DEPTH);
}


/* The anchor of that name, or the free slot where it belongs. */
static apf_anchor_t *
apf_anchor_slot(const apf_anchors_t *anchors, apf_str_t name)
{
    for (size_t i = apf_hash(name, 0);; i++) {
        apf_anchor_t *slot = &anchors->slots[i & (anchors->slot_count - 1)];

        if (slot->name.data == NULL || apf_str_equal(slot->name, name)) {
            return slot;
        }
    }
}


static bool
apf_anchor_define(apf_builder_t *builder, apf_anchor_t anchor)
{
    apf_anchors_t *anchors = &builder->anchors;

    if (2 * anchors->count == anchors->slot_count) {
        apf_anchors_t old = *anchors;

        anchors->slot_count = old.count != 0 ? 2 * old.slot_count : 8;
        anchors->slots = apf_arena_alloc(&builder->arena, anchors->slot_count,
            sizeof(apf_anchor_t));
        if (anchors->slots == NULL) {
            return apf_build_no_memory(builder);
        }

        for (size_t i = 0; i < old.slot_count; i++) {
            if (old.slots[i].name.data != NULL) {
                *apf_anchor_slot(anchors, old.slots[i].name) = old.slots[i];
            }
        }
    }

    apf_anchor_t *slot = apf_anchor_slot(anchors, anchor.name);

    anchors->count += slot->name.data == NULL;
    *slot = anchor;

    return true;
}


static bool
apf_build_alias(apf_builder_t *builder, size_t depth, apf_subtree_t *out)
{
    const apf_events_t *events = &builder->events;
    apf_origin_t origin = { events->file, events->line };
    const char *name = (const char *) events->event.data.alias.anchor;

    const apf_anchor_t *anchor = NULL;

    if (builder->anchors.count != 0) {
        anchor = apf_anchor_slot(&builder->anchors, apf_str(name));
    }

    /* An anchor is defined once its node is complete, so there is no cycle. */
    if (anchor == NULL || anchor->name.data == NULL) {
        return apf_fail(events->report, origin,
            "alias \"*%s\" has no anchor before it in its document", name);
    }

    *out = anchor->subtree;
    builder->aliased_bytes += out->bytes;

    if (builder->aliased_bytes > APF_MAX_ALIASED_BYTES) {
        return apf_fail(events->report, origin,
            "aliases expand past the limit of %zu MiB",
            APF_MAX_ALIASED_BYTES >> 20);
    }

    return depth + out->depth <= APF_MAX_YAML_DEPTH
           || apf_build_too_deep(builder);
}


static bool
apf_build_scalar(apf_builder_t *builder, apf_node_t *node, apf_subtree_t *out)
{
    const yaml_event_t *event = &builder->events.event;
    const char *tag = (const char *) event->data.scalar.tag;
    apf_str_t text = { event->data.scalar.length,
        (const char *) event->data.scalar.value };

    node->kind = APF_NODE_STRING;
    node->text = apf_arena_copy(&builder->arena, text);
    out->bytes += text.len;

    bool resolve = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;

    if (tag != NULL) {
        if (strcmp(tag, "tag:yaml.org,2002:binary") == 0) {
            return apf_events_fail(&builder->events,
                "\"!!binary\" is not supported");
        }

        resolve = strcmp(tag, YAML_INT_TAG) == 0
                  || strcmp(tag, YAML_FLOAT_TAG) == 0
                  || strcmp(tag, YAML_BOOL_TAG) == 0
                  || strcmp(tag, YAML_NULL_TAG) == 0;
    }

    if (node->text.data == NULL || (resolve && !apf_yaml_resolve(node))) {
        return apf_build_no_memory(builder);
    }

    return true;
}


/* Builds the child that starts at the current event, and steps past it. */
static const apf_node_t *
apf_build_child(apf_builder_t *builder, size_t depth, apf_subtree_t *parent)
{
    apf_subtree_t child = { 0 };

    if (!apf_build(builder, depth + 1, &child)
        || !apf_events_next(&builder->events))
    {
        return NULL;
    }

    parent->bytes += child.bytes;

    if (parent->depth <= child.depth) {
        parent->depth = child.depth + 1;
    }

    return child.node;
}


static bool
apf_build_key(apf_builder_t *builder, size_t depth, apf_subtree_t *parent,
    apf_str_t *key)
{
    apf_events_t *events = &builder->events;
    const yaml_event_t *event = &events->event;
    uint32_t line = events->line;

    bool is_plain =
        event->type == YAML_SCALAR_EVENT && event->data.scalar.plain_implicit;

    /* In "{{ x }}" a mapping is a key, and the rest may not even parse. */
    if (event->type != YAML_MAPPING_START_EVENT) {
        const apf_node_t *node = apf_build_child(builder, depth, parent);
        if (node == NULL) {
            return false;
        }

        if (node->kind != APF_NODE_LIST && node->kind != APF_NODE_MAPPING) {
            if (!is_plain || !apf_str_equal(node->text, APF_STR("<<"))) {
                *key = node->text;
            }

            return true;
        }
    }

    events->line = line;

    return apf_events_fail(events, "a list or a mapping cannot be a key");
}


static bool
apf_build_entry(apf_builder_t *builder, size_t depth, apf_node_t *node,
    apf_subtree_t *out)
{
    apf_events_t *events = &builder->events;
    apf_entry_t entry = { .line = events->line };
    bool has_key = node->kind == APF_NODE_MAPPING;

    if (has_key && !apf_build_key(builder, depth, out, &entry.key)) {
        return false;
    }

    entry.value = apf_build_child(builder, depth, out);
    if (entry.value == NULL) {
        return false;
    }

    if (has_key && entry.key.data == NULL && !apf_yaml_can_merge(entry.value)) {
        events->line = entry.line;
        return apf_events_fail(events,
            "\"<<\" needs a mapping or a list of mappings");
    }

    node->entries = apf_arena_grow(&builder->arena, node->entries, node->count,
        sizeof(apf_entry_t));
    if (node->entries == NULL) {
        return apf_build_no_memory(builder);
    }

    node->entries[node->count++] = entry;

    return true;
}


static bool
apf_build_collection(apf_builder_t *builder, size_t depth, apf_node_t *node,
    apf_subtree_t *out)
{
    const yaml_event_t *event = &builder->events.event;

    if (depth == APF_MAX_YAML_DEPTH) {
        return apf_build_too_deep(builder);
    }

    node->kind = event->type == YAML_MAPPING_START_EVENT ? APF_NODE_MAPPING
                                                         : APF_NODE_LIST;
    out->depth = 1;

    if (!apf_events_next(&builder->events)) {
        return false;
    }

    while (event->type != YAML_MAPPING_END_EVENT
           && event->type != YAML_SEQUENCE_END_EVENT)
    {
        if (!apf_build_entry(builder, depth, node, out)) {
            return false;
        }
    }

    return node->kind == APF_NODE_LIST
           || apf_yaml_finish_mapping(node, &builder->arena)
           || apf_build_no_memory(builder);
}


static const yaml_char_t *
apf_event_anchor(const yaml_event_t *event)
{
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return event->data.scalar.anchor;
    case YAML_SEQUENCE_START_EVENT:
        return event->data.sequence_start.anchor;
    default:
        return event->data.mapping_start.anchor;
    }
}


/* Builds the node that starts at the current event, and stops at its last. */
static bool
apf_build(apf_builder_t *builder, size_t depth, apf_subtree_t *out)
{
    const yaml_event_t *event = &builder->events.event;

    if (event->type == YAML_ALIAS_EVENT) {
        return apf_build_alias(builder, depth, out);
    }

    const char *anchor = (const char *) apf_event_anchor(event);
    apf_str_t name = { 0, NULL };

    if (anchor != NULL) {
        name = apf_arena_copy(&builder->arena, apf_str(anchor));
    }

    apf_node_t *node = apf_arena_alloc(&builder->arena, 1, sizeof(apf_node_t));

    if (node == NULL || (anchor != NULL && name.data == NULL)) {
        return apf_build_no_memory(builder);
    }

    node->line = builder->events.line;
    *out = (apf_subtree_t) { node, APF_NODE_BYTES, 0 };

    bool built = event->type == YAML_SCALAR_EVENT
                     ? apf_build_scalar(builder, node, out)
                     : apf_build_collection(builder, depth, node, out);

    return built
           && (anchor == NULL
               || apf_anchor_define(builder, (apf_anchor_t) { name, *out }));
}


bool
apf_yaml_read(apf_str_t file, apf_str_t content,
    apf_document_handler_pt handler, void *data, apf_report_t *report)
{
    apf_builder_t builder = { 0 };
    apf_events_t *events = &builder.events;

    bool ok = apf_events_open(events, file, content, report);

    while (ok && events->event.type != YAML_STREAM_END_EVENT) {
        if (events->event.type == YAML_DOCUMENT_START_EVENT) {
            apf_subtree_t root = { 0 };

            /* To its end first: a syntax error explains a strange tree. */
            ok = apf_events_next(events) && apf_build(&builder, 0, &root)
                 && apf_events_next(events) && handler(root.node, data);

            apf_arena_free(&builder.arena);
            builder.anchors = (apf_anchors_t) { 0 };
        }

        ok = ok && apf_events_next(events);
    }

    apf_events_close(events);

    return ok;
}
