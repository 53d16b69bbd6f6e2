/*
 * What both kinds of object have in common, and the checks of their names.
 */

#ifndef APF_METADATA_H
#define APF_METADATA_H

#include "manifest/apf_shape.h"


/* Checks the object's shape, given that of its spec, and its metadata. */
bool apf_metadata_check(const apf_place_t *root, const apf_shape_t *spec);

bool apf_metadata_keep_uid(const apf_place_t *root, apf_object_t *object);

bool apf_metadata_has_annotation(const apf_place_t *root, const char *key);

/* Empty if there is none. */
apf_str_t apf_metadata_annotation(const apf_place_t *root, const char *key);

/* A DNS subdomain, as objects and service accounts are named. */
bool apf_check_object_name(const apf_place_t *place);

/* A DNS label. */
bool apf_check_namespace_name(const apf_place_t *place);


#endif /* APF_METADATA_H */
