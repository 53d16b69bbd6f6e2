/*
 * A PriorityLevelConfiguration.
 */

#include "manifest/apf_manifest_objects.h"
#include "manifest/apf_metadata.h"


#define APF_KEEP_ZERO_SHARES                                                   \
    "flowcontrol.k8s.io/v1beta3-preserve-zero-concurrency-shares"


static const apf_shape_t apf_queuing_fields[] = {
    { "queues", APF_SHAPE_INTEGER, NULL },
    { "handSize", APF_SHAPE_INTEGER, NULL },
    { "queueLengthLimit", APF_SHAPE_INTEGER, NULL },
    { 0 },
};

static const apf_shape_t apf_response_fields[] = {
    { "type", APF_SHAPE_STRING, NULL },
    { "queuing", APF_SHAPE_OBJECT, apf_queuing_fields },
    { 0 },
};

static const apf_shape_t apf_exempt_fields[] = {
    { "nominalConcurrencyShares", APF_SHAPE_INTEGER, NULL },
    { "lendablePercent", APF_SHAPE_INTEGER, NULL },
    { 0 },
};


static const char *
apf_shares_key(const apf_reading_t *reading)
{
    return reading->version == APF_API_V1BETA2 ? "assuredConcurrencyShares"
                                               : "nominalConcurrencyShares";
}


static bool
apf_level_check_object(const apf_place_t *root)
{
    const apf_shape_t limited[] = {
        { apf_shares_key(root->reading), APF_SHAPE_INTEGER, NULL },
        { "lendablePercent", APF_SHAPE_INTEGER, NULL },
        { "borrowingLimitPercent", APF_SHAPE_INTEGER, NULL },
        { "limitResponse", APF_SHAPE_OBJECT, apf_response_fields },
        { 0 },
    };

    const apf_shape_t spec[] = {
        { "type", APF_SHAPE_STRING, NULL },
        { "limited", APF_SHAPE_OBJECT, limited },
        { "exempt", APF_SHAPE_OBJECT, apf_exempt_fields },
        { 0 },
    };

    return apf_metadata_check(root, spec);
}


static bool
apf_level_read_queuing(const apf_place_t *place, apf_queuing_t *queuing)
{
    apf_place_t queues = apf_place_member(place, "queues");
    apf_place_t hand = apf_place_member(place, "handSize");
    apf_place_t length = apf_place_member(place, "queueLengthLimit");

    if (place->node == NULL) {
        return apf_place_fail(place,
            "is required with type \"Queue\" ({} takes the defaults)");
    }

    *queuing = (apf_queuing_t) {
        .kind = APF_LEVEL_QUEUE,
        .queues = APF_DEFAULT_QUEUES,
        .hand_size = APF_DEFAULT_HAND_SIZE,
        .queue_length = APF_DEFAULT_QUEUE_LENGTH,
    };

    if (!apf_place_nonzero(&queues, APF_MAX_QUEUES, &queuing->queues)
        || !apf_place_nonzero(&hand, INT32_MAX, &queuing->hand_size)
        || !apf_place_nonzero(&length, INT32_MAX, &queuing->queue_length))
    {
        return false;
    }

    if (queuing->hand_size > queuing->queues) {
        return apf_place_fail(&hand, "is %u%s, which exceeds the %u queues",
            queuing->hand_size, hand.node == NULL ? " by default" : "",
            queuing->queues);
    }

    if (place->reading->manifest->queue_per_flow) {
        /* As many as the flow could have had waiting in its whole hand. */
        uint64_t room = (uint64_t) queuing->hand_size * queuing->queue_length;

        queuing->queue_length = room < INT32_MAX ? (uint32_t) room : INT32_MAX;
        queuing->queues = 0;
        queuing->hand_size = 0;
    }

    return true;
}


static bool
apf_level_read_response(const apf_place_t *response, apf_queuing_t *queuing)
{
    apf_place_t type = apf_place_member(response, "type");
    apf_place_t settings = apf_place_member(response, "queuing");

    if (apf_place_is(&type, "Queue")) {
        return apf_level_read_queuing(&settings, queuing);
    }

    if (!apf_place_is(&type, "Reject")) {
        return apf_place_refuse(&type, "\"Queue\" or \"Reject\"");
    }

    *queuing = (apf_queuing_t) { .kind = APF_LEVEL_REJECT };

    return settings.node == NULL
           || apf_place_fail(&settings, "is not allowed with type \"Reject\"");
}


static bool
apf_level_read_limited(const apf_place_t *root, const apf_place_t *limited,
    apf_level_t *level)
{
    const apf_reading_t *reading = root->reading;
    apf_seats_t *seats = &level->seats;

    apf_place_t shares = apf_place_member(limited, apf_shares_key(reading));
    apf_place_t lendable = apf_place_member(limited, "lendablePercent");
    apf_place_t borrowing = apf_place_member(limited, "borrowingLimitPercent");
    apf_place_t response = apf_place_member(limited, "limitResponse");

    if (limited->node == NULL) {
        return apf_place_fail(limited, "is required with type \"Limited\"");
    }

    /* Before v1, no shares and zero shares were the same: the default. */
    bool zero_is_meant =
        reading->version == APF_API_V1BETA3
        && apf_metadata_has_annotation(root, APF_KEEP_ZERO_SHARES);

    seats->shares = zero_is_meant ? 0 : APF_DEFAULT_SHARES;

    bool has_shares =
        reading->version == APF_API_V1
            ? apf_place_integer(&shares, 0, INT32_MAX, &seats->shares)
            : apf_place_nonzero(&shares, INT32_MAX, &seats->shares);

    return has_shares
           && apf_place_integer(&lendable, 0, 100, &seats->lendable_percent)
           && apf_place_integer(&borrowing, 0, INT32_MAX,
               &seats->borrowing_limit_percent)
           && apf_level_read_response(&response, &level->queuing);
}


static bool
apf_level_read_exempt(const apf_place_t *exempt, apf_level_t *level)
{
    apf_place_t shares = apf_place_member(exempt, "nominalConcurrencyShares");
    apf_place_t lendable = apf_place_member(exempt, "lendablePercent");

    level->queuing = (apf_queuing_t) { .kind = APF_LEVEL_EXEMPT };
    level->seats.shares = 0;

    return apf_place_integer(&shares, 0, INT32_MAX, &level->seats.shares)
           && apf_place_integer(&lendable, 0, 100,
               &level->seats.lendable_percent);
}


bool
apf_manifest_read_level(const apf_place_t *root)
{
    const apf_reading_t *reading = root->reading;

    if (!apf_level_check_object(root)) {
        return false;
    }

    apf_level_t *level = apf_policy_add_level(reading->policy, reading->name,
        APF_SOURCE_MANIFEST, apf_place_origin(root), reading->report);

    if (level == NULL || !apf_metadata_keep_uid(root, &level->object)) {
        return false;
    }

    apf_place_t spec = apf_place_member(root, "spec");
    apf_place_t type = apf_place_member(&spec, "type");
    apf_place_t limited = apf_place_member(&spec, "limited");
    apf_place_t exempt = apf_place_member(&spec, "exempt");

    bool is_exempt = apf_place_is(&type, "Exempt");

    if (!is_exempt && !apf_place_is(&type, "Limited")) {
        return apf_place_refuse(&type, "\"Limited\" or \"Exempt\"");
    }

    const apf_place_t *other = is_exempt ? &limited : &exempt;

    if (other->node != NULL) {
        return apf_place_fail(other, "is not allowed with type \"%s\"",
            apf_place_text(&type).data);
    }

    return is_exempt ? apf_level_read_exempt(&exempt, level)
                     : apf_level_read_limited(root, &limited, level);
}
