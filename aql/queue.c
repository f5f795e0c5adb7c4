#include "aql/queue.h"

#include "aql/fault.h"

/* As many as stock HIP has, so that a program can run as far ahead of the GPU. */
enum {
    QUEUE_PACKETS = 16384
};

uint32_t queue_size(const struct agent *agent)
{
    uint32_t most = agent_number(agent, HSA_AGENT_INFO_QUEUE_MAX_SIZE);
    return most && most < QUEUE_PACKETS ? most : QUEUE_PACKETS;
}

hipError_t queue_init(struct queue *queue, const struct agent *agent, enum priority priority)
{
    hsa_queue_t *hsa = NULL;
    hipError_t error = rocr_check(rocr.queue_create(agent->gpu, queue_size(agent),
                                                    HSA_QUEUE_TYPE_MULTI, fault_on_queue_error,
                                                    (void *)agent, UINT32_MAX, UINT32_MAX, &hsa),
                                  "create a hardware queue");
    if (error)
        return error;

    /* Any marker may be an event that is timed. */
    error = rocr_check(rocr.amd_profiling_set_profiler_enabled(hsa, 1), "switch timestamps on");
    if (!error && priority != PRIORITY_NORMAL)
        error = rocr_check(rocr.amd_queue_set_priority(hsa, priority == PRIORITY_HIGH
                                                                ? HSA_AMD_QUEUE_PRIORITY_HIGH
                                                                : HSA_AMD_QUEUE_PRIORITY_LOW),
                           "set a queue's priority");
    if (error) {
        rocr.queue_destroy(hsa);
        return error;
    }
    *queue = (struct queue){.slots = hsa->base_address,
                            .mask = hsa->size - 1,
                            .doorbell = hsa->doorbell_signal,
                            .hsa = hsa};
    return hipSuccess;
}

void queue_finish(struct queue *queue)
{
    if (queue->hsa)
        rocr.queue_destroy(queue->hsa);
    *queue = (struct queue){0};
}

hipError_t queue_confine(struct queue *queue, const struct agent *agent,
                         const struct unit_mask *mask)
{
    uint64_t bits = align_up(agent_number(agent, HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT), 32);
    hsa_status_t status = rocr.amd_queue_cu_set_mask(
        queue->hsa, (uint32_t)min_u64(bits, 8 * sizeof(*mask)), mask->words);
    /* HSA_CU_MASK may take some away, as it does from every queue. */
    return status == (hsa_status_t)HSA_STATUS_CU_MASK_REDUCED
               ? hipSuccess
               : rocr_check(status, "choose a queue's compute units");
}
