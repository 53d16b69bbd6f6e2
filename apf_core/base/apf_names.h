/*
 * Kubernetes' rules for names. None may be empty. With any_case, a domain may
 * have capitals.
 */

#ifndef APF_NAMES_H
#define APF_NAMES_H

#include "base/apf_string.h"


bool apf_is_dns_label(apf_str_t text);

bool apf_is_subdomain(apf_str_t text, bool any_case);

/* A label's value, or its key without a domain. */
bool apf_is_label_name(apf_str_t text);

/* "tier" or "example.com/tier". */
bool apf_is_label_key(apf_str_t key, bool any_case);


#endif /* APF_NAMES_H */
