/*
 * The fields that an object may have, and their types.
 *
 * Like Kubernetes, we check an object's whole shape before any of its values,
 * so that a misspelt field is reported, and not what its absence causes.
 */

#ifndef APF_SHAPE_H
#define APF_SHAPE_H

#include "manifest/apf_place.h"


typedef enum {
    APF_SHAPE_ANY,
    APF_SHAPE_BOOLEAN,
    APF_SHAPE_INTEGER, /* of 32 bits */
    APF_SHAPE_NUMBER,
    APF_SHAPE_STRING,
    APF_SHAPE_STRING_LIST,
    APF_SHAPE_STRING_MAP,
    APF_SHAPE_OBJECT,
    APF_SHAPE_OBJECT_LIST
} apf_shape_type_t;


typedef struct apf_shape_s apf_shape_t;

/* One field. An array of them ends with a NULL name. */
struct apf_shape_s {
    const char *name;
    apf_shape_type_t type;
    const apf_shape_t *fields; /* of an object, or of each in a list */
};


/* Refuses a repeated key, an unknown field or a wrong type, at any depth. */
bool apf_shape_check(const apf_place_t *object, const apf_shape_t *fields);

/* Each looks no deeper than the object's own keys. */
bool apf_shape_check_known(const apf_place_t *object,
    const apf_shape_t *fields);
bool apf_shape_check_unique(const apf_place_t *object);


#endif /* APF_SHAPE_H */
