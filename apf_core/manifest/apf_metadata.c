/*
 * Checking an object's name, UID, labels and annotations.
 */

#include "manifest/apf_metadata.h"

#include "base/apf_names.h"
#include "manifest/apf_yaml_mapping.h"


#define APF_MAX_UID_BYTES 128

#define APF_UID_LETTERS                                                        \
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_.:"


static const apf_shape_t apf_owner_fields[] = {
    { "apiVersion", APF_SHAPE_STRING, NULL },
    { "kind", APF_SHAPE_STRING, NULL },
    { "name", APF_SHAPE_STRING, NULL },
    { "uid", APF_SHAPE_STRING, NULL },
    { "controller", APF_SHAPE_BOOLEAN, NULL },
    { "blockOwnerDeletion", APF_SHAPE_BOOLEAN, NULL },
    { 0 },
};

static const apf_shape_t apf_metadata_fields[] = {
    { "name", APF_SHAPE_STRING, NULL },
    { "uid", APF_SHAPE_STRING, NULL },
    { "labels", APF_SHAPE_STRING_MAP, NULL },
    { "annotations", APF_SHAPE_STRING_MAP, NULL },
    { "namespace", APF_SHAPE_STRING, NULL },
    { "generateName", APF_SHAPE_STRING, NULL },
    { "selfLink", APF_SHAPE_STRING, NULL },
    { "resourceVersion", APF_SHAPE_STRING, NULL },
    { "generation", APF_SHAPE_NUMBER, NULL },
    { "creationTimestamp", APF_SHAPE_STRING, NULL },
    { "deletionTimestamp", APF_SHAPE_STRING, NULL },
    { "deletionGracePeriodSeconds", APF_SHAPE_NUMBER, NULL },
    { "ownerReferences", APF_SHAPE_OBJECT_LIST, apf_owner_fields },
    { "finalizers", APF_SHAPE_STRING_LIST, NULL },
    { "managedFields", APF_SHAPE_ANY, NULL },
    { 0 },
};

static const apf_shape_t apf_condition_fields[] = {
    { "type", APF_SHAPE_STRING, NULL },
    { "status", APF_SHAPE_STRING, NULL },
    { "lastTransitionTime", APF_SHAPE_STRING, NULL },
    { "reason", APF_SHAPE_STRING, NULL },
    { "message", APF_SHAPE_STRING, NULL },
    { 0 },
};

static const apf_shape_t apf_status_fields[] = {
    { "conditions", APF_SHAPE_OBJECT_LIST, apf_condition_fields },
    { 0 },
};


bool
apf_check_object_name(const apf_place_t *place)
{
    return apf_is_subdomain(apf_place_text(place), false)
           || apf_place_refuse(place,
               "a DNS name (at most 253 of a-z, 0-9, and inner \"-\" or \".\")");
}


bool
apf_check_namespace_name(const apf_place_t *place)
{
    apf_str_t text = apf_place_text(place);

    return apf_is_dns_label(text)
           || apf_place_refuse(place,
               "a DNS label (at most 63 of a-z, 0-9, and inner \"-\")");
}


static bool
apf_metadata_check_keys(const apf_place_t *map, bool any_case)
{
    for (size_t i = 0; i < apf_place_count(map); i++) {
        apf_str_t key = apf_place_entry(map, i).key;

        if (!apf_is_label_key(key, any_case)) {
            return apf_place_fail(map, "has the invalid key \"%.*s\"",
                APF_SHOWN(key));
        }
    }

    return true;
}


static bool
apf_metadata_check_labels(const apf_place_t *labels)
{
    for (size_t i = 0; i < apf_place_count(labels); i++) {
        apf_place_t label = apf_place_entry(labels, i);
        apf_str_t value = apf_place_text(&label);

        if (value.len != 0 && !apf_is_label_name(value)) {
            return apf_place_refuse(&label,
                "at most 63 letters, digits, and inner \"-\", \"_\" or \".\"");
        }
    }

    return apf_metadata_check_keys(labels, false);
}


/* It is sent in a header of every reply. */
static bool
apf_metadata_check_uid(const apf_place_t *uid)
{
    apf_str_t text = apf_place_text(uid);

    return (text.len <= APF_MAX_UID_BYTES
               && strspn(text.data, APF_UID_LETTERS) == text.len)
           || apf_place_refuse(uid,
               "at most 128 letters, digits, \"-\", \"_\", \".\" or \":\"");
}


bool
apf_metadata_check(const apf_place_t *root, const apf_shape_t *spec)
{
    const apf_shape_t fields[] = {
        { "apiVersion", APF_SHAPE_STRING, NULL },
        { "kind", APF_SHAPE_STRING, NULL },
        { "metadata", APF_SHAPE_OBJECT, apf_metadata_fields },
        { "spec", APF_SHAPE_OBJECT, spec },
        { "status", APF_SHAPE_OBJECT, apf_status_fields },
        { 0 },
    };

    apf_place_t metadata = apf_place_member(root, "metadata");
    apf_place_t name = apf_place_member(&metadata, "name");
    apf_place_t uid = apf_place_member(&metadata, "uid");
    apf_place_t labels = apf_place_member(&metadata, "labels");
    apf_place_t annotations = apf_place_member(&metadata, "annotations");

    return apf_shape_check(root, fields) && apf_check_object_name(&name)
           && apf_metadata_check_uid(&uid) && apf_metadata_check_labels(&labels)
           && apf_metadata_check_keys(&annotations, true);
}


bool
apf_metadata_keep_uid(const apf_place_t *root, apf_object_t *object)
{
    apf_place_t metadata = apf_place_member(root, "metadata");
    apf_place_t uid = apf_place_member(&metadata, "uid");

    return apf_place_is(&uid, "") || apf_place_keep(&uid, &object->uid);
}


bool
apf_metadata_has_annotation(const apf_place_t *root, const char *key)
{
    apf_place_t metadata = apf_place_member(root, "metadata");
    apf_place_t annotations = apf_place_member(&metadata, "annotations");

    return annotations.node != NULL
           && apf_yaml_find(annotations.node, apf_str(key)) != NULL;
}


apf_str_t
apf_metadata_annotation(const apf_place_t *root, const char *key)
{
    apf_place_t metadata = apf_place_member(root, "metadata");
    apf_place_t annotations = apf_place_member(&metadata, "annotations");
    apf_place_t annotation = apf_place_member(&annotations, key);

    return apf_place_text(&annotation);
}
