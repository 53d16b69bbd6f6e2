/*
 * "apf_priority_level".
 */

#include "directives/ngx_http_apf_directives.h"
#include "directives/ngx_http_apf_parameter.h"


enum {
    NGX_HTTP_APF_EXEMPT,
    NGX_HTTP_APF_REJECT,
    NGX_HTTP_APF_SHARES,
    NGX_HTTP_APF_LENDABLE,
    NGX_HTTP_APF_BORROWING_LIMIT,
    NGX_HTTP_APF_FLOW_SEATS,

    /* From here on, only for a level that queues. */
    NGX_HTTP_APF_QUEUES,
    NGX_HTTP_APF_HAND_SIZE,
    NGX_HTTP_APF_QUEUE_LENGTH,
    NGX_HTTP_APF_MAX_WAIT
};


static ngx_http_apf_setter_t ngx_http_apf_set_flow_seats;


#define NGX_HTTP_APF_LEVEL(member) .offset = offsetof(apf_level_t, member)

static const ngx_http_apf_parameter_t ngx_http_apf_level_parameters[] = {
    [NGX_HTTP_APF_EXEMPT] = { .name = ngx_string("exempt") },
    [NGX_HTTP_APF_REJECT] = { .name = ngx_string("reject") },

    [NGX_HTTP_APF_SHARES] = { ngx_string("shares"), ngx_http_apf_set_number,
        NGX_HTTP_APF_LEVEL(seats.shares), .max = INT32_MAX },

    [NGX_HTTP_APF_LENDABLE] = { ngx_string("lendable"),
        ngx_http_apf_set_percent, NGX_HTTP_APF_LEVEL(seats.lendable_percent),
        .max = 100 },

    [NGX_HTTP_APF_BORROWING_LIMIT] = { ngx_string("borrowing_limit"),
        ngx_http_apf_set_percent,
        NGX_HTTP_APF_LEVEL(seats.borrowing_limit_percent), .max = INT32_MAX },

    [NGX_HTTP_APF_FLOW_SEATS] = { ngx_string("flow_seats"),
        ngx_http_apf_set_flow_seats, NGX_HTTP_APF_LEVEL(queuing), .min = 1,
        .max = APF_MAX_SEATS },

    [NGX_HTTP_APF_QUEUES] = { ngx_string("queues"), ngx_http_apf_set_number,
        NGX_HTTP_APF_LEVEL(queuing.queues), .min = 1, .max = APF_MAX_QUEUES },

    [NGX_HTTP_APF_HAND_SIZE] = { ngx_string("hand_size"),
        ngx_http_apf_set_number, NGX_HTTP_APF_LEVEL(queuing.hand_size),
        .min = 1, .max = APF_MAX_QUEUES },

    [NGX_HTTP_APF_QUEUE_LENGTH] = { ngx_string("queue_length"),
        ngx_http_apf_set_number, NGX_HTTP_APF_LEVEL(queuing.queue_length),
        .min = 1, .max = INT32_MAX },

    [NGX_HTTP_APF_MAX_WAIT] = { ngx_string("max_wait"),
        ngx_http_apf_set_time_ms, NGX_HTTP_APF_LEVEL(max_wait_ms) },

    { .name = ngx_null_string },
};


static char *
ngx_http_apf_set_flow_seats(ngx_conf_t *cf,
    const ngx_http_apf_parameter_t *parameter, ngx_str_t value, void *field)
{
    apf_queuing_t *queuing = field;

    if (value.len == 0 || value.data[value.len - 1] != '%') {
        return ngx_http_apf_set_number(cf, parameter, value,
            &queuing->flow_seats);
    }

    ngx_http_apf_parameter_t percent = *parameter;

    percent.max = 100;

    return ngx_http_apf_set_percent(cf, &percent, value,
        &queuing->flow_seats_percent);
}


/* Fails if the word was given with any parameter from the first one on. */
static char *
ngx_http_apf_level_exclude(ngx_conf_t *cf, uint32_t given, int word, int first)
{
    uint32_t others = given >> first;

    if (!(given & 1U << word) || others == 0) {
        return NGX_CONF_OK;
    }

    return ngx_http_apf_conf_error(cf, "\"%V\" cannot be used with \"%V\"",
        &ngx_http_apf_level_parameters[first + __builtin_ctz(others)].name,
        &ngx_http_apf_level_parameters[word].name);
}


char *
ngx_http_apf_priority_level(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    apf_report_t report = { 0 };
    ngx_str_t name;
    uint32_t given;

    if (ngx_http_apf_read_name(cf, &name) != NGX_CONF_OK) {
        return NGX_CONF_ERROR;
    }

    apf_level_t *level =
        apf_policy_add_level(&ngx_http_apf_open_zone(conf)->policy,
            ngx_http_apf_from_ngx(name), APF_SOURCE_DIRECTIVE,
            ngx_http_apf_origin(cf), &report);

    if (ngx_http_apf_report(cf, &report) != NGX_CONF_OK
        || ngx_http_apf_read_parameters(cf, ngx_http_apf_level_parameters,
               level, &given)
               != NGX_CONF_OK
        || ngx_http_apf_level_exclude(cf, given, NGX_HTTP_APF_EXEMPT,
               NGX_HTTP_APF_REJECT)
               != NGX_CONF_OK
        || ngx_http_apf_level_exclude(cf, given, NGX_HTTP_APF_REJECT,
               NGX_HTTP_APF_QUEUES)
               != NGX_CONF_OK)
    {
        return NGX_CONF_ERROR;
    }

    apf_queuing_t *queuing = &level->queuing;

    if (given & 1U << NGX_HTTP_APF_EXEMPT) {
        queuing->kind = APF_LEVEL_EXEMPT;

    } else if (given & 1U << NGX_HTTP_APF_REJECT) {
        queuing->kind = APF_LEVEL_REJECT;

    } else if (queuing->hand_size == 0) {
        queuing->hand_size = ngx_min(queuing->queues, APF_DEFAULT_HAND_SIZE);

    } else if (queuing->queues == 0) {
        queuing->queues = APF_DEFAULT_QUEUES;
    }

    return NGX_CONF_OK;
}
