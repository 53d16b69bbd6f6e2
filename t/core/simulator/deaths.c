/*
 * Deaths inside the lock. A child makes the call on the shared block, one
 * machine instruction at a time, so what is cut short is the compiled code with
 * its stores in the compiler's order.
 */

#include "simulator/simulator.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>


static void
sim_call_unchecked(sim_t *sim, const sim_call_t *call)
{
    apf_scheduler_t *scheduler = sim->scheduler;
    apf_ticket_t *ticket = call->request ? call->request->ticket : NULL;
    uint64_t now_ns = sim->now_ns;
    apf_arrival_t arrival = sim_arrival(sim, call->ask);
    uint16_t owner;

    (void) raise(SIGSTOP);

    switch (call->kind) {

    case SIM_ADMIT:
        apf_scheduler_admit(scheduler, &arrival, now_ns, &sim->decision);
        break;

    case SIM_SETTLE:
        apf_scheduler_settle(scheduler, ticket, call->reason, now_ns,
            &sim->decision);
        break;

    case SIM_RELEASE:
        apf_scheduler_release(scheduler, ticket, call->abandoned, now_ns);
        break;

    case SIM_STREAM:
        apf_scheduler_stream(scheduler, ticket, call->topic, now_ns);
        break;

    case SIM_SET_CAPACITY:
        apf_scheduler_set_capacity(scheduler, call->capacity, now_ns);
        break;

    case SIM_CONFIGURE:
        apf_scheduler_configure(scheduler, call->policy, call->capacity,
            call->backlog, now_ns);
        break;

    case SIM_REMOVE_OWNER:
        apf_scheduler_remove_owner(scheduler, call->ask.owner, now_ns);
        break;
    }

    while (apf_scheduler_next_to_wake(scheduler, &owner)) {
        /* It dies before it wakes anyone. */
    }

    (void) raise(SIGSTOP);
}


static pid_t
sim_spawn(sim_t *sim, const sim_call_t *call)
{
    int status;
    pid_t child = fork();

    if (child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0) {
            sim_call_unchecked(sim, call);
        }

        _exit(1);
    }

    assert_true(child > 0);
    assert_int_equal(waitpid(child, &status, 0), child);

    if (!WIFSTOPPED(status)) {
        fail_msg("ptrace is not allowed here");
    }

    assert_int_equal(ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_EXITKILL),
        0);

    return child;
}


/* Returns false once the call is complete. */
static bool
sim_single_step(sim_t *sim, pid_t child)
{
    int status;

    assert_int_equal(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    sim_expect(sim, WIFSTOPPED(status));
    sim_expect(sim, WSTOPSIG(status) == SIGTRAP || WSTOPSIG(status) == SIGSTOP);

    return WSTOPSIG(status) == SIGTRAP;
}


static void
sim_recover(sim_t *sim, uint16_t dead)
{
    apf_scheduler_rebuild(sim->scheduler, sim->now_ns);
    sim_remove_owner(sim, dead);
}


uint32_t
sim_die_in(sim_t *sim, const sim_call_t *call)
{
    static sim_t trial;

    uint64_t last = 1 + sim_random(sim, UINT64_C(16) << sim_random(sim, 7));
    uint32_t stores = 0;
    pid_t child = sim_spawn(sim, call);
    void *block = malloc(sim->bytes);

    memcpy(block, sim->scheduler, sim->bytes);

    while (stores < last && sim_single_step(sim, child)) {
        if (memcmp(block, sim->scheduler, sim->bytes) != 0) {
            stores++;
            memcpy(block, sim->scheduler, sim->bytes);

            trial = *sim;
            sim_recover(&trial, call->ask.owner);
            memcpy(sim->scheduler, block, sim->bytes);
        }
    }

    free(block);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);

    sim_recover(sim, call->ask.owner);

    return stores;
}
