/*
 * The rules of matching, in the plainest way and sharing no code with the
 * classifier but the reading of the path. Patterns are POSIX ones here.
 */

#ifndef CLASSIFY_REFERENCE_H
#define CLASSIFY_REFERENCE_H

#include "support/classify_zone.h"


/* The first schema of the zone that matches. */
const apf_schema_t *reference_classify(apf_request_t *request);


#endif /* CLASSIFY_REFERENCE_H */
