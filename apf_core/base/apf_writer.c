/*
 * Growing a text, and escaping it for JSON, Prometheus and the dumps.
 */

#include "base/apf_writer.h"

#include "base/apf_text.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>


#define APF_WRITER_FIRST_BYTES 4096

#define APF_INVALID_UTF8 UINT32_MAX
#define APF_REPLACEMENT  "\xef\xbf\xbd"


typedef struct {
    uint32_t code; /* or APF_INVALID_UTF8, for one byte */
    apf_str_t bytes;
} apf_character_t;


static bool
apf_writer_reserve(apf_writer_t *out, size_t bytes)
{
    if (!out->failed && out->capacity - out->len < bytes) {
        size_t capacity = 2 * (out->len + bytes) + APF_WRITER_FIRST_BYTES;
        char *data = realloc(out->data, capacity);

        out->failed = data == NULL;

        if (data != NULL) {
            out->data = data;
            out->capacity = capacity;
        }
    }

    return !out->failed;
}


void
apf_write(apf_writer_t *out, apf_str_t text)
{
    if (text.len != 0 && apf_writer_reserve(out, text.len)) {
        memcpy(out->data + out->len, text.data, text.len);
        out->len += text.len;
    }
}


void
apf_writef(apf_writer_t *out, const char *format, ...)
{
    size_t len = 0;

    /* A first try that does not fit tells how much room the second needs. */
    while (apf_writer_reserve(out, len + 1)) {
        size_t room = out->capacity - out->len;
        va_list arguments;

        va_start(arguments, format);
        int result = vsnprintf(out->data + out->len, room, format, arguments);
        va_end(arguments);

        out->failed = result < 0;
        len = (size_t) result;

        if (len < room) {
            out->len += len;
            return;
        }
    }
}


/* Takes one character off the front of a text that is not empty. */
static apf_character_t
apf_take_character(apf_str_t *text)
{
    static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };

    const uint8_t *bytes = (const uint8_t *) text->data;
    uint32_t code = bytes[0];
    size_t len = 1;

    if (code >= 0x80) {
        size_t wanted = code >= 0xf0 ? 4 : code >= 0xe0 ? 3 : 2;

        code &= 0x7fU >> wanted;

        while (len < wanted && len < text->len && (bytes[len] & 0xc0) == 0x80) {
            code = code << 6 | (bytes[len++] & 0x3fU);
        }

        if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || len < wanted
            || code < least[wanted] || code > 0x10ffff
            || (code >= 0xd800 && code <= 0xdfff))
        {
            code = APF_INVALID_UTF8;
            len = 1;
        }
    }

    apf_character_t character = { code, apf_str_head(*text, len) };

    *text = apf_str_skip(*text, len);

    return character;
}


/* Also what breaks a line, or turns the direction of the text after it. */
static bool
apf_is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code <= 0x9f)
           || (code >= 0x2028 && code <= 0x202e)
           || (code >= 0x2066 && code <= 0x2069);
}


static void
apf_write_quoted(apf_writer_t *out, apf_str_t text, bool json)
{
    apf_write(out, APF_STR("\""));

    while (text.len != 0) {
        apf_character_t c = apf_take_character(&text);

        bool markup = c.code == '<' || c.code == '>' || c.code == '&';

        if (c.code == APF_INVALID_UTF8) {
            apf_write(out, APF_STR(APF_REPLACEMENT));

        } else if (c.code == '"' || c.code == '\\') {
            apf_writef(out, "\\%c", (int) c.code);

        } else if (c.code == '\n') {
            apf_write(out, APF_STR("\\n"));

        } else if (json && (markup || apf_is_control(c.code))) {
            apf_writef(out, "\\u%04x", c.code);

        } else {
            apf_write(out, c.bytes);
        }
    }

    apf_write(out, APF_STR("\""));
}


void
apf_write_json(apf_writer_t *out, apf_str_t text)
{
    apf_write_quoted(out, text, true);
}


void
apf_write_label(apf_writer_t *out, apf_str_t text)
{
    apf_write_quoted(out, text, false);
}


void
apf_write_cell(apf_writer_t *out, apf_str_t text)
{
    for (bool first = true; text.len != 0; first = false) {
        apf_character_t c = apf_take_character(&text);

        if (c.code == ',' || c.code == '"' || c.code == '%'
            || c.code == APF_INVALID_UTF8 || apf_is_control(c.code)
            || (c.code == ' ' && (first || text.len == 0)))
        {
            for (size_t i = 0; i < c.bytes.len; i++) {
                apf_writef(out, "%%%02X", (uint8_t) c.bytes.data[i]);
            }

        } else {
            apf_write(out, c.bytes);
        }
    }
}


void
apf_writer_free(apf_writer_t *out)
{
    free(out->data);
    *out = (apf_writer_t) { 0 };
}
