/*
 * The options of a Kubernetes list or watch, as far as they name one object.
 */

#ifndef APF_SELECTOR_H
#define APF_SELECTOR_H

#include "classify/apf_request.h"


/*
 * The object that a field selector pins the request to. Empty if there is none,
 * or if kube-apiserver would fail to read any of the request's options.
 */
apf_str_t apf_selected_name(apf_request_t *request, apf_str_t selector);


#endif /* APF_SELECTOR_H */
