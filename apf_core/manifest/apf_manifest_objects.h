/*
 * Each checks one object as Kubernetes would, and adds it to the policy.
 */

#ifndef APF_MANIFEST_OBJECTS_H
#define APF_MANIFEST_OBJECTS_H

#include "manifest/apf_place.h"


bool apf_manifest_read_level(const apf_place_t *root);
bool apf_manifest_read_schema(const apf_place_t *root);


#endif /* APF_MANIFEST_OBJECTS_H */
