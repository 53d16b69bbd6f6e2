/*
 * Lowering a directive's patterns and a manifest's rules to clauses.
 */

#include "classify/apf_clause.h"

#include "base/apf_text.h"
#include "policy/apf_match.h"


/*
 * The lowering of one schema. The first failure sticks, so that each step need
 * not check the one before it.
 */
typedef struct {
    apf_clauses_t *clauses;
    const apf_schema_t *schema;
    apf_report_t *report;
    bool failed;
} apf_lowering_t;


/* The alternatives for one field, while they are being collected. */
typedef struct {
    apf_test_t *test; /* NULL while there are none */
    bool any;         /* one of them is "*" */
} apf_choice_t;


typedef struct {
    apf_choice_t choices[APF_FIELD_COUNT];
    unsigned needs;
    size_t rule;
    size_t entry;
} apf_draft_t;


static bool
apf_lowering_check(apf_lowering_t *lowering, const void *memory)
{
    if (memory == NULL && !lowering->failed) {
        lowering->failed = true;
        apf_fail(lowering->report, lowering->schema->object.origin,
            "out of memory");
    }

    return !lowering->failed;
}


static apf_test_t *
apf_draft_test(apf_lowering_t *lowering, apf_draft_t *draft, apf_field_t field)
{
    apf_test_t **test = &draft->choices[field].test;

    if (*test == NULL) {
        *test = apf_arena_alloc(&lowering->clauses->arena, 1, sizeof(**test));
    }

    if (!apf_lowering_check(lowering, *test)) {
        return NULL;
    }

    (*test)->field = field;

    return *test;
}


static void
apf_draft_allow(apf_lowering_t *lowering, apf_draft_t *draft, apf_field_t field,
    apf_str_t text, bool is_prefix)
{
    if (is_prefix && text.len == 0) {
        draft->choices[field].any = true;
        return;
    }

    apf_test_t *test = apf_draft_test(lowering, draft, field);

    if (test != NULL) {
        apf_lowering_check(lowering,
            apf_terms_add(&test->terms, &lowering->clauses->arena, text,
                is_prefix));
    }
}


static void
apf_draft_allow_regex(apf_lowering_t *lowering, apf_draft_t *draft,
    apf_field_t field, const apf_pattern_t *pattern)
{
    apf_clauses_t *clauses = lowering->clauses;
    apf_test_t *test = apf_draft_test(lowering, draft, field);

    if (clauses->regex_engine == NULL) {
        clauses->regex_engine = apf_regex_engine_create();
    }

    if (test == NULL || !apf_lowering_check(lowering, clauses->regex_engine)) {
        return;
    }

    apf_test_regex_t *regexes = apf_arena_grow(&clauses->arena, test->regexes,
        test->regex_count, sizeof(apf_test_regex_t));

    if (apf_lowering_check(lowering, regexes)) {
        const apf_regex_t *regex = apf_regex_compile(clauses->regex_engine,
            pattern, lowering->schema, lowering->report);

        regexes[test->regex_count++] = (apf_test_regex_t) { pattern, regex };
        test->regexes = regexes;
        lowering->failed = regex == NULL;
    }
}


static bool
apf_choice_is_empty(apf_choice_t choice)
{
    return choice.test == NULL && !choice.any;
}


static void
apf_draft_commit(apf_lowering_t *lowering, const apf_draft_t *draft)
{
    apf_clauses_t *clauses = lowering->clauses;
    apf_clause_t *items = apf_arena_grow(&clauses->arena, clauses->items,
        clauses->count, sizeof(apf_clause_t));

    if (!apf_lowering_check(lowering, items)) {
        return;
    }

    clauses->items = items;

    apf_clause_t *clause = &items[clauses->count++];

    clause->schema = lowering->schema;
    clause->needs = draft->needs;
    clause->rule = draft->rule;
    clause->entry = draft->entry;

    if (lowering->schema->level->queuing.kind == APF_LEVEL_EXEMPT) {
        clause->needs |= APF_FACT_NO_DOT_SEGMENTS;
    }

    /* "*" is any namespace, which a request outside them all does not have. */
    apf_choice_t scope = draft->choices[APF_FIELD_NAMESPACE];

    if (scope.any
        && !(scope.test && apf_terms_exact(&scope.test->terms, APF_STR(""))))
    {
        clause->needs |= APF_FACT_NAMESPACED;
    }

    for (apf_field_t field = 0; field < APF_FIELD_COUNT; field++) {
        apf_choice_t choice = draft->choices[field];

        if (choice.test != NULL && !choice.any) {
            choice.test->clause_count++;
            clause->tests[clause->test_count++] = choice.test;
        }
    }
}


static void
apf_lower_pattern(apf_lowering_t *lowering, apf_draft_t *draft,
    apf_field_t field, const apf_pattern_t *pattern)
{
    if (field == APF_FIELD_API_GROUP || field == APF_FIELD_RESOURCE
        || field == APF_FIELD_NAMESPACE)
    {
        draft->needs |= APF_FACT_RESOURCE;
    }

    if (apf_pattern_is_regex(pattern)) {
        apf_draft_allow_regex(lowering, draft, field, pattern);
        return;
    }

    apf_draft_allow(lowering, draft, field, pattern->text,
        pattern->kind == APF_PATTERN_PREFIX);

    /* The built-in probes are GETs only, as in Kubernetes. */
    if (field == APF_FIELD_METHOD && !(draft->needs & APF_FACT_BARE)
        && apf_str_equal(pattern->text, APF_STR("GET")))
    {
        apf_draft_allow(lowering, draft, field, APF_STR("HEAD"), false);
    }
}


static void
apf_lower_outline(apf_lowering_t *lowering, apf_test_t *test)
{
    apf_arena_t *arena = &lowering->clauses->arena;

    for (size_t i = 0; i < test->regex_count; i++) {
        apf_str_t prefix = apf_regex_prefix(test->regexes[i].regex);

        if (prefix.len == 0) {
            test->outline = (apf_terms_t) { 0 };
            return;
        }

        apf_lowering_check(lowering,
            apf_terms_add(&test->outline, arena, prefix, true));
    }

    for (size_t i = 0; i < test->terms.count; i++) {
        const apf_term_t *term = test->terms.items[i];

        apf_lowering_check(lowering,
            apf_terms_add(&test->outline, arena, term->text, term->is_prefix));
    }
}


static void
apf_lower_match(apf_lowering_t *lowering, const apf_match_t *match)
{
    apf_draft_t draft = { .needs = match->bare_only ? APF_FACT_BARE : 0 };

    for (apf_field_t field = 0; field < APF_FIELD_COUNT; field++) {
        for (size_t i = 0; i < match->fields[field].count; i++) {
            apf_lower_pattern(lowering, &draft, field,
                &match->fields[field].items[i]);
        }

        apf_test_t *test = draft.choices[field].test;

        if (test != NULL && test->regex_count != 0 && !lowering->failed) {
            apf_lower_outline(lowering, test);
        }
    }

    apf_draft_commit(lowering, &draft);
}


static apf_str_t
apf_lowering_join(apf_lowering_t *lowering, const apf_str_t *parts,
    size_t count)
{
    size_t len = 0;

    for (size_t i = 0; i < count; i++) {
        len += parts[i].len;
    }

    char *joined = apf_arena_alloc(&lowering->clauses->arena, len, 1);

    if (!apf_lowering_check(lowering, joined)) {
        return APF_STR("");
    }

    char *end = joined;

    for (size_t i = 0; i < count; i++) {
        memcpy(end, parts[i].data, parts[i].len);
        end += parts[i].len;
    }

    return (apf_str_t) { len, joined };
}


/* In a manifest, "*" is only ever a whole value. */
static void
apf_lower_name(apf_lowering_t *lowering, apf_draft_t *draft, apf_field_t field,
    apf_str_t name)
{
    bool any = apf_str_equal(name, APF_STR("*"));

    apf_draft_allow(lowering, draft, field, any ? APF_STR("") : name, any);
}


static void
apf_lower_names(apf_lowering_t *lowering, apf_draft_t *draft, apf_field_t field,
    apf_strings_t names)
{
    for (size_t i = 0; i < names.count; i++) {
        apf_lower_name(lowering, draft, field, names.items[i]);
    }
}


static void
apf_lower_subject(apf_lowering_t *lowering, apf_draft_t *draft,
    const apf_subject_t *subject)
{
    if (subject->kind != APF_SUBJECT_SERVICE_ACCOUNT) {
        apf_lower_name(lowering, draft,
            subject->kind == APF_SUBJECT_USER ? APF_FIELD_USER
                                              : APF_FIELD_GROUP,
            subject->name);
        return;
    }

    bool any = apf_str_equal(subject->name, APF_STR("*"));

    apf_str_t parts[] = { APF_STR("system:serviceaccount:"),
        subject->namespace_name, APF_STR(":"),
        any ? APF_STR("") : subject->name };

    apf_draft_allow(lowering, draft, APF_FIELD_USER,
        apf_lowering_join(lowering, parts, APF_COUNT(parts)), any);
}


/* "/a" covers itself and what lies below it; "/a/" and "/a/" "*", the latter.
 */
static void
apf_lower_url(apf_lowering_t *lowering, apf_draft_t *draft, apf_str_t url)
{
    apf_str_t prefix = apf_str_head(url, url.len - apf_str_ends_in(url, '*'));

    if (!apf_str_ends_in(prefix, '/')) {
        apf_str_t parts[] = { prefix, APF_STR("/") };

        apf_lower_name(lowering, draft, APF_FIELD_PATH, url);
        prefix = apf_lowering_join(lowering, parts, APF_COUNT(parts));
    }

    apf_draft_allow(lowering, draft, APF_FIELD_PATH, prefix, true);
}


/* An entry becomes a clause for the rule's users and another for its groups. */
static void
apf_lower_entry(apf_lowering_t *lowering, apf_draft_t *entry,
    const apf_draft_t *subjects)
{
    static const apf_field_t fields[] = { APF_FIELD_USER, APF_FIELD_GROUP };

    entry->rule = subjects->rule;

    for (size_t i = 0; i < APF_COUNT(fields); i++) {
        apf_choice_t choice = subjects->choices[fields[i]];

        if (!apf_choice_is_empty(choice)) {
            entry->choices[fields[i]] = choice;
            apf_draft_commit(lowering, entry);
            entry->choices[fields[i]] = (apf_choice_t) { 0 };
        }
    }
}


static void
apf_lower_resource_rule(apf_lowering_t *lowering, const apf_draft_t *subjects,
    const apf_resource_rule_t *rule, size_t index)
{
    apf_draft_t entry = { .needs = APF_FACT_RESOURCE, .entry = index };

    apf_lower_names(lowering, &entry, APF_FIELD_VERB, rule->verbs);
    apf_lower_names(lowering, &entry, APF_FIELD_API_GROUP, rule->api_groups);
    apf_lower_names(lowering, &entry, APF_FIELD_RESOURCE, rule->resources);
    apf_lower_names(lowering, &entry, APF_FIELD_NAMESPACE, rule->namespaces);

    if (rule->cluster_scope) {
        apf_lower_name(lowering, &entry, APF_FIELD_NAMESPACE, APF_STR(""));
    }

    if (rule->verbs.count && rule->api_groups.count && rule->resources.count) {
        apf_lower_entry(lowering, &entry, subjects);
    }
}


static void
apf_lower_non_resource_rule(apf_lowering_t *lowering,
    const apf_draft_t *subjects, const apf_non_resource_rule_t *rule,
    size_t index)
{
    apf_draft_t entry = { .needs = APF_FACT_NON_RESOURCE, .entry = index };

    apf_lower_names(lowering, &entry, APF_FIELD_VERB, rule->verbs);

    for (size_t i = 0; i < rule->urls.count; i++) {
        apf_lower_url(lowering, &entry, rule->urls.items[i]);
    }

    if (rule->verbs.count && rule->urls.count) {
        apf_lower_entry(lowering, &entry, subjects);
    }
}


static void
apf_lower_rule(apf_lowering_t *lowering, size_t index)
{
    const apf_rule_t *rule = &lowering->schema->rules[index];
    apf_draft_t subjects = { .rule = index };

    for (size_t i = 0; i < rule->subject_count; i++) {
        apf_lower_subject(lowering, &subjects, &rule->subjects[i]);
    }

    for (size_t i = 0; i < rule->resource_rule_count; i++) {
        apf_lower_resource_rule(lowering, &subjects, &rule->resource_rules[i],
            i);
    }

    for (size_t i = 0; i < rule->non_resource_rule_count; i++) {
        apf_lower_non_resource_rule(lowering, &subjects,
            &rule->non_resource_rules[i], i);
    }
}


bool
apf_clauses_lower(apf_clauses_t *clauses, const apf_policy_t *policy,
    apf_report_t *report)
{
    apf_lowering_t lowering = { .clauses = clauses, .report = report };

    clauses->policy = policy;

    for (size_t i = 0; i < policy->schema_count && !lowering.failed; i++) {
        const apf_schema_t *schema = policy->schemas[i];

        if (schema->level == NULL) {
            continue;
        }

        lowering.schema = schema;

        if (schema->match != NULL) {
            apf_lower_match(&lowering, schema->match);
        }

        for (size_t rule = 0; rule < schema->rule_count; rule++) {
            apf_lower_rule(&lowering, rule);
        }
    }

    return !lowering.failed;
}


void
apf_clauses_free(apf_clauses_t *clauses)
{
    apf_regex_engine_free(clauses->regex_engine);
    apf_arena_free(&clauses->arena);
}


apf_clause_span_t
apf_clauses_of(const apf_clauses_t *clauses, const apf_schema_t *schema,
    const apf_clause_t *from)
{
    const apf_clause_t *first = from != NULL ? from : clauses->items;
    const apf_clause_t *end = first;

    while (end != clauses->items + clauses->count && end->schema == schema) {
        end++;
    }

    return (apf_clause_span_t) { first, end };
}


const apf_test_t *
apf_clause_test(const apf_clause_t *clause, apf_field_t field)
{
    for (size_t i = 0; i < clause->test_count; i++) {
        if (clause->tests[i]->field == field) {
            return clause->tests[i];
        }
    }

    return NULL;
}
