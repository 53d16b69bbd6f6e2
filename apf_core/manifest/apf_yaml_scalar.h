/*
 * What an unquoted scalar means to Kubernetes, which reads YAML 1.1 without
 * its dates and base 60: "on" is true, "010" is 8 and "1_000" is 1000.
 */

#ifndef APF_YAML_SCALAR_H
#define APF_YAML_SCALAR_H

#include "manifest/apf_yaml.h"


/* Sets the kind and number from the text. False when memory runs out. */
bool apf_yaml_resolve(apf_node_t *scalar);


#endif /* APF_YAML_SCALAR_H */
