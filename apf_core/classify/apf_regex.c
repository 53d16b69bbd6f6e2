/*
 * Compiling and matching with PCRE2, and finding a literal prefix.
 */

#include "classify/apf_regex.h"

#include "base/apf_text.h"

#include <stdlib.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>


#define APF_REGEX_FIRST_STEPS    16
#define APF_REGEX_STEPS_FACTOR   8
#define APF_REGEX_BYTES_PER_STEP 256 /* one step may scan the whole value */
#define APF_REGEX_STACK_KB       512
#define APF_REGEX_MESSAGE_BYTES  256


struct apf_regex_s {
    pcre2_code *code;
    bool plain_jit; /* needs none of pcre2_match()'s checks */
    apf_str_t prefix;
    apf_regex_engine_t *engine;
    apf_regex_t *next;
};


struct apf_regex_engine_s {
    pcre2_match_data *data;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    apf_regex_t *compiled;
    apf_arena_t arena;
};


apf_regex_engine_t *
apf_regex_engine_create(void)
{
    apf_regex_engine_t *engine = calloc(1, sizeof(apf_regex_engine_t));

    if (engine == NULL) {
        return NULL;
    }

    engine->data = pcre2_match_data_create(1, NULL);
    engine->context = pcre2_match_context_create(NULL);

    if (engine->data == NULL || engine->context == NULL) {
        apf_regex_engine_free(engine);
        return NULL;
    }

    size_t stack_bytes = (size_t) APF_REGEX_STACK_KB * 1024;

    /* Where there is no JIT there is no stack, and PCRE2 uses the heap. */
    engine->stack = pcre2_jit_stack_create(stack_bytes, stack_bytes, NULL);
    pcre2_jit_stack_assign(engine->context, NULL, engine->stack);
    (void) pcre2_set_heap_limit(engine->context, APF_REGEX_STACK_KB);

    return engine;
}


void
apf_regex_engine_free(apf_regex_engine_t *engine)
{
    if (engine == NULL) {
        return;
    }

    for (apf_regex_t *regex = engine->compiled; regex; regex = regex->next) {
        pcre2_code_free(regex->code);
    }

    pcre2_jit_stack_free(engine->stack);
    pcre2_match_context_free(engine->context);
    pcre2_match_data_free(engine->data);
    apf_arena_free(&engine->arena);
    free(engine);
}


/* Whoever writes "^/api/" or "\.csv$" means it as in "location". */
static bool
apf_regex_has_own_anchor(apf_str_t text)
{
    size_t backslashes = 0;

    while (backslashes + 2 <= text.len
           && text.data[text.len - 2 - backslashes] == '\\')
    {
        backslashes++;
    }

    return apf_str_starts_with(text, APF_STR("^"))
           || (apf_str_ends_in(text, '$') && backslashes % 2 == 0);
}


/* The length of the character at the front if it stands for itself, or 0. */
static size_t
apf_regex_literal_len(apf_str_t text, uint32_t options)
{
    bool escaped = text.len >= 2 && text.data[0] == '\\';

    if (text.len == 0 || (unsigned char) text.data[escaped] > '~') {
        return 0;
    }

    char c = text.data[escaped];
    bool letter = apf_lower(c) != apf_upper(c);

    if (escaped) {
        return letter || (c >= '0' && c <= '9') ? 0 : 2;
    }

    return !apf_str_holds(APF_STR("\\^$.[|()?*+{"), c)
           && !(letter && options & PCRE2_CASELESS);
}


/*
 * Whether no match can do without the pattern's first character, which this
 * overwrites. A "|", or a quantifier behind a comment, could bypass it, and
 * only PCRE2 can tell. Another branch may start with one stand-in, but not with
 * both.
 */
static bool
apf_regex_needs_first(char *pattern, size_t len)
{
    for (uint32_t stand_in = '0'; stand_in <= '1'; stand_in++) {
        uint32_t first = 0;
        int error;
        size_t offset;

        pattern[0] = (char) stand_in;

        pcre2_code *code =
            pcre2_compile((PCRE2_SPTR) pattern, len, 0, &error, &offset, NULL);

        (void) pcre2_pattern_info(code, PCRE2_INFO_FIRSTCODEUNIT, &first);
        pcre2_code_free(code);

        if (first != stand_in) {
            return false;
        }
    }

    return true;
}


/* The buffer, of twice the text's length and a byte, receives the prefix. */
static apf_str_t
apf_regex_find_prefix(apf_str_t text, uint32_t options, char *buffer)
{
    size_t end = text.data[0] == '^';
    size_t len = 0;
    size_t step;

    if (end == 0 && !(options & PCRE2_ANCHORED)) {
        return APF_STR("");
    }

    while ((step = apf_regex_literal_len(apf_str_skip(text, end), options))
           && (end + step == text.len
               || !apf_str_holds(APF_STR("?*{"), text.data[end + step])))
    {
        end += step;
        buffer[len++] = text.data[end - 1];
    }

    /* If the last of them is needed, all are. */
    char *rest = buffer + text.len;

    memcpy(rest + 1, text.data + end, text.len - end);

    return len != 0 && apf_regex_needs_first(rest, 1 + text.len - end)
               ? (apf_str_t) { len, buffer }
               : APF_STR("");
}


const apf_regex_t *
apf_regex_compile(apf_regex_engine_t *engine, const apf_pattern_t *pattern,
    const apf_schema_t *schema, apf_report_t *report)
{
    apf_regex_t *regex = apf_arena_alloc(&engine->arena, 1, sizeof(*regex));
    char *buffer =
        apf_arena_alloc(&engine->arena, 2 * pattern->text.len + 1, 1);

    if (regex == NULL || buffer == NULL) {
        apf_fail(report, schema->object.origin, "out of memory");
        return NULL;
    }

    /* Without DOTALL, "%0A" in a path would slip past ".*". */
    uint32_t options = PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY;
    int error;
    size_t offset;

    if (!apf_regex_has_own_anchor(pattern->text)) {
        options |= PCRE2_ANCHORED | PCRE2_ENDANCHORED;
    }

    if (pattern->kind == APF_PATTERN_REGEX_CASELESS) {
        options |= PCRE2_CASELESS;
    }

    regex->code = pcre2_compile((PCRE2_SPTR) pattern->text.data,
        pattern->text.len, options, &error, &offset, NULL);

    if (regex->code == NULL) {
        PCRE2_UCHAR message[APF_REGEX_MESSAGE_BYTES];

        (void) pcre2_get_error_message(error, message, sizeof(message));
        apf_fail(report, schema->object.origin,
            "invalid regular expression \"%.*s\" in flow schema \"%.*s\": "
            "%s at offset %zu",
            APF_STR_ARG(pattern->text), APF_STR_ARG(schema->object.name),
            (const char *) message, offset);
        return NULL;
    }

    /*
     * If this fails, PCRE2 interprets the pattern. "(*UTF)", "(*NO_JIT)" and
     * the like ask for what only pcre2_match() sees to.
     */
    regex->plain_jit = pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE) == 0
                       && !apf_str_starts_with(pattern->text, APF_STR("(*"));

    regex->prefix = apf_regex_find_prefix(pattern->text, options, buffer);
    regex->engine = engine;
    regex->next = engine->compiled;
    engine->compiled = regex;

    return regex;
}


apf_str_t
apf_regex_prefix(const apf_regex_t *regex)
{
    return regex->prefix;
}


/*
 * PCRE2 takes a limit but does not tell how much of it was used. So a match is
 * charged its whole limit, which starts low and is raised only if it was hit.
 * Length counts only then, or a long path would defeat many harmless patterns.
 */
apf_verdict_t
apf_regex_match(const apf_regex_t *regex, apf_str_t value, size_t *budget)
{
    apf_regex_engine_t *engine = regex->engine;
    size_t weight = 1 + value.len / APF_REGEX_BYTES_PER_STEP;
    size_t charge = APF_REGEX_FIRST_STEPS;
    int rc = PCRE2_ERROR_MATCHLIMIT;

    for (uint32_t steps = APF_REGEX_FIRST_STEPS;
         rc == PCRE2_ERROR_MATCHLIMIT && charge <= *budget;
         steps *= APF_REGEX_STEPS_FACTOR)
    {
        *budget -= charge;
        charge = weight * steps * APF_REGEX_STEPS_FACTOR;

        (void) pcre2_set_match_limit(engine->context, steps);
        rc = (regex->plain_jit ? pcre2_jit_match : pcre2_match)(regex->code,
            (PCRE2_SPTR) (value.len ? value.data : ""), value.len, 0, 0,
            engine->data, engine->context);
    }

    if (rc >= 0) {
        return APF_YES;
    }

    return rc == PCRE2_ERROR_NOMATCH ? APF_NO : APF_UNDECIDED;
}
