/*
 * A file of YAML or JSON, read one document at a time into a tree.
 *
 * Aliases and merge keys are resolved. An alias shares its anchor's node, but
 * counts against the limits as a copy would, so any walk of a tree is bounded.
 */

#ifndef APF_YAML_H
#define APF_YAML_H

#include "base/apf_report.h"


#define APF_MAX_YAML_DEPTH 64

/* What all the aliases of a file may stand for. */
#define APF_MAX_ALIASED_BYTES ((size_t) 16 * 1024 * 1024)

#define APF_TEMPLATE_MESSAGE                                                   \
    "unrendered template \"{{\", render it first, as with \"helm template\","


typedef enum {
    APF_NODE_NULL,
    APF_NODE_BOOLEAN,
    APF_NODE_NUMBER,
    APF_NODE_STRING,
    APF_NODE_LIST,
    APF_NODE_MAPPING
} apf_node_kind_t;


typedef struct apf_node_s apf_node_t;


/* An item of a list, or a member of a mapping. */
typedef struct {
    apf_str_t key;
    const apf_node_t *value;
    uint32_t line;
    bool repeated; /* the key was given twice; line is the last */
} apf_entry_t;


struct apf_node_s {
    apf_node_kind_t kind;
    uint32_t line;

    union {
        struct {
            apf_str_t text; /* as written, and terminated */
            double number;  /* 0 or 1 for a boolean */
        };

        struct {
            apf_entry_t *entries; /* a mapping's are sorted by key */
            size_t count;
        };
    };
};


/* The tree lives until the handler returns. False stops the reading. */
typedef bool (*apf_document_handler_pt)(const apf_node_t *root, void *data);


bool apf_yaml_read(apf_str_t file, apf_str_t content,
    apf_document_handler_pt handler, void *data, apf_report_t *report);


#endif /* APF_YAML_H */
