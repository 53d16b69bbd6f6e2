/*
 * Reading and checking a rule's subjects, resources and URLs.
 */

#include "manifest/apf_manifest_rule.h"

#include "manifest/apf_metadata.h"


typedef bool (*apf_check_pt)(const apf_place_t *item);


static const apf_shape_t apf_named_fields[] = {
    { "name", APF_SHAPE_STRING, NULL },
    { 0 },
};

static const apf_shape_t apf_account_fields[] = {
    { "namespace", APF_SHAPE_STRING, NULL },
    { "name", APF_SHAPE_STRING, NULL },
    { 0 },
};

static const apf_shape_t apf_subject_fields[] = {
    { "kind", APF_SHAPE_STRING, NULL },
    { "user", APF_SHAPE_OBJECT, apf_named_fields },
    { "group", APF_SHAPE_OBJECT, apf_named_fields },
    { "serviceAccount", APF_SHAPE_OBJECT, apf_account_fields },
    { 0 },
};

static const apf_shape_t apf_resource_fields[] = {
    { "verbs", APF_SHAPE_STRING_LIST, NULL },
    { "apiGroups", APF_SHAPE_STRING_LIST, NULL },
    { "resources", APF_SHAPE_STRING_LIST, NULL },
    { "clusterScope", APF_SHAPE_BOOLEAN, NULL },
    { "namespaces", APF_SHAPE_STRING_LIST, NULL },
    { 0 },
};

static const apf_shape_t apf_non_resource_fields[] = {
    { "verbs", APF_SHAPE_STRING_LIST, NULL },
    { "nonResourceURLs", APF_SHAPE_STRING_LIST, NULL },
    { 0 },
};

const apf_shape_t apf_rule_fields[] = {
    { "subjects", APF_SHAPE_OBJECT_LIST, apf_subject_fields },
    { "resourceRules", APF_SHAPE_OBJECT_LIST, apf_resource_fields },
    { "nonResourceRules", APF_SHAPE_OBJECT_LIST, apf_non_resource_fields },
    { 0 },
};


static const struct {
    const char *kind;
    const char *key;
} apf_subject_kinds[] = {
    [APF_SUBJECT_USER] = { "User", "user" },
    [APF_SUBJECT_GROUP] = { "Group", "group" },
    [APF_SUBJECT_SERVICE_ACCOUNT] = { "ServiceAccount", "serviceAccount" },
};

static const char *const apf_kubernetes_verbs[] = { "get", "list", "watch",
    "create", "update", "patch", "delete", "deletecollection", "proxy", NULL };

/* The other methods that nginx knows. */
static const char *const apf_method_verbs[] = { "head", "post", "put",
    "options", "trace", "connect", "mkcol", "copy", "move", "propfind",
    "proppatch", "lock", "unlock", NULL };


static bool
apf_place_is_among(const apf_place_t *place, const char *const *words)
{
    while (*words != NULL && !apf_place_is(place, *words)) {
        words++;
    }

    return *words != NULL;
}


static bool
apf_check_resource_verb(const apf_place_t *verb)
{
    return apf_place_is_among(verb, apf_kubernetes_verbs)
           || apf_place_refuse(verb,
               "get, list, watch, create, update, patch, delete, "
               "deletecollection or proxy");
}


static bool
apf_check_non_resource_verb(const apf_place_t *verb)
{
    return apf_place_is_among(verb, apf_kubernetes_verbs)
           || apf_place_is_among(verb, apf_method_verbs)
           || apf_place_refuse(verb, "an HTTP method in lower case");
}


static bool
apf_check_url(const apf_place_t *place)
{
    apf_str_t url = apf_place_text(place);

    if (url.data[0] != '/') {
        return apf_place_refuse(place, "\"*\" or start with \"/\"");
    }

    for (size_t i = 1; i < url.len; i++) {
        char c = url.data[i];
        bool after_slash = url.data[i - 1] == '/';

        if (c == ' ' || (c == '/' && after_slash)) {
            return apf_place_refuse(place, "a path with no space or \"//\"");
        }

        if (c == '*' && !(after_slash && i == url.len - 1)) {
            return apf_place_refuse(place,
                "a path with \"*\" only in a final \"/*\"");
        }
    }

    return true;
}


static bool
apf_check_not_empty(const apf_place_t *list)
{
    return apf_place_count(list) != 0
           || apf_place_fail(list, "needs at least one item");
}


/* Reads "*" alone, or items that pass the check, if there is one. */
static bool
apf_rule_read_strings(const apf_place_t *list, apf_check_pt check,
    apf_strings_t *strings)
{
    strings->count = apf_place_count(list);

    for (size_t i = 0; i < strings->count; i++) {
        apf_place_t item = apf_place_entry(list, i);

        if (apf_place_is(&item, "*") && strings->count > 1) {
            return apf_place_fail(list, "must hold nothing besides \"*\"");
        }
    }

    strings->items = apf_place_array(list, sizeof(apf_str_t));
    if (strings->items == NULL) {
        return false;
    }

    for (size_t i = 0; i < strings->count; i++) {
        apf_place_t item = apf_place_entry(list, i);

        if ((check != NULL && !apf_place_is(&item, "*") && !check(&item))
            || !apf_place_keep(&item, &strings->items[i]))
        {
            return false;
        }
    }

    return true;
}


static bool
apf_rule_read_required(const apf_place_t *entry, const char *key,
    apf_check_pt check, apf_strings_t *strings)
{
    apf_place_t list = apf_place_member(entry, key);

    return apf_check_not_empty(&list)
           && apf_rule_read_strings(&list, check, strings);
}


static bool
apf_rule_read_resources(const apf_place_t *entry, void *item)
{
    apf_resource_rule_t *rule = item;

    apf_place_t namespaces = apf_place_member(entry, "namespaces");
    apf_place_t cluster_scope = apf_place_member(entry, "clusterScope");

    rule->cluster_scope = apf_place_flag(&cluster_scope);

    if (!apf_rule_read_required(entry, "verbs", apf_check_resource_verb,
            &rule->verbs)
        || !apf_rule_read_required(entry, "apiGroups", NULL, &rule->api_groups)
        || !apf_rule_read_required(entry, "resources", NULL, &rule->resources))
    {
        return false;
    }

    /* A template that was given no namespace hardly meant all of them. */
    if (!rule->cluster_scope && apf_place_count(&namespaces) == 0
        && (cluster_scope.node != NULL || namespaces.node != NULL))
    {
        apf_place_warn(entry, "names no scope, so it matches any");
    }

    return apf_rule_read_strings(&namespaces, apf_check_namespace_name,
        &rule->namespaces);
}


static bool
apf_rule_read_urls(const apf_place_t *entry, void *item)
{
    apf_non_resource_rule_t *rule = item;

    return apf_rule_read_required(entry, "verbs", apf_check_non_resource_verb,
               &rule->verbs)
           && apf_rule_read_required(entry, "nonResourceURLs", apf_check_url,
               &rule->urls);
}


static bool
apf_rule_read_subject_name(const apf_place_t *member, apf_subject_t *subject)
{
    apf_place_t name = apf_place_member(member, "name");
    apf_place_t namespace_name = apf_place_member(member, "namespace");

    if (apf_place_is(&name, "")) {
        return apf_place_refuse(&name, "a name or \"*\"");
    }

    if (!apf_place_keep(&name, &subject->name)) {
        return false;
    }

    return subject->kind != APF_SUBJECT_SERVICE_ACCOUNT
           || ((apf_place_is(&name, "*") || apf_check_object_name(&name))
               && apf_check_namespace_name(&namespace_name)
               && apf_place_keep(&namespace_name, &subject->namespace_name));
}


static bool
apf_rule_read_subject(const apf_place_t *entry, void *item)
{
    apf_subject_t *subject = item;
    apf_place_t kind = apf_place_member(entry, "kind");
    size_t chosen = 0;

    while (!apf_place_is(&kind, apf_subject_kinds[chosen].kind)) {
        if (++chosen == APF_COUNT(apf_subject_kinds)) {
            return apf_place_refuse(&kind,
                "\"User\", \"Group\" or \"ServiceAccount\"");
        }
    }

    for (size_t i = 0; i < APF_COUNT(apf_subject_kinds); i++) {
        apf_place_t member = apf_place_member(entry, apf_subject_kinds[i].key);

        if ((member.node != NULL) != (i == chosen)) {
            return apf_place_fail(&member, "is %s with kind \"%s\"",
                i == chosen ? "required" : "not allowed",
                apf_subject_kinds[chosen].kind);
        }
    }

    apf_place_t member = apf_place_member(entry, apf_subject_kinds[chosen].key);

    subject->kind = (apf_subject_kind_t) chosen;

    return apf_rule_read_subject_name(&member, subject);
}


/* An array of what read() makes of each item, or NULL. */
static void *
apf_rule_read_each(const apf_place_t *list, size_t item_bytes,
    bool (*read)(const apf_place_t *entry, void *item))
{
    char *items = apf_place_array(list, item_bytes);

    for (size_t i = 0; items != NULL && i < apf_place_count(list); i++) {
        apf_place_t entry = apf_place_entry(list, i);

        if (!read(&entry, items + i * item_bytes)) {
            return NULL;
        }
    }

    return items;
}


bool
apf_manifest_read_rule(const apf_place_t *place, apf_rule_t *rule)
{
    apf_place_t subjects = apf_place_member(place, "subjects");
    apf_place_t resources = apf_place_member(place, "resourceRules");
    apf_place_t urls = apf_place_member(place, "nonResourceRules");

    rule->subject_count = apf_place_count(&subjects);
    rule->resource_rule_count = apf_place_count(&resources);
    rule->non_resource_rule_count = apf_place_count(&urls);

    if (!apf_check_not_empty(&subjects)) {
        return false;
    }

    if (rule->resource_rule_count + rule->non_resource_rule_count == 0) {
        return apf_place_fail(place,
            "needs \"resourceRules\" or \"nonResourceRules\"");
    }

    rule->subjects = apf_rule_read_each(&subjects, sizeof(apf_subject_t),
        apf_rule_read_subject);
    if (rule->subjects == NULL) {
        return false;
    }

    rule->resource_rules = apf_rule_read_each(&resources,
        sizeof(apf_resource_rule_t), apf_rule_read_resources);
    if (rule->resource_rules == NULL) {
        return false;
    }

    rule->non_resource_rules = apf_rule_read_each(&urls,
        sizeof(apf_non_resource_rule_t), apf_rule_read_urls);

    return rule->non_resource_rules != NULL;
}
