/*
 * How many seats a request takes.
 */

#include "directives/ngx_http_apf_value.h"
#include "request/ngx_http_apf_request.h"


/* What "apf_seats" says, or 0 for "auto". */
static uint32_t
ngx_http_apf_stated_seats(ngx_http_request_t *r, ngx_http_apf_value_t *value)
{
    apf_str_t text = ngx_http_apf_value_get(r, value);
    uint32_t  seats = 0;

    /* Not ngx_atoi(), to which a very large number is no number. */
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] < '0' || text.data[i] > '9') {
            return 0;
        }

        seats = ngx_min(seats * 10 + (text.data[i] - '0'), APF_MAX_SEATS);
    }

    return seats;
}


uint32_t
ngx_http_apf_size(ngx_http_apf_ctx_t *ctx, const ngx_http_apf_loc_conf_t *alcf,
    apf_request_t *request)
{
    uint32_t seats =
        alcf->seats ? ngx_http_apf_stated_seats(ctx->request, alcf->seats) : 0;

    if (ctx->zone->kubernetes) {
        const apf_kube_request_t *kube = apf_request_kube(request);

        ctx->watch =
            kube->is_resource && apf_str_equal(kube->verb, APF_STR("watch"));
        ctx->long_running = apf_request_is_long_running(request);
    }

    return seats != 0 ? seats : 1;
}
