/*
 * Exported objects as kube-apiserver would send them.
 */

#ifndef APF_OBJECTS_H
#define APF_OBJECTS_H

#include "base/apf_json.h"
#include "export/apf_export.h"


#define APF_GROUP         "flowcontrol.apiserver.k8s.io"
#define APF_GROUP_VERSION APF_GROUP "/v1"

#define APF_ANNOTATION          "nginx-apf/"
#define APF_ANNOTATION_BUILT_IN APF_ANNOTATION "built-in"
#define APF_ANNOTATION_LOSSES   APF_ANNOTATION "not-expressed"


/* apf_objects.c */

/* Its members, without the braces. The time is in the form of RFC 3339. */
void apf_write_object(apf_writer_t *out, const apf_exported_t *item,
    apf_str_t created);

/* A hash of its name and spec, by which an edited copy is told from ours. */
void apf_write_fingerprint(apf_writer_t *out, const apf_exported_t *item);


/* apf_table.c */

void apf_write_columns(apf_writer_t *out, bool for_schemas);
void apf_write_cells(apf_writer_t *out, const apf_exported_t *item,
    uint64_t age_s);


/* apf_directive.c */

/* The directive that defines the object, without what is so by default. */
void apf_write_directive(apf_writer_t *out, const apf_exported_t *item);

/* What "flow=" says. */
apf_str_t apf_flow_source(const apf_schema_t *schema);


/* NULL for none. Users stand in for clients and for values. */
static inline const char *
apf_distinguisher(const apf_schema_t *schema)
{
    return schema->flow == APF_FLOW_NONE        ? NULL
           : schema->flow == APF_FLOW_NAMESPACE ? "ByNamespace"
                                                : "ByUser";
}


#endif /* APF_OBJECTS_H */
