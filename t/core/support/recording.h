/*
 * Files of t/data that have a JSON object on each line.
 */

#ifndef RECORDING_H
#define RECORDING_H

#include "manifest/apf_yaml.h"


/* Calls the handler for each line. Returns their number. */
size_t recording_replay(const char *path,
    void (*handler)(const apf_node_t *line));

/* Fails the test if the object has no such key. */
const apf_node_t *recording_member(const apf_node_t *object, const char *key);

/* The same for a string. NULL for null. */
const char *recording_text(const apf_node_t *object, const char *key);


#endif /* RECORDING_H */
