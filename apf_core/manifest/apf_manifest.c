/*
 * Finding the flow-control objects among a file's documents and lists.
 */

#include "manifest/apf_manifest.h"

#include "manifest/apf_manifest_objects.h"
#include "manifest/apf_shape.h"


#define APF_API_GROUP "flowcontrol.apiserver.k8s.io"


typedef struct {
    const char *kind;
    const char *list_kind;
    const char *noun;
    apf_object_reader_pt read;
} apf_kind_t;


/* What a typed list says about its items, which may leave it out. */
typedef struct {
    const apf_kind_t *kind;
    apf_api_version_t version;
} apf_item_type_t;


static const apf_kind_t apf_kinds[] = {
    { "FlowSchema", "FlowSchemaList", "flow schema", apf_manifest_read_schema },
    { "PriorityLevelConfiguration", "PriorityLevelConfigurationList",
        "priority level", apf_manifest_read_level },
};

static const struct {
    const char *name;
    apf_api_version_t version;
} apf_api_versions[] = {
    { APF_API_GROUP "/v1", APF_API_V1 },
    { APF_API_GROUP "/v1beta3", APF_API_V1BETA3 },
    { APF_API_GROUP "/v1beta2", APF_API_V1BETA2 },
    { APF_API_GROUP "/v1beta1", APF_API_V1BETA2 },
    { APF_API_GROUP "/v1alpha1", APF_API_V1BETA2 },
};

static const apf_shape_t apf_list_fields[] = {
    { "apiVersion", APF_SHAPE_ANY, NULL },
    { "kind", APF_SHAPE_ANY, NULL },
    { "metadata", APF_SHAPE_ANY, NULL },
    { "items", APF_SHAPE_ANY, NULL },
    { 0 },
};


static bool apf_manifest_read_object(const apf_reading_t *file,
    const apf_node_t *node, const apf_item_type_t *implied);


static const apf_kind_t *
apf_manifest_find_kind(const apf_place_t *kind)
{
    for (size_t i = 0; i < APF_COUNT(apf_kinds); i++) {
        if (apf_place_is(kind, apf_kinds[i].kind)
            || apf_place_is(kind, apf_kinds[i].list_kind))
        {
            return &apf_kinds[i];
        }
    }

    return NULL;
}


static bool
apf_manifest_read_version(const apf_place_t *place, apf_api_version_t *version)
{
    for (size_t i = 0; i < APF_COUNT(apf_api_versions); i++) {
        if (apf_place_is(place, apf_api_versions[i].name)) {
            *version = apf_api_versions[i].version;
            return true;
        }
    }

    return apf_place_refuse(place,
        "\"" APF_API_GROUP "/v1\" or an earlier version of it");
}


static bool
apf_manifest_read_items(const apf_reading_t *file, const apf_node_t *list,
    const apf_item_type_t *implied)
{
    for (size_t i = 0; i < list->count; i++) {
        if (!apf_manifest_read_object(file, list->entries[i].value, implied)) {
            return false;
        }
    }

    return true;
}


static bool
apf_manifest_read_list(const apf_place_t *root, const apf_item_type_t *implied)
{
    apf_place_t items = apf_place_member(root, "items");

    if (!apf_shape_check_known(root, apf_list_fields)) {
        return false;
    }

    if (items.node == NULL) {
        return true;
    }

    return items.node->kind == APF_NODE_LIST
               ? apf_manifest_read_items(root->reading, items.node, implied)
               : apf_place_refuse(&items, "a list");
}


/* Skipping an object that was meant for us would silently change the policy. */
static bool
apf_manifest_skip(const apf_place_t *kind, const apf_place_t *api_version)
{
    if (apf_place_is(kind, "")
        || apf_str_starts_with(apf_place_text(api_version),
            APF_STR("flowcontrol.")))
    {
        return apf_place_refuse(kind,
            "\"FlowSchema\" or \"PriorityLevelConfiguration\"");
    }

    return true;
}


static bool
apf_manifest_read_object(const apf_reading_t *file, const apf_node_t *node,
    const apf_item_type_t *implied)
{
    if (node->kind == APF_NODE_NULL) {
        return true;
    }

    apf_reading_t reading = *file;
    apf_place_t root = { .reading = &reading,
        .node = node,
        .line = node->line };

    if (node->kind != APF_NODE_MAPPING) {
        return apf_fail(file->report, apf_place_origin(&root),
            "expected an object with \"apiVersion\" and \"kind\"");
    }

    apf_place_t api_version = apf_place_member(&root, "apiVersion");
    apf_place_t kind = apf_place_member(&root, "kind");
    apf_place_t metadata = apf_place_member(&root, "metadata");
    apf_place_t name = apf_place_member(&metadata, "name");

    apf_item_type_t type = implied != NULL ? *implied : (apf_item_type_t) { 0 };

    if (kind.node != NULL) {
        type.kind = apf_manifest_find_kind(&kind);
    }

    bool is_list =
        apf_place_is(&kind, type.kind ? type.kind->list_kind : "List");

    reading.noun = is_list ? "list" : type.kind ? type.kind->noun : "object";
    reading.name = apf_place_text(&name);

    if (!apf_shape_check_unique(&root)) {
        return false;
    }

    if (type.kind == NULL) {
        return is_list ? apf_manifest_read_list(&root, NULL)
                       : apf_manifest_skip(&kind, &api_version);
    }

    if ((implied == NULL || api_version.node != NULL)
        && !apf_manifest_read_version(&api_version, &type.version))
    {
        return false;
    }

    reading.version = type.version;

    *file->found |= !is_list;

    return is_list ? apf_manifest_read_list(&root, &type)
                   : apf_manifest_read_annotated(&root, type.kind->read);
}


/* A bare list is what "jq .items" prints. */
static bool
apf_manifest_read_document(const apf_node_t *root, void *file)
{
    return root->kind == APF_NODE_LIST
               ? apf_manifest_read_items(file, root, NULL)
               : apf_manifest_read_object(file, root, NULL);
}


bool
apf_manifest_load(apf_policy_t *policy, const apf_manifest_t *manifest,
    apf_report_t *report)
{
    apf_origin_t nowhere = { 0 };

    if (manifest->content.len > APF_MAX_MANIFEST_BYTES) {
        return apf_fail(report, nowhere,
            "manifest \"%.*s\" exceeds the limit of %zu MiB",
            APF_STR_ARG(manifest->file), APF_MAX_MANIFEST_BYTES >> 20);
    }

    bool found = false;

    apf_reading_t file = {
        .manifest = manifest,
        .file = apf_arena_copy(&policy->arena, manifest->file),
        .policy = policy,
        .report = report,
        .found = &found,
    };

    if (file.file.data == NULL) {
        return apf_fail(report, nowhere, "out of memory");
    }

    if (!apf_yaml_read(file.file, manifest->content, apf_manifest_read_document,
            &file, report))
    {
        return false;
    }

    if (!found) {
        apf_warn(report, nowhere,
            "manifest \"%.*s\" has no flow schema or priority level",
            APF_STR_ARG(manifest->file));
    }

    return true;
}
