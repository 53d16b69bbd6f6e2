/*
 * Reading the parameters of "explain". No message quotes a variable's value.
 */

#include "admin/ngx_http_apf_question.h"

#include "base/apf_text.h"
#include "classify/apf_identity.h"


#define ngx_http_apf_bad_question(page, ...)                                   \
    ((void) ngx_http_apf_fail(page, NGX_HTTP_BAD_REQUEST, __VA_ARGS__),        \
        NGX_DECLINED)


/* As given, but decoded. Each one's data is NULL if it was not. */
typedef struct {
    apf_str_t method;
    apf_str_t path;
    apf_str_t user;
    apf_str_t host;
    apf_str_t address;
    ngx_array_t groups; /* of apf_str_t */
} ngx_http_apf_given_t;


static void *
ngx_http_apf_question_allocate(apf_request_t *request, size_t bytes)
{
    ngx_http_apf_question_t *question = (void *) request;
    void *memory = ngx_palloc(question->pool, bytes);

    question->failed |= memory == NULL;

    return memory;
}


/* In place, as a form encodes it. Returns false for a stray "%". */
static bool
ngx_http_apf_decode(apf_str_t *text)
{
    char *out = (char *) text->data;
    size_t len = 0;

    for (size_t i = 0; i < text->len; i++) {
        int c = text->data[i] == '+' ? ' ' : (u_char) text->data[i];

        if (c == '%') {
            c = apf_hex_byte(apf_str_skip(*text, i + 1));
            i += 2;
        }

        if (c < 0) {
            return false;
        }

        out[len++] = (char) c;
    }

    text->len = len;

    return true;
}


/* Where a parameter's value belongs, or NULL. */
static apf_str_t *
ngx_http_apf_slot_of(ngx_http_apf_question_t *question,
    ngx_http_apf_given_t *given, apf_str_t name)
{
    const struct {
        const char *name;
        apf_str_t *slot;
    } slots[] = { { "method", &given->method }, { "path", &given->path },
        { "user", &given->user }, { "host", &given->host },
        { "address", &given->address }, { "accept", &question->accept },
        { "seats", &question->seats } };

    for (size_t i = 0; i < APF_COUNT(slots); i++) {
        if (apf_str_equal(name, apf_str(slots[i].name))) {
            return slots[i].slot;
        }
    }

    ngx_http_apf_variable_t *variable =
        ngx_http_apf_variable_find(question->variables,
            apf_str_skip(name, apf_str_starts_with(name, APF_STR("$"))));

    return variable ? &variable->value : NULL;
}


static ngx_int_t
ngx_http_apf_add_groups(ngx_array_t *groups, apf_str_t list)
{
    apf_str_t *items = ngx_array_push_n(groups, apf_groups_split(list, NULL));
    if (items == NULL) {
        return NGX_ERROR;
    }

    (void) apf_groups_split(list, items);

    return NGX_OK;
}


static ngx_int_t
ngx_http_apf_read_parameter(ngx_http_apf_question_t *question,
    ngx_http_apf_page_t *page, ngx_http_apf_given_t *given, apf_str_t value)
{
    apf_str_t name = apf_str_cut(&value, '=');

    if (!ngx_http_apf_decode(&name) || !ngx_http_apf_decode(&value)) {
        return ngx_http_apf_bad_question(page,
            "parameter \"%*s\" has a stray \"%%\": write it as %%25",
            NGX_HTTP_APF_STR_ARG(name));
    }

    if (apf_str_equal(name, APF_STR("group"))) {
        return ngx_http_apf_add_groups(&given->groups, value);
    }

    apf_str_t *slot = ngx_http_apf_slot_of(question, given, name);

    if (slot == NULL) {
        return ngx_http_apf_bad_question(page,
            "unknown parameter \"%*s\": it must be method, path, user, group, "
            "host, address, accept, seats, or a variable that this zone's "
            "\"if=\" or \"flow=\" uses; write an \"&\" in a value as %%26",
            NGX_HTTP_APF_STR_ARG(name));
    }

    if (slot->data != NULL) {
        return ngx_http_apf_bad_question(page,
            "parameter \"%*s\" is given twice", NGX_HTTP_APF_STR_ARG(name));
    }

    *slot = value;

    return NGX_OK;
}


static apf_str_t
ngx_http_apf_trimmed(apf_str_t text, const char *otherwise)
{
    text = apf_str_trim(text);

    return text.len != 0 ? text : apf_str(otherwise);
}


static ngx_int_t
ngx_http_apf_read_method(apf_request_t *request, ngx_http_apf_page_t *page,
    apf_str_t method)
{
    request->method = ngx_http_apf_trimmed(method, "GET");

    for (size_t i = 0; i < request->method.len; i++) {
        char *c = (char *) &request->method.data[i];

        if (!isalpha((u_char) *c) && *c != '_' && *c != '-') {
            return ngx_http_apf_bad_question(page,
                "invalid method \"%*s\": it must be a word, such as GET",
                NGX_HTTP_APF_STR_ARG(method));
        }

        if (*c != apf_upper(*c)) {
            *c = apf_upper(*c);
        }
    }

    return NGX_OK;
}


/* As $host: in lower case, with no port and no last dot. */
static ngx_int_t
ngx_http_apf_read_host(apf_request_t *request, ngx_http_apf_page_t *page,
    apf_str_t given)
{
    apf_str_t host = ngx_http_apf_trimmed(given, "");
    apf_str_t rest = host;

    if (apf_str_holds(host, '/') || apf_str_holds(host, ' ')) {
        return ngx_http_apf_bad_question(page,
            "invalid host \"%*s\": it must be a name, with no scheme or path",
            NGX_HTTP_APF_STR_ARG(host));
    }

    if (apf_str_starts_with(host, APF_STR("["))) {
        (void) apf_str_cut(&rest, ']');
        host.len -= rest.len;

    } else {
        host = apf_str_cut(&rest, ':');
        host.len -= apf_str_ends_in(host, '.');
    }

    ngx_strlow((u_char *) host.data, (u_char *) host.data, host.len);
    request->host = host;

    return NGX_OK;
}


static ngx_int_t
ngx_http_apf_read_target(apf_request_t *request, ngx_http_apf_page_t *page,
    apf_str_t given)
{
    apf_str_t raw = ngx_http_apf_trimmed(given, "");

    if (raw.len == 0) {
        return ngx_http_apf_bad_question(page,
            "parameter \"path\" is required, as in explain?path=/v1/orders");
    }

    char *buffer = request->allocate(request, raw.len + 1);
    if (buffer == NULL) {
        return NGX_ERROR;
    }

    if (raw.data[0] != '/' || !apf_target_parse(&request->target, raw, buffer))
    {
        return ngx_http_apf_bad_question(page, "invalid path \"%*s\": %s",
            NGX_HTTP_APF_STR_ARG(raw),
            raw.data[0] != '/' ? "it must start with \"/\""
                               : "nginx would answer it with 400");
    }

    request->bare = apf_str_equal(raw, request->target.path);

    return NGX_OK;
}


static ngx_int_t
ngx_http_apf_read_caller(ngx_http_apf_question_t *question,
    ngx_http_apf_page_t *page, const ngx_http_apf_given_t *given)
{
    bool anonymous = given->user.len == 0
                     || apf_str_equal(given->user, APF_STR(APF_ANONYMOUS));

    question->core.identity = (apf_identity_t) {
        .user = anonymous ? APF_STR("") : given->user,
        .groups = { given->groups.elts, given->groups.nelts },
    };

    ngx_str_t text =
        ngx_http_apf_to_ngx(ngx_http_apf_trimmed(given->address, ""));

    ngx_int_t rc = text.len == 0 ? NGX_OK
                                 : ngx_parse_addr(question->pool,
                                     &question->address, text.data, text.len);

    question->address.name = text;

    return rc != NGX_DECLINED
               ? rc
               : ngx_http_apf_bad_question(page,
                   "invalid address \"%V\": it must be IPv4 or IPv6", &text);
}


ngx_int_t
ngx_http_apf_question_read(ngx_http_apf_question_t *question,
    ngx_http_apf_page_t *page)
{
    ngx_http_request_t *r = page->request;
    ngx_http_apf_given_t given = { 0 };
    ngx_int_t rc = NGX_OK;

    *question = (ngx_http_apf_question_t) {
        .core.evaluate = ngx_http_apf_substitute,
        .core.allocate = ngx_http_apf_question_allocate,
        .pool = r->pool,
        .variables =
            ngx_http_apf_policy_variables(r->pool, &page->zone->policy),
    };

    apf_str_t query = { r->args.len,
        r->args.len ? (char *) ngx_pstrdup(r->pool, &r->args) : "" };

    if (question->variables == NULL || query.data == NULL
        || ngx_array_init(&given.groups, r->pool, 4, sizeof(apf_str_t))
               != NGX_OK)
    {
        return NGX_ERROR;
    }

    while (rc == NGX_OK && query.len != 0) {
        apf_str_t parameter = apf_str_cut(&query, '&');

        if (parameter.len != 0) {
            rc = ngx_http_apf_read_parameter(question, page, &given, parameter);
        }
    }

    if (rc == NGX_OK) {
        rc = ngx_http_apf_read_method(&question->core, page, given.method);
    }

    if (rc == NGX_OK) {
        rc = ngx_http_apf_read_target(&question->core, page, given.path);
    }

    if (rc == NGX_OK) {
        rc = ngx_http_apf_read_host(&question->core, page, given.host);
    }

    return rc == NGX_OK ? ngx_http_apf_read_caller(question, page, &given) : rc;
}
