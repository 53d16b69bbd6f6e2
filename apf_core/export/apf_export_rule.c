/*
 * The widest manifest rule that we can vouch for within a directive's match.
 * Each alternative is kept whole, narrowed or dropped.
 */

#include "export/apf_export.h"

#include "base/apf_names.h"
#include "base/apf_text.h"
#include "policy/apf_match.h"


typedef struct {
    apf_export_t *export;
    const apf_match_t *match;
    unsigned losses;
} apf_narrowing_t;


/*
 * The verbs that a manifest may name. A request for a resource has its verb by
 * the method given here; by any, where the path can spell the verb out.
 */
static const struct {
    const char *verb;
    const char *method; /* NULL: no verb for resources */
} apf_verbs[] = { { "get", "get" }, { "list", "get" }, { "watch", "" },
    { "create", "post" }, { "update", "put" }, { "patch", "patch" },
    { "delete", "delete" }, { "deletecollection", "delete" }, { "proxy", "" },
    { "head", NULL }, { "post", NULL }, { "put", NULL }, { "options", NULL },
    { "trace", NULL }, { "connect", NULL }, { "mkcol", NULL }, { "copy", NULL },
    { "move", NULL }, { "propfind", NULL }, { "proppatch", NULL },
    { "lock", NULL }, { "unlock", NULL } };

static apf_str_t apf_star = APF_STR_INIT("*");
static const apf_strings_t apf_everything = { &apf_star, 1 };


static void
apf_lose(apf_narrowing_t *narrowing, unsigned loss)
{
    narrowing->losses |= 1U << loss;
}


static bool
apf_has_prefix(const apf_patterns_t *patterns, apf_str_t prefix)
{
    for (size_t i = 0; i < patterns->count; i++) {
        if (patterns->items[i].kind == APF_PATTERN_PREFIX
            && apf_str_equal(patterns->items[i].text, prefix))
        {
            return true;
        }
    }

    return false;
}


static bool
apf_is_open(const apf_narrowing_t *narrowing, apf_field_t field)
{
    const apf_patterns_t *patterns = &narrowing->match->fields[field];

    return patterns->count == 0 || apf_has_prefix(patterns, APF_STR(""));
}


static bool
apf_narrow_subject(apf_field_t field, const apf_pattern_t *pattern,
    apf_subject_t *subject)
{
    apf_str_t accounts = APF_STR("system:serviceaccount:");
    apf_str_t text = pattern->text;

    if (pattern->kind == APF_PATTERN_EXACT) {
        subject->kind =
            field == APF_FIELD_USER ? APF_SUBJECT_USER : APF_SUBJECT_GROUP;
        subject->name = text;
        return true;
    }

    if (field != APF_FIELD_USER || pattern->kind != APF_PATTERN_PREFIX
        || text.len <= accounts.len || !apf_str_starts_with(text, accounts)
        || !apf_str_ends_in(text, ':'))
    {
        return false;
    }

    *subject = (apf_subject_t) { APF_SUBJECT_SERVICE_ACCOUNT, apf_star,
        apf_str_skip(apf_str_head(text, text.len - 1), accounts.len) };

    return apf_is_dns_label(subject->namespace_name);
}


static void
apf_narrow_subjects(apf_narrowing_t *narrowing, apf_rule_t *rule)
{
    bool any_user = apf_is_open(narrowing, APF_FIELD_USER);
    bool any_group = apf_is_open(narrowing, APF_FIELD_GROUP);

    apf_field_t field = any_user ? APF_FIELD_GROUP : APF_FIELD_USER;

    const apf_patterns_t *patterns = &narrowing->match->fields[field];

    rule->subjects = apf_export_alloc(narrowing->export, patterns->count + 1,
        sizeof(apf_subject_t));
    if (rule->subjects == NULL) {
        return;
    }

    if (any_user && any_group) {
        rule->subjects[rule->subject_count++] =
            (apf_subject_t) { APF_SUBJECT_GROUP, .name = apf_star };
        return;
    }

    /* Subjects are alternatives, and cannot both be required. */
    if (!any_user && !any_group) {
        apf_lose(narrowing, APF_FIELD_USER);
        apf_lose(narrowing, APF_FIELD_GROUP);
        return;
    }

    for (size_t i = 0; i < patterns->count; i++) {
        if (apf_narrow_subject(field, &patterns->items[i],
                &rule->subjects[rule->subject_count]))
        {
            rule->subject_count++;

        } else {
            apf_lose(narrowing, field);
        }
    }
}


/* Whether the pattern is exactly this word, which is in lower case. */
static bool
apf_pattern_spells(const apf_pattern_t *pattern, const char *word)
{
    size_t i = 0;

    while (i < pattern->text.len && word[i] != '\0'
           && apf_lower(pattern->text.data[i]) == word[i])
    {
        i++;
    }

    return pattern->kind == APF_PATTERN_EXACT && i == pattern->text.len
           && word[i] == '\0';
}


static bool
apf_allows(const apf_narrowing_t *narrowing, apf_field_t field,
    const char *word)
{
    const apf_patterns_t *patterns = &narrowing->match->fields[field];

    for (size_t i = 0; i < patterns->count; i++) {
        if (apf_pattern_spells(&patterns->items[i], word)) {
            return true;
        }
    }

    return apf_is_open(narrowing, field);
}


static void
apf_lose_unknown_verbs(apf_narrowing_t *narrowing, apf_field_t field)
{
    const apf_patterns_t *patterns = &narrowing->match->fields[field];

    for (size_t i = 0; i < patterns->count; i++) {
        size_t v = 0;

        while (v < APF_COUNT(apf_verbs)
               && !apf_pattern_spells(&patterns->items[i], apf_verbs[v].verb))
        {
            v++;
        }

        if (v == APF_COUNT(apf_verbs) && !apf_is_open(narrowing, field)) {
            apf_lose(narrowing, field);
        }
    }
}


static apf_strings_t
apf_narrow_verbs(apf_narrowing_t *narrowing, bool for_resources)
{
    bool any_method = apf_is_open(narrowing, APF_FIELD_METHOD);

    if (any_method && apf_is_open(narrowing, APF_FIELD_VERB)) {
        return apf_everything;
    }

    apf_lose_unknown_verbs(narrowing, APF_FIELD_METHOD);
    apf_lose_unknown_verbs(narrowing, APF_FIELD_VERB);

    if (for_resources && !any_method) {
        apf_lose(narrowing, APF_FIELD_METHOD);
    }

    apf_strings_t verbs = { .items = apf_export_alloc(narrowing->export,
                                APF_COUNT(apf_verbs), sizeof(apf_str_t)) };

    for (size_t i = 0; verbs.items && i < APF_COUNT(apf_verbs); i++) {
        const char *verb = apf_verbs[i].verb;
        const char *method = for_resources ? apf_verbs[i].method : verb;

        if (method == NULL || !apf_allows(narrowing, APF_FIELD_VERB, verb)) {
            continue;
        }

        if (apf_allows(narrowing, APF_FIELD_METHOD, method)
            || (strcmp(method, "head") == 0
                && apf_allows(narrowing, APF_FIELD_METHOD, "get")))
        {
            verbs.items[verbs.count++] = apf_str(verb);
        }
    }

    return verbs;
}


static apf_strings_t
apf_narrow_names(apf_narrowing_t *narrowing, apf_field_t field)
{
    const apf_patterns_t *patterns = &narrowing->match->fields[field];

    if (apf_is_open(narrowing, field)) {
        return apf_everything;
    }

    apf_strings_t names = { .items = apf_export_alloc(narrowing->export,
                                patterns->count, sizeof(apf_str_t)) };

    for (size_t i = 0; names.items && i < patterns->count; i++) {
        apf_str_t text = patterns->items[i].text;
        bool is_scope = field == APF_FIELD_NAMESPACE;

        if (patterns->items[i].kind != APF_PATTERN_EXACT
            || (is_scope && text.len != 0 && !apf_is_dns_label(text)))
        {
            apf_lose(narrowing, field);

        } else if (!is_scope || text.len != 0) {
            names.items[names.count++] = text;
        }
    }

    return names;
}


static void
apf_narrow_resources(apf_narrowing_t *narrowing, apf_rule_t *rule)
{
    const apf_patterns_t *scopes =
        &narrowing->match->fields[APF_FIELD_NAMESPACE];

    apf_resource_rule_t *entry =
        apf_export_alloc(narrowing->export, 1, sizeof(apf_resource_rule_t));
    if (entry == NULL) {
        return;
    }

    entry->verbs = apf_narrow_verbs(narrowing, true);
    entry->api_groups = apf_narrow_names(narrowing, APF_FIELD_API_GROUP);
    entry->resources = apf_narrow_names(narrowing, APF_FIELD_RESOURCE);
    entry->namespaces = apf_narrow_names(narrowing, APF_FIELD_NAMESPACE);
    entry->cluster_scope = scopes->count == 0;

    for (size_t i = 0; i < scopes->count; i++) {
        entry->cluster_scope |= apf_pattern_spells(&scopes->items[i], "");
    }

    rule->resource_rules = entry;
    rule->resource_rule_count =
        entry->verbs.count && entry->api_groups.count && entry->resources.count
        && (entry->namespaces.count || entry->cluster_scope);
}


/* A manifest's URL covers all below it, so no exact path is one. */
static apf_strings_t
apf_narrow_paths(apf_narrowing_t *narrowing)
{
    const apf_patterns_t *paths = &narrowing->match->fields[APF_FIELD_PATH];

    if (apf_is_open(narrowing, APF_FIELD_PATH)) {
        return apf_everything;
    }

    apf_strings_t urls = { .items = apf_export_alloc(narrowing->export,
                               paths->count, sizeof(apf_str_t)) };

    for (size_t i = 0; urls.items && i < paths->count; i++) {
        apf_str_t text = paths->items[i].text;
        char *url = apf_export_alloc(narrowing->export, text.len + 2, 1);
        bool is_folder = apf_str_ends_in(text, '/');

        if (url == NULL) {
            break;
        }

        memcpy(url, text.data, text.len);

        bool fits = paths->items[i].kind == APF_PATTERN_PREFIX
                    && strpbrk(url, " *") == NULL && strstr(url, "//") == NULL;

        if (fits) {
            url[text.len] = '*';
            urls.items[urls.count++] =
                (apf_str_t) { text.len + is_folder, url };
        }

        /* No URL matches what kube-apiserver would take for a resource. */
        if (!fits || !is_folder || apf_str_starts_with(text, APF_STR("/api/"))
            || apf_str_starts_with(text, APF_STR("/apis/")))
        {
            apf_lose(narrowing, APF_FIELD_PATH);
        }
    }

    return urls;
}


static void
apf_narrow_urls(apf_narrowing_t *narrowing, apf_rule_t *rule)
{
    apf_non_resource_rule_t *entry =
        apf_export_alloc(narrowing->export, 1, sizeof(apf_non_resource_rule_t));
    if (entry == NULL) {
        return;
    }

    entry->verbs = apf_narrow_verbs(narrowing, false);
    entry->urls = apf_narrow_paths(narrowing);

    rule->non_resource_rules = entry;
    rule->non_resource_rule_count = entry->verbs.count && entry->urls.count;
}


void
apf_export_match(apf_export_t *export, apf_exported_t *item)
{
    const apf_match_t *match = item->schema->match;
    const apf_patterns_t *fields = match->fields;
    apf_narrowing_t narrowing = { .export = export, .match = match };

    apf_rule_t *rule = apf_export_alloc(export, 1, sizeof(apf_rule_t));
    if (rule == NULL) {
        return;
    }

    bool any_path = apf_is_open(&narrowing, APF_FIELD_PATH)
                    || apf_has_prefix(&fields[APF_FIELD_PATH], APF_STR("/"));

    bool only_resources = fields[APF_FIELD_API_GROUP].count
                          || fields[APF_FIELD_RESOURCE].count
                          || fields[APF_FIELD_NAMESPACE].count;

    apf_narrow_subjects(&narrowing, rule);

    if (any_path) {
        apf_narrow_resources(&narrowing, rule);
    }

    if (!only_resources) {
        apf_narrow_urls(&narrowing, rule);

    } else if (!any_path) {
        apf_lose(&narrowing, APF_FIELD_PATH);
    }

    /* No rule can ask for these. */
    unsigned fatal = (unsigned) !apf_is_open(&narrowing, APF_FIELD_HOST)
                         << APF_FIELD_HOST
                     | (unsigned) (match->condition_count != 0) << APF_LOSS_IF
                     | (unsigned) match->bare_only << APF_FIELD_PATH;

    item->losses |= narrowing.losses | fatal;
    item->rules = rule;
    item->rule_count =
        !fatal && rule->subject_count != 0
        && rule->resource_rule_count + rule->non_resource_rule_count != 0;
}
