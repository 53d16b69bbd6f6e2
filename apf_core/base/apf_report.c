/*
 * Formatting a configuration's error and warnings.
 */

#include "base/apf_report.h"

#include <stdarg.h>
#include <stdio.h>


/* A long value must not push the file and line out of a message. */
#define APF_TEXT_BYTES (APF_MESSAGE_BYTES - 384)


static void __attribute__((format(printf, 3, 0)))
apf_report_format(char *message, apf_origin_t origin, const char *format,
    va_list args)
{
    (void) vsnprintf(message, APF_TEXT_BYTES, format, args);

    size_t len = strlen(message);

    if (origin.file.len != 0) {
        (void) snprintf(message + len, APF_MESSAGE_BYTES - len, " in %.*s:%u",
            APF_STR_ARG(origin.file), origin.line);
    }

    /* A quoted value must not start a new log line or steer a terminal. */
    for (char *p = message; *p != '\0'; p++) {
        if ((unsigned char) *p < ' ' || *p == '\x7f') {
            *p = '?';
        }
    }
}


bool
apf_fail(apf_report_t *report, apf_origin_t origin, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    apf_report_format(report->error, origin, format, args);
    va_end(args);

    return false;
}


void
apf_warn(apf_report_t *report, apf_origin_t origin, const char *format, ...)
{
    char message[APF_MESSAGE_BYTES];
    va_list args;

    va_start(args, format);
    apf_report_format(message, origin, format, args);
    va_end(args);

    apf_strings_t *warnings = &report->warnings;
    apf_str_t copy = apf_arena_copy(&report->arena, apf_str(message));
    apf_str_t *items = apf_arena_grow(&report->arena, warnings->items,
        warnings->count, sizeof(apf_str_t));

    if (copy.data != NULL && items != NULL) {
        items[warnings->count++] = copy;
        warnings->items = items;
    }
}
