/*
 * Reading who a caller is from text.
 */

#ifndef APF_IDENTITY_H
#define APF_IDENTITY_H

#include "base/apf_text.h"
#include "classify/apf_request.h"


#define APF_ANONYMOUS "system:anonymous"


/* Empty for an anonymous caller, whether by that name or by having none. */
static inline apf_str_t
apf_known_user(const apf_identity_t *identity)
{
    return apf_str_equal(identity->user, APF_STR(APF_ANONYMOUS))
               ? APF_STR("")
               : identity->user;
}


/*
 * Takes the next name off a comma-separated list, trimming blanks and skipping
 * empty names. Returns false at the end.
 */
static inline bool
apf_groups_take(apf_str_t *list, apf_str_t *name)
{
    while (list->len != 0) {
        *name = apf_str_trim(apf_str_cut(list, ','));

        if (name->len != 0) {
            return true;
        }
    }

    return false;
}


/* Returns the count of such names, and fills items unless that is NULL. */
size_t apf_groups_split(apf_str_t list, apf_str_t *items);

/* The memory that apf_subject_parse() needs for this subject. */
size_t apf_subject_bytes(apf_str_t subject);

/*
 * Reads CN and O, as kube-apiserver would, from a certificate's subject in the
 * RFC 2253 form that OpenSSL prints. The identity points into memory, which is
 * aligned for any type. A subject that has no CN or is malformed is anonymous.
 */
void apf_subject_parse(apf_identity_t *identity, apf_str_t subject,
    void *memory);


#endif /* APF_IDENTITY_H */
