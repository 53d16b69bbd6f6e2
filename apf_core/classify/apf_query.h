/*
 * Reading several query parameters in one pass.
 */

#ifndef APF_QUERY_H
#define APF_QUERY_H

#include "classify/apf_request.h"


/*
 * The first value of each, decoded as kube-apiserver decodes it. Each name
 * starts with a letter. An absent value is empty, and its data is NULL.
 */
void apf_request_parameters(apf_request_t *request, const apf_str_t *names,
    size_t count, apf_str_t *values);


#endif /* APF_QUERY_H */
