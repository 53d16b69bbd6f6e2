/*
 * What the core has to say about a configuration, and where.
 */

#ifndef APF_REPORT_H
#define APF_REPORT_H

#include "base/apf_arena.h"

#include <stdint.h>


#define APF_MESSAGE_BYTES 1024


/* Where something was written. Built-in objects have no file. */
typedef struct {
    apf_str_t file;
    uint32_t line;
} apf_origin_t;


/* Messages read like nginx's, and end in " in FILE:LINE" given an origin. */
typedef struct {
    char error[APF_MESSAGE_BYTES];
    apf_strings_t warnings;
    apf_arena_t arena; /* holds the warnings; the caller frees it */
} apf_report_t;


/* Records the error and returns false, for "return apf_fail(...)". */
bool apf_fail(apf_report_t *report, apf_origin_t origin, const char *format,
    ...) __attribute__((format(printf, 3, 4)));

void apf_warn(apf_report_t *report, apf_origin_t origin, const char *format,
    ...) __attribute__((format(printf, 3, 4)));


#endif /* APF_REPORT_H */
