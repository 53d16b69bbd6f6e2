/*
 * A mapping's keys: merged, sorted, and marked where they are repeated.
 */

#ifndef APF_YAML_MAPPING_H
#define APF_YAML_MAPPING_H

#include "manifest/apf_yaml.h"


/* Whether "<<" may have this value: a mapping, or a list of mappings. */
bool apf_yaml_can_merge(const apf_node_t *value);

/*
 * Takes the entries as written, where a key with no data stands for "<<".
 * False when memory runs out.
 */
bool apf_yaml_finish_mapping(apf_node_t *mapping, apf_arena_t *arena);

/* NULL if the node is no mapping or lacks the key. */
const apf_entry_t *apf_yaml_find(const apf_node_t *node, apf_str_t key);


#endif /* APF_YAML_MAPPING_H */
