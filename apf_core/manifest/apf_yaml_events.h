/*
 * libyaml's events for a file, which may be several files joined by cat.
 */

#ifndef APF_YAML_EVENTS_H
#define APF_YAML_EVENTS_H

#include "base/apf_report.h"

#include <yaml.h>


typedef struct {
    apf_str_t file;
    apf_report_t *report;

    yaml_event_t event; /* the current one */
    uint32_t line;      /* where it starts */

    yaml_parser_t parser;
    char *text;
    size_t text_bytes;
    size_t read_bytes;
    bool braced; /* the document began with "{" */
} apf_events_t;


/* The events must not move, and are closed even if this fails. */
bool apf_events_open(apf_events_t *events, apf_str_t file, apf_str_t content,
    apf_report_t *report);

bool apf_events_next(apf_events_t *events);

/* Refuses the file at the current event. Returns false. */
bool apf_events_fail(const apf_events_t *events, const char *problem);

void apf_events_close(apf_events_t *events);


#endif /* APF_YAML_EVENTS_H */
