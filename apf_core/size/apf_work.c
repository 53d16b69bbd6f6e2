/*
 * Telling lists, watches and writes apart, and turning their work into seats.
 */

#include "size/apf_work.h"

#include "base/apf_hash.h"
#include "base/apf_text.h"
#include "classify/apf_query.h"
#include "schedule/apf_records.h"


/* All as in Kubernetes. */
#define APF_LIST_MAX_SEATS    100
#define APF_WRITE_MAX_SEATS   10
#define APF_MAX_LEVEL_PERCENT 15
#define APF_WATCHERS_PER_SEAT 10
#define APF_EVENT_MS          5


/* Those before APF_OPTION_CONTINUE tell one view from another. */
typedef enum {
    APF_OPTION_LABELS,
    APF_OPTION_FIELDS,
    APF_OPTION_LIMIT,
    APF_OPTION_INCLUDE_OBJECT,
    APF_OPTION_CONTINUE,
    APF_OPTION_VERSION,
    APF_OPTION_VERSION_MATCH,
    APF_OPTION_INITIAL_EVENTS,
    APF_OPTION_COUNT
} apf_option_t;


static const apf_str_t apf_option_names[APF_OPTION_COUNT] = {
    APF_STR_INIT("labelSelector"),
    APF_STR_INIT("fieldSelector"),
    APF_STR_INIT("limit"),
    APF_STR_INIT("includeObject"),
    APF_STR_INIT("continue"),
    APF_STR_INIT("resourceVersion"),
    APF_STR_INIT("resourceVersionMatch"),
    APF_STR_INIT("sendInitialEvents"),
};


/* An empty namespace or name stands for all, and leaves the key as it is. */
static uint64_t
apf_key_narrow(uint64_t key, apf_str_t name)
{
    return name.len != 0 ? apf_hash(name, key) : key;
}


static uint16_t
apf_topic(uint64_t key)
{
    return (uint16_t) (1 + key % (APF_TOPICS - 1));
}


/* Go reads a version as a number, so "00" is "0" too. */
static bool
apf_is_zeros(apf_str_t text)
{
    while (apf_str_ends_in(text, '0')) {
        text.len--;
    }

    return text.len == 0;
}


static bool
apf_watch_starts_with_collection(const apf_str_t *options)
{
    apf_str_t asked = options[APF_OPTION_INITIAL_EVENTS];

    if (asked.data == NULL) {
        return apf_is_zeros(options[APF_OPTION_VERSION]);
    }

    return !apf_str_equal(asked, APF_STR("false"))
           && !apf_str_equal(asked, APF_STR("0"));
}


static void
apf_work_read_list(apf_work_t *work, const apf_kube_request_t *kube,
    const apf_str_t *options, uint64_t collection)
{
    apf_list_t *list = &work->list;
    apf_str_t version = options[APF_OPTION_VERSION];

    /* kube-apiserver then answers from its cache, and ignores the limit. */
    bool any_version = version.len != 0 && apf_is_zeros(version);

    work->kind = APF_WORK_LIST;

    list->collection = collection;
    list->view = apf_hash(kube->api_version,
        collection + (work->watch ? 2 : any_version));
    list->whole = !work->watch;
    list->may_be_silent =
        options[APF_OPTION_INITIAL_EVENTS].data == NULL
        && options[APF_OPTION_LABELS].len + options[APF_OPTION_FIELDS].len != 0;
    list->remainder =
        options[APF_OPTION_CONTINUE].len != 0
        || (!work->watch && !apf_is_zeros(version)
            && (options[APF_OPTION_LIMIT].len != 0
                || apf_str_equal(options[APF_OPTION_VERSION_MATCH],
                    APF_STR("Exact"))));

    for (unsigned i = 0; i < APF_OPTION_CONTINUE; i++) {
        if (options[i].len != 0) {
            list->view = apf_hash(options[i], list->view + i);
            list->whole = false;
        }
    }
}


static void
apf_work_read_collection(apf_work_t *work, apf_request_t *request,
    uint64_t collection)
{
    const apf_kube_request_t *kube = &request->kube;
    apf_str_t options[APF_OPTION_COUNT];

    apf_request_parameters(request, apf_option_names, APF_OPTION_COUNT,
        options);

    if (!work->watch || apf_watch_starts_with_collection(options)) {
        apf_work_read_list(work, kube, options, collection);
    }

    /* Each node watches its own pods, and a write wakes only one of them. */
    if (apf_str_equal(kube->resource, APF_STR("pods"))
        && apf_str_contains(options[APF_OPTION_FIELDS],
            APF_STR("spec.nodeName=")))
    {
        work->topic = 0;
    }
}


static bool
apf_is_write(const apf_kube_request_t *kube)
{
    if (apf_str_equal(kube->verb, APF_STR("create"))) {
        return !apf_str_equal(kube->subresource, APF_STR("token"))
               || !apf_str_equal(kube->resource, APF_STR("serviceaccounts"));
    }

    return apf_str_equal(kube->verb, APF_STR("update"))
           || apf_str_equal(kube->verb, APF_STR("patch"))
           || apf_str_equal(kube->verb, APF_STR("delete"));
}


void
apf_work_read(apf_work_t *work, apf_request_t *request, uint64_t secret)
{
    const apf_kube_request_t *kube = apf_request_kube(request);

    *work = (apf_work_t) {
        .watch =
            kube->is_resource && apf_str_equal(kube->verb, APF_STR("watch")),
    };

    bool reads = work->watch || apf_str_equal(kube->verb, APF_STR("list"));

    if (!kube->is_resource || (!reads && !apf_is_write(kube))) {
        return;
    }

    uint64_t resource =
        apf_hash(kube->resource, apf_key_narrow(secret, kube->api_group));
    uint64_t collection = apf_key_narrow(resource, kube->namespace_name);
    uint64_t object =
        kube->name.len != 0 ? apf_hash(kube->name, ~collection) : collection;

    if (!reads) {
        work->kind = APF_WORK_WRITE;
        work->wakes[0] = apf_topic(resource);
        work->wakes[1] = collection != resource ? apf_topic(collection) : 0;
        work->wakes[2] = object != collection ? apf_topic(object) : 0;
        return;
    }

    work->topic = work->watch ? apf_topic(object) : 0;

    if (kube->name.len == 0) {
        apf_work_read_collection(work, request, collection);
    }
}


void
apf_work_ask(apf_list_t *list, uint64_t flow, apf_str_t user, apf_str_t accept)
{
    list->caller = apf_key_narrow(flow, user);
    list->view = apf_hash(accept, list->view ^ list->caller);

    /* As in "application/json;as=Table", which leaves most of an object out. */
    list->whole = list->whole && !apf_str_holds(accept, '=');
}


static uint32_t
apf_at_most(uint32_t value, uint32_t most)
{
    return value < most ? value : most;
}


/* So that the requests at the heads of one flow's queues fit in the level. */
static uint32_t
apf_level_cap(const apf_level_t *level, uint32_t seats)
{
    uint32_t nominal = level->seats.nominal;

    if (level->queuing.kind == APF_LEVEL_QUEUE) {
        seats =
            apf_at_most(seats, (nominal * APF_MAX_LEVEL_PERCENT + 99) / 100);
    }

    if (level->queuing.kind == APF_LEVEL_QUEUE && level->queuing.hand_size) {
        seats = apf_at_most(seats, nominal / level->queuing.hand_size);
    }

    return seats != 0 ? seats : 1;
}


uint32_t
apf_list_seats(const apf_level_t *level, uint32_t expected_mib)
{
    return apf_level_cap(level, apf_at_most(expected_mib, APF_LIST_MAX_SEATS));
}


apf_width_t
apf_write_width(const apf_level_t *level, uint32_t watchers)
{
    if (watchers < APF_WATCHERS_PER_SEAT) {
        return (apf_width_t) { .seats = 1 };
    }

    /* What the cap takes off the seats is added to the time. */
    uint32_t wanted = (watchers - 1) / APF_WATCHERS_PER_SEAT + 1;
    uint32_t seats =
        apf_level_cap(level, apf_at_most(wanted, APF_WRITE_MAX_SEATS));

    return (apf_width_t) { seats, APF_EVENT_MS * wanted / seats };
}
