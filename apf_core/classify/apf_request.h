/*
 * A request as the core sees it: who asks, and for what.
 */

#ifndef APF_REQUEST_H
#define APF_REQUEST_H

#include "base/apf_inline.h"
#include "policy/apf_policy.h"


/* As authenticated. The groups that Kubernetes implies need not be listed. */
typedef struct {
    apf_str_t user; /* empty: anonymous */
    apf_strings_t groups;
} apf_identity_t;


typedef struct {
    apf_str_t path;    /* decoded and normalised */
    apf_str_t query;   /* as sent, without the "?" */
    bool dot_segments; /* were removed, or may hide behind a "#" */
} apf_target_t;


/* The request as kube-apiserver reads it. */
typedef struct {
    bool is_resource;
    apf_str_t verb;
    apf_str_t api_group;
    apf_str_t api_version;
    apf_str_t namespace_name;
    apf_str_t resource;
    apf_str_t name;
    apf_str_t subresource;
} apf_kube_request_t;


typedef struct apf_request_s apf_request_t;

struct apf_request_s {
    apf_identity_t identity;
    apf_str_t host; /* in lower case, without the port */
    apf_str_t method;
    apf_target_t target;

    /* Sent exactly as its path, with no query, body, rewrite or redirect. */
    bool bare;

    /* Returns text that lives as long as the request. */
    apf_str_t (*evaluate)(apf_request_t *request, const apf_value_t *value);

    /* Returns memory that lives as long as the request, or NULL. */
    void *(*allocate)(apf_request_t *request, size_t bytes);

    /* For apf_request_kube() alone; the caller clears kube_known. */
    bool kube_known;
    apf_kube_request_t kube;
};


/*
 * Splits off the query, then decodes and normalises the path as nginx does for
 * "location". The buffer, of raw.len + 1 bytes, receives the path. Returns
 * false for a target that nginx would answer with 400.
 */
bool apf_target_parse(apf_target_t *target, apf_str_t raw, char *buffer);

/* Whether nginx or a backend may see "." or ".." in it. */
bool apf_target_has_dot_segments(const apf_target_t *target);

/* Worked out on first use. */
const apf_kube_request_t *apf_request_kube(apf_request_t *request);

/* Whether Kubernetes calls it long-running: exec, log and so on, not watch. */
bool apf_request_is_long_running(apf_request_t *request);


#endif /* APF_REQUEST_H */
