/*
 * Parsing label and field selectors as kube-apiserver does.
 */

#include "classify/apf_selector.h"

#include "base/apf_names.h"
#include "base/apf_text.h"
#include "classify/apf_query.h"


static bool
apf_is_int64(apf_str_t text)
{
    bool negative = apf_str_starts_with(text, APF_STR("-"));
    uint64_t most = (uint64_t) INT64_MAX + negative;
    uint64_t number = 0;

    if (negative || apf_str_starts_with(text, APF_STR("+"))) {
        text = apf_str_skip(text, 1);
    }

    for (size_t i = 0; i < text.len; i++) {
        uint64_t digit = (uint64_t) (text.data[i] - '0');

        if (digit > 9 || number > (most - digit) / 10) {
            return false;
        }

        number = number * 10 + digit;
    }

    return text.len != 0;
}


/* A label selector, read one token ahead. The token after the last is empty. */
typedef struct {
    apf_str_t token;
    apf_str_t rest;
} apf_lexer_t;


static apf_str_t
apf_lexer_take(apf_lexer_t *lexer)
{
    apf_str_t symbols = APF_STR("=!(),<>");
    apf_str_t taken = lexer->token;
    apf_str_t rest = apf_str_trim(lexer->rest);
    size_t len = 0;

    while (len < rest.len && !apf_is_blank(rest.data[len])
           && !apf_str_holds(symbols, rest.data[len]))
    {
        len++;
    }

    if (len == 0 && rest.len != 0) {
        bool pair = apf_str_starts_with(rest, APF_STR("=="))
                    || apf_str_starts_with(rest, APF_STR("!="));

        len = pair ? 2 : 1;
    }

    lexer->token = apf_str_head(rest, len);
    lexer->rest = apf_str_skip(rest, len);

    return taken;
}


static bool
apf_lexer_accept(apf_lexer_t *lexer, const char *token)
{
    if (!apf_str_equal(lexer->token, apf_str(token))) {
        return false;
    }

    (void) apf_lexer_take(lexer);

    return true;
}


/* "(a, b)", where any value may be left empty. */
static bool
apf_label_values_parse(apf_lexer_t *lexer)
{
    if (!apf_lexer_accept(lexer, "(")) {
        return false;
    }

    do {
        if (apf_is_label_name(lexer->token)) {
            (void) apf_lexer_take(lexer);
        }
    } while (apf_lexer_accept(lexer, ","));

    return apf_lexer_accept(lexer, ")");
}


static bool
apf_label_requirement_parse(apf_lexer_t *lexer)
{
    bool negated = apf_lexer_accept(lexer, "!");

    if (!apf_is_label_key(apf_lexer_take(lexer), false)) {
        return false;
    }

    if (negated) {
        return true;
    }

    if (apf_lexer_accept(lexer, "in") || apf_lexer_accept(lexer, "notin")) {
        return apf_label_values_parse(lexer);
    }

    if (apf_lexer_accept(lexer, "<") || apf_lexer_accept(lexer, ">")) {
        apf_str_t bound = apf_lexer_take(lexer);

        return apf_is_int64(bound) && apf_is_label_name(bound);
    }

    if ((apf_lexer_accept(lexer, "=") || apf_lexer_accept(lexer, "==")
            || apf_lexer_accept(lexer, "!="))
        && apf_is_label_name(lexer->token))
    {
        (void) apf_lexer_take(lexer);
    }

    return true;
}


static bool
apf_is_label_selector(apf_str_t text)
{
    apf_lexer_t lexer = { .rest = text };

    (void) apf_lexer_take(&lexer);

    if (lexer.token.len == 0) {
        return true;
    }

    do {
        if (!apf_label_requirement_parse(&lexer)) {
            return false;
        }
    } while (apf_lexer_accept(&lexer, ","));

    return lexer.token.len == 0;
}


/* Kubernetes ignores the field selector unless it can read these too. */
static bool
apf_other_options_are_valid(apf_request_t *request)
{
    static const apf_str_t names[] = { APF_STR_INIT("limit"),
        APF_STR_INIT("timeoutSeconds"), APF_STR_INIT("labelSelector") };

    apf_str_t values[APF_COUNT(names)];

    apf_request_parameters(request, names, APF_COUNT(names), values);

    return (values[0].data == NULL || apf_is_int64(values[0]))
           && (values[1].data == NULL || apf_is_int64(values[1]))
           && (values[2].data == NULL || apf_is_label_selector(values[2]));
}


/* Takes the text up to a comma that is not escaped. */
static apf_str_t
apf_field_term_cut(apf_str_t *selector)
{
    apf_str_t text = *selector;

    for (size_t i = 0; i < text.len; i += text.data[i] == '\\' ? 2 : 1) {
        if (text.data[i] == ',') {
            *selector = apf_str_skip(text, i + 1);
            return apf_str_head(text, i);
        }
    }

    selector->len = 0;

    return text;
}


/* Splits "key=value", "key==value" or "key!=value"; the "!" stays on the key.
 */
static bool
apf_field_term_split(apf_str_t term, apf_str_t *key, apf_str_t *value)
{
    *value = term;
    *key = apf_str_cut(value, '=');

    if (!apf_str_ends_in(*key, '!')
        && apf_str_starts_with(*value, APF_STR("="))) {
        *value = apf_str_skip(*value, 1);
    }

    for (size_t i = 0; i < value->len; i++) {
        if (value->data[i] == '='
            || (value->data[i] == '\\'
                && (++i == value->len
                    || !apf_str_holds(APF_STR("\\,="), value->data[i]))))
        {
            return false;
        }
    }

    return term.len == 0 || key->len != term.len;
}


static bool
apf_str_is_before(apf_str_t a, apf_str_t b)
{
    int order = memcmp(a.data, b.data, a.len < b.len ? a.len : b.len);

    return order != 0 ? order < 0 : a.len < b.len;
}


/* Kubernetes sorts the terms, and then takes the first that has a name. */
static apf_str_t
apf_field_selector_name(apf_str_t selector)
{
    apf_str_t first = APF_STR("");
    apf_str_t name = APF_STR("");

    while (selector.len != 0) {
        apf_str_t term = apf_field_term_cut(&selector);
        apf_str_t key;
        apf_str_t value;

        if (!apf_field_term_split(term, &key, &value)) {
            return APF_STR("");
        }

        if (apf_str_equal(key, APF_STR("metadata.name"))
            && (first.len == 0 || apf_str_is_before(term, first)))
        {
            first = term;
            name = value;
        }
    }

    return name;
}


static apf_str_t
apf_field_value_unescape(apf_request_t *request, apf_str_t value)
{
    if (!apf_str_holds(value, '\\')) {
        return value;
    }

    char *plain = request->allocate(request, value.len);
    size_t len = 0;

    if (plain == NULL) {
        return APF_STR("");
    }

    for (size_t i = 0; i < value.len; i++) {
        i += value.data[i] == '\\';
        plain[len++] = value.data[i];
    }

    return (apf_str_t) { len, plain };
}


apf_str_t
apf_selected_name(apf_request_t *request, apf_str_t selector)
{
    apf_str_t name = apf_field_selector_name(selector);

    if (name.len == 0 || apf_str_equal(name, APF_STR("."))
        || apf_str_equal(name, APF_STR("..")) || apf_str_holds(name, '/')
        || apf_str_holds(name, '%') || !apf_other_options_are_valid(request))
    {
        return APF_STR("");
    }

    return apf_field_value_unescape(request, name);
}
