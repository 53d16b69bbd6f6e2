/*
 * Metrics in Prometheus' text format.
 */

#ifndef APF_METRICS_H
#define APF_METRICS_H

#include "base/apf_writer.h"
#include "observe/apf_snapshot.h"


/* All zones go together, since each metric's samples must stand in one group.
 */
void apf_metrics_write(apf_writer_t *out, apf_snapshot_t *const *zones,
    size_t zone_count);


#endif /* APF_METRICS_H */
