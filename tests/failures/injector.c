#include "injector.h"

#include <execinfo.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum {
    FRAME_LIMIT = 32,
    PATH_LIMIT = 1 << 16,
    ERROR_LIMIT = 64,
};

struct path {
    void *frames[FRAME_LIMIT];
    int depth;
};

static struct {
    pthread_mutex_t mutex;
    uint32_t step;
    uint32_t run_length;
    uint32_t service_steps;
    uint64_t failures;
    const char *latest_name;
    struct path latest_path;
    uint32_t failed_paths[PATH_LIMIT]; /* a set of hashes */
} plan = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local struct {
    bool is_spared;
    bool is_trying;
    bool is_first_try;
    uint32_t steps;
    uint32_t left_in_run;
    uint32_t error_count;
    hipError_t errors[ERROR_LIMIT];
} thread;

void injector_plan(uint32_t step, uint32_t run_length)
{
    pthread_mutex_lock(&plan.mutex);
    plan.step = step;
    plan.run_length = run_length;
    plan.service_steps = 0;
    pthread_mutex_unlock(&plan.mutex);
}

uint64_t injector_failures(void)
{
    pthread_mutex_lock(&plan.mutex);
    uint64_t failures = plan.failures;
    pthread_mutex_unlock(&plan.mutex);
    return failures;
}

static bool add_failed_path(void)
{
    struct path path;
    path.depth = backtrace(path.frames, FRAME_LIMIT);
    uint64_t mixed = 0;
    for (int i = 0; i < path.depth; i++)
        mixed = (mixed ^ mixed >> 29 ^ (uintptr_t)path.frames[i]) * UINT64_C(0x9e3779b97f4a7c15);
    uint32_t hash = (uint32_t)(mixed >> 32) | 1;
    uint32_t at = (uint32_t)(mixed >> 16) % PATH_LIMIT;
    while (plan.failed_paths[at] && plan.failed_paths[at] != hash)
        at = (at + 1) % PATH_LIMIT;
    bool is_new = !plan.failed_paths[at];
    plan.failed_paths[at] = hash;
    return is_new;
}

static bool begins_run(void)
{
    if (plan.step == EACH_NEW_STEP)
        return add_failed_path();
    return thread.is_trying ? thread.is_first_try && thread.steps++ == plan.step
                            : plan.service_steps++ == plan.step;
}

bool step_fails(const char *name, hipError_t error)
{
    if (thread.is_spared && !thread.is_trying)
        return false;
    pthread_mutex_lock(&plan.mutex);
    if (plan.run_length == 0) {
        thread.left_in_run = 0;
    } else if (thread.left_in_run == 0 && begins_run()) {
        thread.left_in_run = plan.run_length;
        plan.latest_name = name;
        plan.latest_path.depth = backtrace(plan.latest_path.frames, FRAME_LIMIT);
    }
    bool fails = thread.left_in_run > 0;
    plan.failures += fails;
    pthread_mutex_unlock(&plan.mutex);

    thread.left_in_run -= fails;
    if (fails && thread.error_count < ERROR_LIMIT)
        thread.errors[thread.error_count++] = error;
    return fails;
}

void injector_begin_try(bool is_first)
{
    thread.is_trying = true;
    thread.is_first_try = is_first;
    thread.steps = thread.left_in_run = thread.error_count = 0;
}

bool injector_end_try(hipError_t error)
{
    thread.is_trying = false;
    for (uint32_t i = 0; i < thread.error_count; i++) {
        if (error == thread.errors[i] || error == hipErrorOutOfMemory)
            return true;
    }
    return false;
}

void injector_spare_this_thread(bool is_spared)
{
    thread.is_spared = is_spared;
    thread.is_trying = false;
    thread.left_in_run = 0;
}

void injector_explain(void)
{
    pthread_mutex_lock(&plan.mutex);
    if (plan.latest_name) {
        (void)fprintf(stderr, "The latest step to fail was %s; addr2line reads its path:\n",
                      plan.latest_name);
        backtrace_symbols_fd(plan.latest_path.frames, plan.latest_path.depth, STDERR_FILENO);
    }
    pthread_mutex_unlock(&plan.mutex);
}
