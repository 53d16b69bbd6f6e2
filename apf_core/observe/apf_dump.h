/*
 * Kubernetes' three debugging tables. Each needs a snapshot with requests.
 */

#ifndef APF_DUMP_H
#define APF_DUMP_H

#include "base/apf_writer.h"
#include "observe/apf_snapshot.h"


typedef enum {
    APF_DUMP_PRIORITY_LEVELS,
    APF_DUMP_QUEUES,
    APF_DUMP_REQUESTS,
    APF_DUMP_REQUEST_DETAILS
} apf_dump_t;


void apf_dump_write(apf_writer_t *out, apf_snapshot_t *snapshot,
    apf_dump_t dump);


#endif /* APF_DUMP_H */
