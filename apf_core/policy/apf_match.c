/*
 * Cutting a parameter into alternatives, and reading each as a pattern.
 */

#include "policy/apf_match.h"

#include "base/apf_text.h"

#include <stdio.h>


const apf_str_t apf_field_names[APF_FIELD_COUNT] = {
    [APF_FIELD_USER] = APF_STR_INIT("user"),
    [APF_FIELD_GROUP] = APF_STR_INIT("group"),
    [APF_FIELD_HOST] = APF_STR_INIT("host"),
    [APF_FIELD_METHOD] = APF_STR_INIT("method"),
    [APF_FIELD_PATH] = APF_STR_INIT("path"),
    [APF_FIELD_VERB] = APF_STR_INIT("verb"),
    [APF_FIELD_API_GROUP] = APF_STR_INIT("api_group"),
    [APF_FIELD_RESOURCE] = APF_STR_INIT("resource"),
    [APF_FIELD_NAMESPACE] = APF_STR_INIT("namespace"),
};


/* The offset of the "]" that closes the character class at the front. */
static size_t
apf_regex_class_end(apf_str_t text)
{
    size_t i = apf_str_starts_with(text, APF_STR("[^")) ? 2 : 1;
    bool named = false; /* inside "[:alpha:]" */

    for (size_t first = i; i < text.len; i++) {
        if (text.data[i] == '\\') {
            i++;

        } else if (apf_str_starts_with(apf_str_skip(text, i), APF_STR("[:"))) {
            named = true;

        } else if (text.data[i] == ']' && i != first) {
            if (!named || text.data[i - 1] != ':') {
                break;
            }

            named = false;
        }
    }

    return i;
}


/*
 * Takes the text up to a comma that is neither escaped nor in brackets. In a
 * field whose values never hold a "|", that is meant as a comma too.
 */
static apf_str_t
apf_cut_alternative(apf_field_t field, apf_str_t *list)
{
    apf_str_t text = apf_str_trim(*list);
    bool regex = apf_str_starts_with(text, APF_STR("~"));
    size_t depth = 0;

    bool at_bars = !regex && field != APF_FIELD_USER && field != APF_FIELD_GROUP
                   && field != APF_FIELD_PATH;

    for (size_t i = 0; i < text.len; i++) {
        char c = text.data[i];

        if ((c == ',' && depth == 0) || (c == '|' && at_bars)) {
            *list = apf_str_skip(text, i + 1);
            return apf_str_trim(apf_str_head(text, i));
        }

        if (c == '\\') {
            i++;

        } else if (regex && c == '[') {
            i += apf_regex_class_end(apf_str_skip(text, i));

        } else if (regex && (c == '(' || c == '{')) {
            depth++;

        } else if (depth != 0 && (c == ')' || c == '}')) {
            depth--;
        }
    }

    list->len = 0;

    return text;
}


static bool
apf_path_is_normal(apf_pattern_t pattern)
{
    apf_str_t rest = apf_str_skip(pattern.text, 1);

    while (rest.len != 0) {
        bool last = !apf_str_holds(rest, '/');
        apf_str_t segment = apf_str_cut(&rest, '/');

        /* The end of a prefix may be only the start of a segment. */
        if ((!last || pattern.kind == APF_PATTERN_EXACT)
            && apf_str_starts_with(APF_STR(".."), segment))
        {
            return false;
        }
    }

    return true;
}


/* Why an exact or prefix pattern could never do what was meant, or NULL. */
static const char *
apf_literal_fault(apf_field_t field, apf_pattern_t pattern)
{
    apf_str_t text = pattern.text;

    if (text.len == 0) {
        bool may_be_empty = pattern.kind == APF_PATTERN_PREFIX
                            || field == APF_FIELD_API_GROUP
                            || field == APF_FIELD_NAMESPACE;

        return may_be_empty ? NULL : "it is empty";
    }

    if (apf_str_holds(text, '*')) {
        return "\"*\" may only come last; use a \"~\" regular expression";
    }

    if (text.data[0] == '!') {
        return "there is no \"!\"; give the exception an earlier schema";
    }

    if (text.data[0] == '$') {
        return "variables work only in \"if=\" and \"flow=\"";
    }

    if (field == APF_FIELD_PATH) {
        if (text.data[0] != '/') {
            return "a path starts with \"/\"";
        }

        if (apf_str_holds(text, '?')) {
            return "a path has no query; test arguments with \"if=\"";
        }

        if (!apf_path_is_normal(pattern)) {
            return "paths are compared after \"//\", \"/./\" and \"/../\" are "
                   "resolved";
        }
    }

    if (field == APF_FIELD_HOST) {
        if (text.data[0] == '[') {
            (void) apf_str_cut(&text, ']');
        }

        if (apf_str_holds(text, ':') || apf_str_holds(text, '/')) {
            return "a host is compared without its scheme, port or path";
        }
    }

    return NULL;
}


/* Respells a literal as requests have it. Returns its new length. */
static size_t
apf_literal_respell(apf_field_t field, apf_pattern_t pattern, char *out)
{
    apf_str_t text = pattern.text;
    size_t len = 0;

    if (pattern.kind == APF_PATTERN_EXACT) {
        if (field == APF_FIELD_API_GROUP
            && apf_str_equal(text, APF_STR("core"))) {
            return 0;
        }

        if (field == APF_FIELD_HOST && apf_str_ends_in(text, '.')) {
            text.len--;
        }
    }

    for (size_t i = 0; i < text.len; i++) {
        char c = text.data[i];

        if (c == '\\' && i + 1 < text.len && text.data[i + 1] == ',') {
            continue;
        }

        if (field == APF_FIELD_PATH && c == '%'
            && apf_hex_byte(apf_str_skip(text, i + 1)) > 0)
        {
            c = (char) apf_hex_byte(apf_str_skip(text, i + 1));
            i += 2;

        } else if (field == APF_FIELD_METHOD) {
            c = apf_upper(c);

        } else if (field == APF_FIELD_HOST || field == APF_FIELD_VERB) {
            c = apf_lower(c);
        }

        out[len++] = c;
    }

    return len;
}


static apf_pattern_t
apf_pattern_read(apf_field_t field, apf_str_t text)
{
    if (apf_str_starts_with(text, APF_STR("~*"))) {
        return (apf_pattern_t) { APF_PATTERN_REGEX_CASELESS,
            apf_str_skip(text, 2) };
    }

    if (apf_str_starts_with(text, APF_STR("~"))) {
        bool caseless = field == APF_FIELD_HOST || field == APF_FIELD_METHOD
                        || field == APF_FIELD_VERB;

        return (apf_pattern_t) {
            caseless ? APF_PATTERN_REGEX_CASELESS : APF_PATTERN_REGEX,
            apf_str_skip(text, 1),
        };
    }

    if (apf_str_ends_in(text, '*')) {
        return (apf_pattern_t) { APF_PATTERN_PREFIX,
            apf_str_head(text, text.len - 1) };
    }

    return (apf_pattern_t) { APF_PATTERN_EXACT, text };
}


/* Respells "*.example.com" and ".example.com" as "server_name" reads them. */
static apf_str_t
apf_host_wildcard(apf_str_t text, char *out, size_t out_bytes)
{
    bool star = apf_str_starts_with(text, APF_STR("*."));
    apf_str_t domain = apf_str_skip(text, star ? 2 : 1);

    if ((!star && !apf_str_starts_with(text, APF_STR(".")))
        || apf_literal_fault(APF_FIELD_HOST,
            (apf_pattern_t) { APF_PATTERN_EXACT, domain }))
    {
        return text;
    }

    int len = snprintf(out, out_bytes, "~%s\\Q%.*s\\E",
        star ? ".+\\." : "(.+\\.)?", APF_STR_ARG(domain));

    return (size_t) len < out_bytes ? apf_str(out) : text;
}


static bool
apf_match_add_one(apf_policy_t *policy, apf_schema_t *schema, apf_field_t field,
    apf_str_t text, apf_origin_t origin, apf_report_t *report)
{
    char respelt[2 * APF_MAX_NAME_BYTES];

    if (field == APF_FIELD_HOST) {
        text = apf_host_wildcard(text, respelt, sizeof(respelt));
    }

    apf_patterns_t *patterns = &schema->match->fields[field];
    apf_pattern_t pattern = apf_pattern_read(field, text);
    const char *fault = NULL;

    if (!apf_pattern_is_regex(&pattern)) {
        fault = apf_literal_fault(field, pattern);

    } else if (pattern.text.len == 0) {
        fault = "the regular expression is empty";
    }

    if (fault != NULL) {
        return apf_fail(report, origin,
            "invalid %.*s \"%.*s\" in flow schema \"%.*s\": %s",
            APF_STR_ARG(apf_field_names[field]), APF_STR_ARG(text),
            APF_STR_ARG(schema->object.name), fault);
    }

    char *copy = apf_arena_alloc(&policy->arena, pattern.text.len + 1, 1);

    apf_pattern_t *items = apf_arena_grow(&policy->arena, patterns->items,
        patterns->count, sizeof(apf_pattern_t));

    if (copy == NULL || items == NULL) {
        return apf_fail(report, origin, "out of memory");
    }

    if (apf_pattern_is_regex(&pattern)) {
        memcpy(copy, pattern.text.data, pattern.text.len);

    } else {
        pattern.text.len = apf_literal_respell(field, pattern, copy);
    }

    pattern.text.data = copy;
    items[patterns->count++] = pattern;
    patterns->items = items;

    return true;
}


bool
apf_match_add(apf_policy_t *policy, apf_schema_t *schema, apf_field_t field,
    apf_str_t alternatives, apf_origin_t origin, apf_report_t *report)
{
    apf_str_t list = apf_unquote(apf_str_trim(alternatives));
    size_t count = schema->match->fields[field].count;

    while (list.len != 0) {
        apf_str_t text = apf_cut_alternative(field, &list);

        if (text.len != 0
            && !apf_match_add_one(policy, schema, field, apf_unquote(text),
                origin, report))
        {
            return false;
        }
    }

    /* Nothing but blanks and commas names the empty value. */
    return schema->match->fields[field].count != count
           || apf_match_add_one(policy, schema, field, APF_STR(""), origin,
               report);
}
