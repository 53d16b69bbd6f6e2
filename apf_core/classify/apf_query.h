/*
 * Reading several query parameters in one pass.
 */

#ifndef APF_QUERY_H
#define APF_QUERY_H

#include "classify/apf_request.h"


/*
 * As apf_request_parameter(), for each name. The value of a parameter that is
 * absent is empty, and its data is NULL.
 */
void apf_request_parameters(apf_request_t *request, const apf_str_t *names,
    size_t count, apf_str_t *values);


#endif /* APF_QUERY_H */
