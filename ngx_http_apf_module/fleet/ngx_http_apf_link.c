/*
 * Connecting, logging in, running the script and reading its answer.
 */

#include "fleet/ngx_http_apf_link.h"


#if (NGX_HTTP_APF_HIREDIS)

#include "base/apf_text.h"

#include <hiredis/hiredis.h>
#include <ngx_sha1.h>
#include <poll.h>


/* No answer to these commands is longer. */
#define NGX_HTTP_APF_REPLY_BYTES 4096

/* How often, and for how long, an exiting worker waits for the server. */
#define NGX_HTTP_APF_LAST_WAITS   8
#define NGX_HTTP_APF_LAST_WAIT_MS 50

#define NGX_HTTP_APF_GRANT_FIELDS 3
#define NGX_HTTP_APF_MAX_WORDS    6
#define NGX_HTTP_APF_SHA1_BYTES   20

#define NGX_HTTP_APF_NOT_REDIS "the answer is not that of Redis or Valkey"


const bool ngx_http_apf_link_is_built = true;


/* Global, as the optimiser may put this and its user in different units. */
__asm__(".pushsection .rodata\n"
        ".globl apf_renew_script\n"
        ".hidden apf_renew_script\n"
        "apf_renew_script:\n"
        ".incbin \"" NGX_HTTP_APF_LEASE_DIR "/apf_renew.lua\"\n"
        ".byte 0\n"
        ".popsection\n");

extern const char apf_renew_script[] __attribute__((visibility("hidden")));


#if (HIREDIS_MAJOR == 0)
typedef int ngx_http_apf_elements_t;
#else
typedef size_t ngx_http_apf_elements_t;
#endif


static void ngx_http_apf_link_begin(ngx_http_apf_link_t *link);


/* hiredis would make, and then walk, as long an array as a header announces. */
static void *
ngx_http_apf_reader_array(const redisReadTask *task,
    ngx_http_apf_elements_t elements)
{
    const redisReplyObjectFunctions *usual = task->privdata;

    return elements == NGX_HTTP_APF_GRANT_FIELDS
               ? usual->createArray(task, elements)
               : NULL;
}


static redisReader *
ngx_http_apf_reader_create(void)
{
    static redisReplyObjectFunctions functions;

    redisReader *reader = redisReaderCreate();

    if (reader != NULL) {
        functions = *reader->fn;
        functions.createArray = ngx_http_apf_reader_array;

        reader->privdata = reader->fn;
        reader->fn = &functions;
    }

    return reader;
}


static void
ngx_http_apf_link_disconnect(ngx_http_apf_link_t *link)
{
    if (link->connection != NULL) {
        ngx_close_connection(link->connection);
    }

    if (link->reader != NULL) {
        redisReaderFree(link->reader);
    }

    redisFreeCommand(link->command);

    link->connection = NULL;
    link->reader = NULL;
    link->command = NULL;
    link->script_is_known = false;
}


static void
ngx_http_apf_link_rest(ngx_http_apf_link_t *link)
{
    link->busy = false;

    if (link->deadline.timer_set) {
        ngx_del_timer(&link->deadline);
    }
}


void
ngx_http_apf_link_close(ngx_http_apf_link_t *link)
{
    ngx_http_apf_link_disconnect(link);
    ngx_http_apf_link_rest(link);
}


static void
ngx_http_apf_link_fail(ngx_http_apf_link_t *link, apf_link_state_t state,
    ngx_err_t err, const char *cause)
{
    bool was_busy = link->busy;

    ngx_http_apf_link_close(link);

    /* To lose an idle connection is no fault, if the next one works. */
    if (was_busy && link->failed != NULL) {
        link->failed(link, state, err, cause);
        ngx_http_apf_server_failed(&link->server);
    }
}


static void
ngx_http_apf_link_time_out(ngx_event_t *deadline)
{
    ngx_http_apf_link_fail(deadline->data, APF_LINK_SLOW, 0,
        "no answer within " ngx_value(APF_ANSWER_MS) " ms");
}


static void
ngx_http_apf_link_write(ngx_http_apf_link_t *link)
{
    ngx_connection_t *c = link->connection;

    if (link->sent_bytes == link->command_bytes || !c->write->ready) {
        return;
    }

    ssize_t n = c->send(c, (u_char *) link->command + link->sent_bytes,
        link->command_bytes - link->sent_bytes);

    if (n == NGX_ERROR) {
        ngx_http_apf_link_fail(link, APF_LINK_DOWN, ngx_socket_errno,
            "the connection failed");

    } else if (n > 0) {
        link->sent_bytes += n;
    }
}


static void
ngx_http_apf_link_command(ngx_http_apf_link_t *link, const apf_str_t *words,
    int count)
{
    const char *texts[NGX_HTTP_APF_MAX_WORDS];
    size_t lengths[APF_COUNT(texts)];

    for (int i = 0; i < count; i++) {
        texts[i] = words[i].data;
        lengths[i] = words[i].len;
    }

    redisFreeCommand(link->command);
    link->command = NULL;

    long long bytes =
        redisFormatCommandArgv(&link->command, count, texts, lengths);

    if (bytes < 0) {
        ngx_http_apf_link_fail(link, APF_LINK_DOWN, NGX_ENOMEM,
            "cannot make a command");
        return;
    }

    link->command_bytes = (size_t) bytes;
    link->sent_bytes = 0;
    link->received_bytes = 0;

    ngx_http_apf_link_write(link);
}


static void
ngx_http_apf_link_log_in(ngx_http_apf_link_t *link)
{
    apf_str_t words[3] = { APF_STR("AUTH") };
    int count = 1;

    if (link->user.len != 0) {
        words[count++] = ngx_http_apf_from_ngx(link->user);
    }

    words[count++] = ngx_http_apf_from_ngx(link->password);

    ngx_http_apf_link_command(link, words, count);
}


static apf_str_t
ngx_http_apf_script_digest(void)
{
    static u_char text[2 * NGX_HTTP_APF_SHA1_BYTES];

    if (text[0] == '\0') {
        ngx_sha1_t sha1;
        u_char digest[NGX_HTTP_APF_SHA1_BYTES];

        ngx_sha1_init(&sha1);
        ngx_sha1_update(&sha1, apf_renew_script, ngx_strlen(apf_renew_script));
        ngx_sha1_final(digest, &sha1);
        ngx_hex_dump(text, digest, sizeof(digest));
    }

    return (apf_str_t) { sizeof(text), (char *) text };
}


static void
ngx_http_apf_link_run_script(ngx_http_apf_link_t *link)
{
    apf_str_t words[NGX_HTTP_APF_MAX_WORDS] = {
        apf_str(link->script_is_known ? "EVALSHA" : "EVAL"),
        link->script_is_known ? ngx_http_apf_script_digest()
                              : apf_str(apf_renew_script),
        APF_STR("1"),
        ngx_http_apf_from_ngx(link->key),
        apf_str(link->renewal.id),
        apf_str(link->renewal.numbers),
    };

    ngx_http_apf_link_command(link, words, APF_COUNT(words));
}


/* Returns whether the error says how to do better, and that is being tried. */
static bool
ngx_http_apf_link_repeat(ngx_http_apf_link_t *link, apf_str_t error)
{
    apf_str_t code = apf_str_cut(&error, ' ');

    /* What follows "MOVED" is a slot and a node. */
    (void) apf_str_cut(&error, ' ');

    if (link->repeated
        || !(apf_str_equal(code, APF_STR("NOSCRIPT"))
             || (apf_str_equal(code, APF_STR("MOVED"))
                 && ngx_http_apf_server_moved(&link->server,
                     ngx_http_apf_to_ngx(error)))))
    {
        return false;
    }

    link->repeated = true;

    ngx_http_apf_link_disconnect(link);
    ngx_http_apf_link_begin(link);

    return true;
}


static void
ngx_http_apf_link_refused(ngx_http_apf_link_t *link, apf_str_t error)
{
    char cause[256] = "the server says ";

    /* A server that does not know a command quotes its arguments. */
    if (link->logging_in) {
        error.len = strcspn(error.data, "'`\"");
    }

    for (size_t i = 0, end = ngx_strlen(cause);
         i < error.len && end < sizeof(cause) - 1; i++)
    {
        cause[end++] = isprint((u_char) error.data[i]) ? error.data[i] : '?';
    }

    bool is_denied = apf_str_starts_with(error, APF_STR("WRONGPASS"))
                     || apf_str_starts_with(error, APF_STR("ERR AUTH"))
                     || apf_str_starts_with(error, APF_STR("NOAUTH"))
                     || apf_str_starts_with(error, APF_STR("NOPERM"));

    ngx_http_apf_link_fail(link, is_denied ? APF_LINK_DENIED : APF_LINK_REFUSED,
        0, cause);
}


static bool
ngx_http_apf_read_grant(const redisReply *reply, apf_grant_t *grant)
{
    uint32_t *fields[NGX_HTTP_APF_GRANT_FIELDS] = { &grant->granted,
        &grant->fleet_size, &grant->budget };

    if (reply->type != REDIS_REPLY_ARRAY) {
        return false;
    }

    for (size_t i = 0; i < APF_COUNT(fields); i++) {
        const redisReply *number = reply->element[i];

        if (number->type != REDIS_REPLY_INTEGER || number->integer < 0
            || number->integer > UINT32_MAX)
        {
            return false;
        }

        *fields[i] = (uint32_t) number->integer;
    }

    return true;
}


static void
ngx_http_apf_link_answered(ngx_http_apf_link_t *link, const redisReply *reply)
{
    apf_grant_t grant;

    /* Anything more would pass for the answer to the next command. */
    bool is_all = link->reader->pos == link->reader->len;

    if (reply->type == REDIS_REPLY_ERROR) {
        apf_str_t error = { reply->len, reply->str };

        if (!ngx_http_apf_link_repeat(link, error)) {
            ngx_http_apf_link_refused(link, error);
        }

    } else if (is_all && link->logging_in) {
        link->logging_in = false;
        ngx_http_apf_link_run_script(link);

    } else if (is_all && ngx_http_apf_read_grant(reply, &grant)) {
        link->script_is_known = true;
        ngx_http_apf_link_rest(link);

        if (link->granted != NULL) {
            link->granted(link, grant);
        }

    } else {
        ngx_http_apf_link_fail(link, APF_LINK_REFUSED, 0,
            NGX_HTTP_APF_NOT_REDIS);
    }
}


static void
ngx_http_apf_link_read(ngx_http_apf_link_t *link)
{
    ngx_connection_t *c = link->connection;
    u_char buffer[NGX_HTTP_APF_REPLY_BYTES];
    void *reply = NULL;

    ssize_t n = c->recv(c, buffer, sizeof(buffer));

    if (n == NGX_AGAIN) {
        return;
    }

    if (n <= 0) {
        ngx_http_apf_link_fail(link, APF_LINK_DOWN, n ? ngx_socket_errno : 0,
            n ? "the connection failed" : "the server closed the connection");
        return;
    }

    link->received_bytes += n;

    if (!link->busy || link->received_bytes > sizeof(buffer)
        || redisReaderFeed(link->reader, (char *) buffer, n) != REDIS_OK
        || redisReaderGetReply(link->reader, &reply) != REDIS_OK)
    {
        ngx_http_apf_link_fail(link, APF_LINK_REFUSED, 0,
            NGX_HTTP_APF_NOT_REDIS);

    } else if (reply != NULL) {
        ngx_http_apf_link_answered(link, reply);
        freeReplyObject(reply);
    }
}


/* Reads first, since a server that hangs up may have said why. */
static void
ngx_http_apf_link_proceed(ngx_event_t *ev)
{
    ngx_http_apf_link_t *link = ((ngx_connection_t *) ev->data)->data;

    while (link->connection != NULL && link->connection->read->ready) {
        ngx_http_apf_link_read(link);
    }

    if (link->connection != NULL) {
        ngx_http_apf_link_write(link);
    }
}


static bool
ngx_http_apf_link_connect(ngx_http_apf_link_t *link)
{
    ngx_http_apf_address_t *address =
        ngx_http_apf_server_address(&link->server);

    if (address == NULL) {
        ngx_http_apf_link_fail(link, APF_LINK_DOWN, 0, "host not found");
        return false;
    }

    ngx_peer_connection_t peer = {
        .sockaddr = &address->sockaddr.sockaddr,
        .socklen = address->socklen,
        .name = &link->server.url.url,
        .get = ngx_event_get_peer,
        .log = &link->silent_log,
    };

    ngx_set_errno(0);

    ngx_int_t rc = ngx_event_connect_peer(&peer);

    if (rc == NGX_OK || rc == NGX_AGAIN) {
        link->connection = peer.connection;
        link->reader = ngx_http_apf_reader_create();
    }

    if (link->reader == NULL) {
        ngx_http_apf_link_fail(link, APF_LINK_DOWN, ngx_errno,
            ngx_errno ? "the connection failed"
                      : "worker_connections are not enough");
        return false;
    }

    link->connection->data = link;
    link->connection->read->handler = ngx_http_apf_link_proceed;
    link->connection->write->handler = ngx_http_apf_link_proceed;
    link->logging_in = link->user.len != 0 || link->password.len != 0;

    return true;
}


static void
ngx_http_apf_link_begin(ngx_http_apf_link_t *link)
{
    if (link->connection == NULL && !ngx_http_apf_link_connect(link)) {
        return;
    }

    if (link->logging_in) {
        ngx_http_apf_link_log_in(link);

    } else {
        ngx_http_apf_link_run_script(link);
    }
}


void
ngx_http_apf_link_send(ngx_http_apf_link_t *link, const apf_renewal_t *renewal)
{
    link->busy = true;
    link->renewal = *renewal;
    link->repeated = false;

    link->deadline = (ngx_event_t) {
        .data = link,
        .handler = ngx_http_apf_link_time_out,
        .log = ngx_cycle->log,
        .cancelable = 1,
    };

    ngx_add_timer(&link->deadline, APF_ANSWER_MS);
    ngx_http_apf_link_begin(link);
}


/* The event loop has ended, so this stands in for it. */
void
ngx_http_apf_link_send_last(ngx_http_apf_link_t *link,
    const apf_renewal_t *renewal)
{
    link->granted = NULL;
    link->failed = NULL;

    ngx_http_apf_link_send(link, renewal);

    for (int i = 0; link->busy && i < NGX_HTTP_APF_LAST_WAITS; i++) {
        ngx_connection_t *c = link->connection;

        struct pollfd ready = {
            .fd = c->fd,
            .events = link->sent_bytes < link->command_bytes ? POLLOUT : POLLIN,
        };

        if (poll(&ready, 1, NGX_HTTP_APF_LAST_WAIT_MS) == 1) {
            c->read->ready = c->write->ready = 1;
            c->read->available = -1;

            ngx_http_apf_link_proceed(c->read);
        }
    }

    ngx_http_apf_link_close(link);
}

#else

const bool ngx_http_apf_link_is_built = false;


void
ngx_http_apf_link_send(ngx_http_apf_link_t *link, const apf_renewal_t *renewal)
{
}


void
ngx_http_apf_link_send_last(ngx_http_apf_link_t *link,
    const apf_renewal_t *renewal)
{
}


void
ngx_http_apf_link_close(ngx_http_apf_link_t *link)
{
}

#endif
