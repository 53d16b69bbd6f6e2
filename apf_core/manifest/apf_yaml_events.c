/*
 * Handing a file to libyaml, and explaining its errors.
 */

#include "manifest/apf_yaml_events.h"

#include "manifest/apf_yaml.h"

#include <stdio.h>
#include <stdlib.h>


#define APF_BOM APF_STR("\xef\xbb\xbf")

#define APF_SURROGATE_PAIR_BYTES (sizeof("\\ud83d\\ude00") - 1)
#define APF_LONG_ESCAPE_BYTES    (sizeof("\\U0001f600") - 1)

#define APF_MAX_TAG_DIRECTIVES 64


/* The value of a "\uXXXX" escape, or 0. */
static unsigned long
apf_escape_value(const char *escape)
{
    char hex[5] = { 0 };

    memcpy(hex, escape + 2, 4);

    if (memcmp(escape, "\\u", 2) != 0
        || strspn(hex, "0123456789abcdefABCDEF") != 4) {
        return 0;
    }

    return strtoul(hex, NULL, 16);
}


/* The character that text begins with, if written as two escapes; else 0. */
static unsigned long
apf_surrogate_pair(apf_str_t text)
{
    if (text.len < APF_SURROGATE_PAIR_BYTES || text.data[0] != '\\') {
        return 0;
    }

    unsigned long high = apf_escape_value(text.data) - 0xd800;
    unsigned long low = apf_escape_value(text.data + 6) - 0xdc00;

    return high < 0x400 && low < 0x400 ? 0x10000 + (high << 10) + low : 0;
}


/*
 * Copies the content without the byte order marks of joined files, which
 * libyaml would read as text.
 */
static size_t
apf_events_copy(char *text, apf_str_t content)
{
    size_t len = 0;

    for (size_t i = 0; i < content.len;) {
        apf_str_t rest = { content.len - i, content.data + i };

        if ((len == 0 || text[len - 1] == '\n' || text[len - 1] == '}')
            && apf_str_starts_with(rest, APF_BOM))
        {
            i += APF_BOM.len;

        } else {
            text[len++] = content.data[i++];
        }
    }

    text[len] = '\0';

    return len;
}


/*
 * JSON is YAML but for its surrogate pairs and for tabs outside its outermost
 * braces. Rewrites both in place, and returns the new length.
 */
static size_t
apf_events_adapt_json(char *text, size_t text_bytes)
{
    size_t len = 0;
    bool escaped = false;
    bool indenting = true;

    for (size_t i = 0; i < text_bytes;) {
        apf_str_t rest = { text_bytes - i, text + i };
        unsigned long wide = escaped ? 0 : apf_surrogate_pair(rest);

        if (wide != 0) {
            (void) snprintf(text + len, APF_SURROGATE_PAIR_BYTES, "\\U%08lx",
                wide & 0x1fffff);
            len += APF_LONG_ESCAPE_BYTES;
            i += APF_SURROGATE_PAIR_BYTES;
            continue;
        }

        char c = text[i++];

        escaped = !escaped && c == '\\';
        indenting = c == '\n' || (indenting && (c == ' ' || c == '\t'));
        text[len++] = c;

        if (indenting && c == '\t') {
            text[len - 1] = ' ';
        }
    }

    return len;
}


static int
apf_events_read(void *data, unsigned char *buffer, size_t size, size_t *read)
{
    apf_events_t *events = data;
    yaml_parser_t *parser = &events->parser;
    size_t left = events->text_bytes - events->read_bytes;

    *read = size < left ? size : left;
    memcpy(buffer, events->text + events->read_bytes, *read);
    events->read_bytes += *read;

    /* libyaml compares each "%TAG" with all before it, and sends no event. */
    return parser->tag_directives.top - parser->tag_directives.start
           <= APF_MAX_TAG_DIRECTIVES;
}


bool
apf_events_open(apf_events_t *events, apf_str_t file, apf_str_t content,
    apf_report_t *report)
{
    *events = (apf_events_t) { .file = file, .report = report, .line = 1 };

    events->text = malloc(content.len + 1);

    if (events->text == NULL || !yaml_parser_initialize(&events->parser)) {
        return apf_events_fail(events, "out of memory");
    }

    events->text_bytes = apf_events_copy(events->text, content);

    char first = events->text[strspn(events->text, " \t\r\n")];

    if (first == '{' || first == '[') {
        events->text_bytes =
            apf_events_adapt_json(events->text, events->text_bytes);
    }

    yaml_parser_set_input(&events->parser, apf_events_read, events);

    return true;
}


static uint32_t
apf_events_line_at(const apf_events_t *events, size_t offset)
{
    uint32_t line = 1;

    for (size_t i = 0; i < offset && i < events->text_bytes; i++) {
        line += events->text[i] == '\n';
    }

    return line;
}


static bool
apf_events_line_is_template(const apf_events_t *events, uint32_t wanted)
{
    const char *text = events->text;
    uint32_t line = 1;

    for (size_t i = 1; i < events->text_bytes && line <= wanted; i++) {
        line += text[i - 1] == '\n';

        if (line == wanted && text[i - 1] == '{' && text[i] == '{') {
            return true;
        }
    }

    return false;
}


bool
apf_events_fail(const apf_events_t *events, const char *problem)
{
    if (apf_events_line_is_template(events, events->line)) {
        problem = APF_TEMPLATE_MESSAGE;
    }

    return apf_fail(events->report,
        (apf_origin_t) { events->file, events->line }, "%s", problem);
}


/* libyaml's messages do not name what pasting leaves, and it is hard to see. */
static void
apf_events_add_hint(const apf_events_t *events, char problem[APF_MESSAGE_BYTES])
{
    static const struct {
        apf_str_t text;
        bool starts_line;
        const char *name;
    } strays[] = {
        { APF_STR_INIT("\t"), true, "a tab in its indentation" },
        { APF_STR_INIT("```"), true, "a Markdown fence" },
        { APF_STR_INIT("//"), true, "a \"//\" comment, where YAML has \"#\"" },
        { APF_STR_INIT("\xc2\xa0"), false, "a no-break space" },
    };

    const char *nearest = NULL;
    uint32_t nearest_line = 0;
    uint32_t line = 1;
    bool indenting = true;

    for (size_t i = 0; i < events->text_bytes && line <= events->line; i++) {
        apf_str_t rest = { events->text_bytes - i, events->text + i };

        /* JSON may be indented with tabs, so they yield to the others. */
        bool tabs_count = nearest == NULL || nearest == strays[0].name;

        for (size_t j = tabs_count ? 0 : 1; j < APF_COUNT(strays); j++) {
            if ((indenting || !strays[j].starts_line)
                && apf_str_starts_with(rest, strays[j].text))
            {
                nearest = strays[j].name;
                nearest_line = line;
            }
        }

        line += rest.data[0] == '\n';
        indenting = rest.data[0] == '\n' || (indenting && rest.data[0] == ' ');
    }

    if (nearest != NULL) {
        size_t len = strlen(problem);

        (void) snprintf(problem + len, APF_MESSAGE_BYTES - len,
            " (line %u has %s)", nearest_line, nearest);
    }
}


static bool
apf_events_fail_to_parse(apf_events_t *events)
{
    const yaml_parser_t *parser = &events->parser;

    if (parser->problem == NULL) {
        return apf_events_fail(events, "out of memory");
    }

    if (strcmp(parser->problem, "input error") == 0) {
        return apf_events_fail(events, "\"%TAG\" is not supported");
    }

    char problem[APF_MESSAGE_BYTES];
    uint32_t context_line = (uint32_t) parser->context_mark.line + 1;

    events->line = (uint32_t) parser->problem_mark.line + 1;

    if (parser->error == YAML_READER_ERROR) {
        events->line = apf_events_line_at(events, parser->problem_offset);
        (void) snprintf(problem, sizeof(problem),
            "not UTF-8 or UTF-16 text: %s", parser->problem);

    } else if (parser->context == NULL) {
        (void) snprintf(problem, sizeof(problem), "invalid YAML: %s",
            parser->problem);

    } else {
        (void) snprintf(problem, sizeof(problem),
            "invalid YAML: %s %s from line %u", parser->problem,
            parser->context, context_line);

        if (apf_events_line_is_template(events, context_line)) {
            events->line = context_line;
        }
    }

    apf_events_add_hint(events, problem);

    return apf_events_fail(events, problem);
}


bool
apf_events_next(apf_events_t *events)
{
    yaml_event_t *event = &events->event;
    yaml_event_type_t previous = event->type;

    /* JSON objects follow each other with no "---", as if each came first. */
    if (previous == YAML_DOCUMENT_END_EVENT && events->braced
        && event->data.document_end.implicit)
    {
        events->parser.state = YAML_PARSE_IMPLICIT_DOCUMENT_START_STATE;
    }

    yaml_event_delete(event);

    if (!yaml_parser_parse(&events->parser, event)) {
        return apf_events_fail_to_parse(events);
    }

    events->line = (uint32_t) event->start_mark.line + 1;

    if (previous == YAML_DOCUMENT_START_EVENT) {
        events->braced =
            event->type == YAML_MAPPING_START_EVENT
            && event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    }

    /* Its prefix is copied into every tag that uses it, without a bound. */
    if (event->type == YAML_DOCUMENT_START_EVENT
        && event->data.document_start.tag_directives.start != NULL)
    {
        return apf_events_fail(events, "\"%TAG\" is not supported");
    }

    return true;
}


void
apf_events_close(apf_events_t *events)
{
    yaml_event_delete(&events->event);
    yaml_parser_delete(&events->parser);
    free(events->text);
}
