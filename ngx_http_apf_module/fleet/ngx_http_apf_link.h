/*
 * A worker's connection to Redis or Valkey, with one renewal under way at most.
 * Any failure closes it, and the next renewal opens another.
 */

#ifndef NGX_HTTP_APF_LINK_H
#define NGX_HTTP_APF_LINK_H

#include "fleet/ngx_http_apf_server.h"

#include "lease/apf_lease.h"


typedef struct ngx_http_apf_link_s ngx_http_apf_link_t;

struct ngx_http_apf_link_s {
    ngx_http_apf_server_t server;

    ngx_str_t key;
    ngx_str_t user;
    ngx_str_t password;

    /* A renewal ends in one of these, unless the link is closed first. */
    void (*granted)(ngx_http_apf_link_t *link, apf_grant_t grant);
    void (*failed)(ngx_http_apf_link_t *link, apf_link_state_t state,
        ngx_err_t err, const char *cause);
    void *data;

    bool busy;
    apf_renewal_t renewal;
    bool repeated; /* it has been sent a second time */
    ngx_event_t deadline;

    ngx_connection_t *connection;
    ngx_log_t silent_log; /* or nginx would log every attempt */
    struct redisReader *reader;
    char *command;
    size_t command_bytes;
    size_t sent_bytes;
    size_t received_bytes;
    bool logging_in;
    bool script_is_known;
};


/* False without hiredis. Then the rest must not be called. */
extern const bool ngx_http_apf_link_is_built;

void ngx_http_apf_link_send(ngx_http_apf_link_t *link,
    const apf_renewal_t *renewal);

/* For a worker that exits. Blocks for a moment, and reports nothing. */
void ngx_http_apf_link_send_last(ngx_http_apf_link_t *link,
    const apf_renewal_t *renewal);

void ngx_http_apf_link_close(ngx_http_apf_link_t *link);


#endif /* NGX_HTTP_APF_LINK_H */
