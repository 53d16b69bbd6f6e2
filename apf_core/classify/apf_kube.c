/*
 * Reading a request as kube-apiserver does:
 *
 *     /api/VERSION/REST or /apis/GROUP/VERSION/REST, where REST is
 *     [watch/ or proxy/][namespaces/NAME/]RESOURCE[/NAME[/SUBRESOURCE]]
 */

#include "classify/apf_request.h"

#include "base/apf_text.h"
#include "classify/apf_query.h"
#include "classify/apf_selector.h"


typedef struct {
    apf_str_t method;
    apf_str_t lower_case;
    apf_str_t resource_verb;
} apf_method_t;


#define APF_METHOD(method, lower_case, verb)                                   \
    {                                                                          \
        APF_STR_INIT(method), APF_STR_INIT(lower_case), APF_STR_INIT(verb)     \
    }

static const apf_method_t apf_methods[] = {
    APF_METHOD("GET", "get", "get"),
    APF_METHOD("PUT", "put", "update"),
    APF_METHOD("POST", "post", "create"),
    APF_METHOD("PATCH", "patch", "patch"),
    APF_METHOD("DELETE", "delete", "delete"),
    APF_METHOD("HEAD", "head", "get"),
    APF_METHOD("OPTIONS", "options", ""),
};


static const apf_method_t *
apf_method_find(apf_str_t method)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < APF_COUNT(apf_methods); i++) {
        if (apf_str_equal(method, apf_methods[i].method)) {
            return &apf_methods[i];
        }
    }

    return NULL;
}


static apf_str_t
apf_lower_case_copy(apf_request_t *request, apf_str_t text)
{
    char *copy = request->allocate(request, text.len + 1);

    if (copy == NULL) {
        return APF_STR("");
    }

    for (size_t i = 0; i < text.len; i++) {
        copy[i] = apf_lower(text.data[i]);
    }

    return (apf_str_t) { text.len, copy };
}


/* Takes a prefix off the front, if it is there. */
static inline bool
apf_path_accept(apf_str_t *path, apf_str_t prefix)
{
    if (!apf_str_starts_with(*path, prefix)) {
        return false;
    }

    *path = apf_str_skip(*path, prefix.len);

    return true;
}


/* Reads up to the version. Returns what follows: nothing but for a resource. */
static apf_str_t
apf_kube_read_api(apf_kube_request_t *kube, apf_str_t path)
{
    apf_str_t group = APF_STR("");

    while (apf_path_accept(&path, APF_STR("/"))) {
        /* void */
    }

    while (apf_str_ends_in(path, '/')) {
        path.len--;
    }

    if (apf_path_accept(&path, APF_STR("apis/"))) {
        group = apf_str_cut(&path, '/');

    } else if (!apf_path_accept(&path, APF_STR("api/"))) {
        return APF_STR("");
    }

    apf_str_t version = apf_str_cut(&path, '/');

    if (path.len != 0) {
        kube->api_group = group;
        kube->api_version = version;
    }

    return path;
}


static void
apf_kube_read_object(apf_kube_request_t *kube, apf_str_t path)
{
    bool namespaced = apf_path_accept(&path, APF_STR("namespaces/"));

    if (namespaced) {
        kube->namespace_name = apf_str_cut(&path, '/');
    }

    bool more = path.len != 0;
    apf_str_t next = apf_str_cut(&path, '/');

    /* The namespace itself is an object, which lies in that namespace. */
    if (namespaced
        && (!more || apf_str_equal(next, APF_STR("status"))
            || apf_str_equal(next, APF_STR("finalize"))))
    {
        kube->resource = APF_STR("namespaces");
        kube->name = kube->namespace_name;
        kube->subresource = next;
        return;
    }

    kube->resource = next;
    kube->name = apf_str_cut(&path, '/');
    kube->subresource = apf_str_cut(&path, '/');
}


static bool
apf_str_equal_caseless(apf_str_t text, apf_str_t lower_case)
{
    for (size_t i = 0; i < text.len && i < lower_case.len; i++) {
        if (apf_lower(text.data[i]) != lower_case.data[i]) {
            return false;
        }
    }

    return text.len == lower_case.len;
}


/* Go folds Unicode's long s to "s", so that spelling is a list too. */
static bool
apf_kube_asks_to_watch(apf_str_t value)
{
    return value.data != NULL && !apf_str_equal(value, APF_STR("0"))
           && !apf_str_equal_caseless(value, APF_STR("false"))
           && !apf_str_equal_caseless(value, APF_STR("fal\305\277e"));
}


static void
apf_kube_read_options(apf_request_t *request)
{
    static const apf_str_t names[] = { APF_STR_INIT("watch"),
        APF_STR_INIT("fieldSelector") };

    apf_str_t values[APF_COUNT(names)];

    apf_request_parameters(request, names, APF_COUNT(names), values);

    if (apf_kube_asks_to_watch(values[0])) {
        request->kube.verb = APF_STR("watch");
    }

    if (values[1].len > APF_STR("metadata.name=").len) {
        request->kube.name = apf_selected_name(request, values[1]);
    }
}


/* Without a name, "get" and "delete" are other verbs. */
static void
apf_kube_read_collection(apf_request_t *request)
{
    apf_kube_request_t *kube = &request->kube;

    if (apf_str_equal(kube->verb, APF_STR("delete"))) {
        kube->verb = APF_STR("deletecollection");

    } else if (apf_str_equal(kube->verb, APF_STR("get"))) {
        kube->verb = APF_STR("list");

        if (request->target.query.len != 0) {
            apf_kube_read_options(request);
        }
    }
}


static APF_DETOUR void
apf_kube_read(apf_request_t *request)
{
    apf_kube_request_t *kube = &request->kube;
    const apf_method_t *method = apf_method_find(request->method);
    apf_str_t none = APF_STR("");

    *kube = (apf_kube_request_t) { false, none, none, none, none, none, none,
        none };

    apf_str_t path = apf_kube_read_api(kube, request->target.path);

    if (path.len == 0) {
        kube->verb = method != NULL
                         ? method->lower_case
                         : apf_lower_case_copy(request, request->method);
        return;
    }

    bool proxy = apf_path_accept(&path, APF_STR("proxy/"));

    if (proxy) {
        kube->verb = APF_STR("proxy");

    } else if (apf_path_accept(&path, APF_STR("watch/"))) {
        kube->verb = APF_STR("watch");

    } else if (method != NULL) {
        kube->verb = method->resource_verb;
    }

    kube->is_resource = true;
    apf_kube_read_object(kube, path);

    if (proxy) {
        kube->subresource = none;
    }

    if (kube->name.len == 0) {
        apf_kube_read_collection(request);
    }
}


const apf_kube_request_t *
apf_request_kube(apf_request_t *request)
{
    if (!request->kube_known) {
        apf_kube_read(request);
        request->kube_known = true;
    }

    return &request->kube;
}


bool
apf_request_is_long_running(apf_request_t *request)
{
    const apf_kube_request_t *kube = apf_request_kube(request);

    if (!kube->is_resource) {
        return apf_str_starts_with(request->target.path,
            APF_STR("/debug/pprof/"));
    }

    /* As in "/watch/namespaces/a/pods/b/log". */
    if (apf_str_equal(kube->verb, APF_STR("watch"))) {
        return false;
    }

    return apf_str_equal(kube->verb, APF_STR("proxy"))
           || apf_str_equal(kube->subresource, APF_STR("attach"))
           || apf_str_equal(kube->subresource, APF_STR("exec"))
           || apf_str_equal(kube->subresource, APF_STR("log"))
           || apf_str_equal(kube->subresource, APF_STR("portforward"))
           || apf_str_equal(kube->subresource, APF_STR("proxy"));
}
