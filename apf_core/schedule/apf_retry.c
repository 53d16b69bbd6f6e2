/*
 * Retry-After doubles, up to 32 s, while a level refuses three requests a
 * second or more. It halves for each period of its own length with less than
 * one a second, so unlike Kubernetes' it also falls while nothing is refused.
 */

#include "schedule/apf_stats.h"


#define APF_MAX_DOUBLINGS 5


uint32_t
apf_retry_after(apf_retry_t *retry, uint64_t now_ns)
{
    uint64_t elapsed_s = (now_ns - retry->since_ns) / APF_NS_PER_S;

    if (elapsed_s >> retry->doublings != 0) {
        if (retry->refusals >= 3 * elapsed_s) {
            retry->doublings += retry->doublings < APF_MAX_DOUBLINGS;
        }

        /* A burst early in a long silence must not keep the value up. */
        uint64_t period_s = UINT64_C(1) << retry->doublings;
        uint64_t busy_s = retry->refusals >= period_s ? period_s : 0;
        uint64_t quiet_s = elapsed_s > busy_s ? elapsed_s - busy_s : 0;

        while (retry->doublings != 0 && quiet_s >> retry->doublings != 0) {
            quiet_s -= UINT64_C(1) << retry->doublings--;
        }

        retry->since_ns = now_ns;
        retry->refusals = 0;
    }

    retry->refusals++;

    return UINT32_C(1) << retry->doublings;
}
