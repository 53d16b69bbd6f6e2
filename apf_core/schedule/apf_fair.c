/*
 * Fair queuing within one priority level.
 *
 * A queue is charged seats * time while its requests run, but only while some
 * request in the level waits: idle seats are free. The next queue served is
 * the one with the least charge plus a deposit for each seat that it holds.
 * The deposit keeps a flow of slow requests from taking every seat before its
 * charge has had time to grow.
 *
 * The level's clock is the charge at which a queue starts to wait, unless it
 * owes more. It trails the next queue to be served by one typical request, so
 * a flow that asks for little goes first, and none can bank credit.
 */

#include "schedule/apf_internal.h"


/* In typical requests. With three, a slow flow wins five seats of eight. */
#define APF_DEPOSIT 8

/*
 * A key counts as up to date within one part in so many of a typical request.
 * Without slack, flows with equal charges would all be sorted at each dispatch.
 */
#define APF_SLACK_PARTS 4

#define APF_FIRST_GUESS_NS (10 * APF_NS_PER_MS)
#define APF_SHORTEST_NS    1024

/* Each request moves the typical time by one part in so many. */
#define APF_TYPICAL_WEIGHT 16

#define APF_LOG_FRACTION_BITS 10
#define APF_LOG_ONE           (1 << APF_LOG_FRACTION_BITS)


/* Linear between powers of two, which is near enough for a mean. */
static int32_t
apf_log2(uint64_t value)
{
    int shift = 63 - __builtin_clzll(value) - APF_LOG_FRACTION_BITS;
    uint64_t mantissa = value >> shift;

    return shift * APF_LOG_ONE + (int32_t) mantissa;
}


static uint64_t
apf_exp2(int32_t log)
{
    uint64_t mantissa = (uint32_t) log % APF_LOG_ONE + APF_LOG_ONE;

    return mantissa << ((uint32_t) log / APF_LOG_ONE - 1);
}


void
apf_fair_reset(apf_level_state_t *level, uint64_t now_ns)
{
    level->ready = (apf_heap_t) { 0 };
    level->debtors = (apf_heap_t) { 0 };
    level->gathering = NULL;
    level->highest_debt_ns = level->clock_ns;
    level->ticked_ns = now_ns;
    level->typical_ns =
        level->typical_log ? apf_exp2(level->typical_log) : APF_FIRST_GUESS_NS;
}


void
apf_fair_tick(apf_level_state_t *level, uint64_t now_ns)
{
    if (level->ready.top != NULL) {
        level->contended_ns += now_ns - level->ticked_ns;
    }

    level->ticked_ns = now_ns;
}


void
apf_fair_charge(apf_queue_t *queue)
{
    uint64_t contended_ns = queue->level->contended_ns;

    if (queue->charged_until_ns != contended_ns) {
        queue->charge_ns +=
            queue->seats * (contended_ns - queue->charged_until_ns);
        queue->charged_until_ns = contended_ns;
    }
}


static uint64_t
apf_fair_key(apf_queue_t *queue)
{
    apf_fair_charge(queue);

    return queue->charge_ns
           + APF_DEPOSIT * queue->level->typical_ns * queue->seats;
}


apf_queue_t *
apf_fair_next(apf_level_state_t *level)
{
    if (level->ready.top == NULL) {
        return NULL;
    }

    apf_queue_t *queue = level->gathering;

    /* Charges grow unseen, so the top counts only once it is up to date. */
    while (queue == NULL) {
        apf_heap_node_t *top = level->ready.top;
        apf_queue_t *candidate = APF_CONTAINER(top, apf_queue_t, turn);
        uint64_t key = apf_fair_key(candidate);

        if (apf_before(top->key + level->typical_ns / APF_SLACK_PARTS, key)) {
            apf_heap_place(&level->ready, top, key);

        } else {
            queue = candidate;
        }
    }

    level->clock_ns =
        apf_later(level->clock_ns, queue->charge_ns - level->typical_ns);

    return queue;
}


static void
apf_fair_enter(apf_queue_t *queue)
{
    apf_level_state_t *level = queue->level;

    /* This brings the clock up to date. */
    (void) apf_fair_next(level);

    apf_fair_charge(queue);
    queue->head_start = !apf_before(level->clock_ns, queue->charge_ns);

    /* One tick each keeps newcomers in their order of arrival. */
    if (queue->head_start) {
        queue->charge_ns = ++level->clock_ns;
    }
}


APF_DETOUR void
apf_fair_rank(apf_queue_t *queue)
{
    apf_level_state_t *level = queue->level;

    if (queue->first == NULL
        || queue->seats + apf_ticket_width(queue->first) > level->flow_cap)
    {
        apf_heap_remove(&level->ready, &queue->turn);

        if (level->gathering == queue) {
            level->gathering = NULL;
        }

        return;
    }

    if (!apf_heap_holds(&queue->turn)) {
        apf_fair_enter(queue);
    }

    apf_heap_place(&level->ready, &queue->turn, apf_fair_key(queue));
}


/*
 * A head start moves the clock on, or a stream of newcomers would starve the
 * queues that stay. It counts as a typical request: its real time, added at
 * the end of a slow one, would throw the clock past everyone who waits.
 */
void
apf_fair_served(apf_queue_t *queue, uint32_t seats)
{
    apf_level_state_t *level = queue->level;

    if (queue->head_start) {
        queue->head_start = false;
        level->clock_ns += level->typical_ns * seats / level->active_queues;
    }
}


/*
 * While requests are slow, the clock moves in long strides and may leave a
 * waiting queue far behind. If that queue's requests are quick, it would shut
 * out all newcomers until it had caught up. Its deposit explains a smaller lag.
 */
static APF_DETOUR void
apf_fair_limit_credit(apf_queue_t *queue)
{
    const apf_level_state_t *level = queue->level;

    uint64_t credit_ns = 2 * APF_DEPOSIT * level->typical_ns * queue->seats;

    apf_fair_charge(queue);
    queue->charge_ns = apf_later(queue->charge_ns, level->clock_ns - credit_ns);
}


void
apf_fair_finished(const apf_ticket_t *ticket, bool abandoned, uint64_t now_ns)
{
    apf_level_state_t *level = ticket->level;
    uint64_t ran_ns = now_ns - ticket->started_ns;

    if (ticket->queue->first != NULL) {
        apf_fair_limit_credit(ticket->queue);
    }

    /* The backend may work on, so hanging up early must not come cheap. */
    if (abandoned && ran_ns < level->typical_ns) {
        if (level->ready.top != NULL) {
            ticket->queue->charge_ns +=
                (level->typical_ns - ran_ns) * ticket->seats;
        }

        return;
    }

    /* A geometric mean, which a few very slow requests do not drag along. */
    int32_t sample = apf_log2(ran_ns | APF_SHORTEST_NS);
    int32_t mean = level->typical_log ? level->typical_log : sample;

    level->typical_log = mean + (sample - mean) / APF_TYPICAL_WEIGHT;
    level->typical_ns = apf_exp2(level->typical_log);
}
