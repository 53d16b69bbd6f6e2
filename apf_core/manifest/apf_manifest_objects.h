/*
 * Each checks one object as Kubernetes would, and adds it to the policy.
 */

#ifndef APF_MANIFEST_OBJECTS_H
#define APF_MANIFEST_OBJECTS_H

#include "manifest/apf_place.h"


typedef bool (*apf_object_reader_pt)(const apf_place_t *root);


bool apf_manifest_read_level(const apf_place_t *root);
bool apf_manifest_read_schema(const apf_place_t *root);

/* Calls one of those, but heeds the annotations that an export has left. */
bool apf_manifest_read_annotated(const apf_place_t *root,
    apf_object_reader_pt read);


#endif /* APF_MANIFEST_OBJECTS_H */
