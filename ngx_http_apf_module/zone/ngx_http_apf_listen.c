/*
 * What wakes a worker: its bell, and the death of its neighbour.
 *
 * nginx tells no worker that another has died, and does not replace one that
 * was draining. So each watches the next living one, which makes a ring, and
 * tells all the others whenever its neighbour changes.
 */

#include "zone/ngx_http_apf_zone.h"

#include <sys/syscall.h>


/* How often to look at a neighbour where there is no pidfd to watch. */
#define NGX_HTTP_APF_LOOK_MS 250


/* Not from nginx's table, so it neither runs short nor closes at shutdown. */
typedef struct {
    ngx_connection_t connection;
    ngx_event_t read;
    ngx_event_t write;
} ngx_http_apf_source_t;


static ngx_http_apf_source_t ngx_http_apf_bell_source;
static ngx_http_apf_source_t ngx_http_apf_death_source;

static ngx_http_apf_worker_t ngx_http_apf_watched;
static uint32_t ngx_http_apf_changes_seen;


static void
ngx_http_apf_source_init(ngx_http_apf_source_t *source, ngx_fd_t fd,
    ngx_event_handler_pt handler, ngx_log_t *log)
{
    source->connection.fd = fd;
    source->connection.read = &source->read;
    source->connection.write = &source->write;
    source->connection.log = log;

    source->read.data = &source->connection;
    source->read.handler = handler;
    source->read.log = log;
    source->read.cancelable = 1;
}


static void
ngx_http_apf_announce(void)
{
    ngx_http_apf_roster->changes++;
    ngx_http_apf_ring(~(ngx_http_apf_bells_t) 0);
}


static bool
ngx_http_apf_watch(ngx_http_apf_worker_t worker, ngx_pid_t pid)
{
    ngx_http_apf_source_t *source = &ngx_http_apf_death_source;

    if (source->connection.fd != -1) {
        (void) close(source->connection.fd);
    }

    source->read.active = 0;
    source->connection.fd = worker ? (int) syscall(SYS_pidfd_open, pid, 0) : -1;

    /* If it lives now, the process id was still its own. */
    return worker == 0
           || (source->connection.fd != -1 && ngx_http_apf_is_alive(worker)
               && ngx_add_event(&source->read, NGX_READ_EVENT, NGX_LEVEL_EVENT)
                      == NGX_OK);
}


static void
ngx_http_apf_look(ngx_event_t *death)
{
    ngx_pid_t pid;
    ngx_http_apf_worker_t neighbour = ngx_http_apf_neighbour(&pid);

    if (neighbour == ngx_http_apf_watched && death->active) {
        return;
    }

    if (!ngx_http_apf_watch(neighbour, pid)) {
        ngx_add_timer(death, NGX_HTTP_APF_LOOK_MS);
    }

    if (neighbour != ngx_http_apf_watched) {
        ngx_http_apf_watched = neighbour;
        ngx_http_apf_announce();
    }
}


/* The bell does not say why it rang, and may have rung for another worker. */
static void
ngx_http_apf_answer_bell(ngx_event_t *ev)
{
    ngx_uint_t count;
    ngx_http_apf_zone_t **zones =
        ngx_http_apf_zones((ngx_cycle_t *) ngx_cycle, &count);

    uint32_t changes = ngx_http_apf_roster->changes;
    bool changed = changes != ngx_http_apf_changes_seen;

    if (changed) {
        ngx_http_apf_changes_seen = changes;
        ngx_http_apf_look(&ngx_http_apf_death_source.read);
    }

    for (ngx_uint_t i = 0; i < count; i++) {
        if (!changed && zones[i]->waiter_count == 0) {
            continue;
        }

        uint64_t now_ns = ngx_http_apf_lock(zones[i]);

        if (changed) {
            ngx_http_apf_roll_call_locked(zones[i], now_ns);
        }

        ngx_http_apf_collect_locked(zones[i], now_ns);
        ngx_http_apf_unlock(zones[i], now_ns);
    }
}


ngx_int_t
ngx_http_apf_listen(ngx_log_t *log)
{
    ngx_http_apf_source_init(&ngx_http_apf_bell_source,
        ngx_http_apf_bell_fds[ngx_process_slot % NGX_HTTP_APF_BELLS],
        ngx_http_apf_answer_bell, log);
    ngx_http_apf_source_init(&ngx_http_apf_death_source, -1, ngx_http_apf_look,
        log);

    if (ngx_add_event(&ngx_http_apf_bell_source.read, NGX_READ_EVENT,
            NGX_CLEAR_EVENT)
        != NGX_OK)
    {
        return NGX_ERROR;
    }

    /* Whoever is alone now will be found by the next worker's announcement. */
    ngx_http_apf_look(&ngx_http_apf_death_source.read);

    return NGX_OK;
}
