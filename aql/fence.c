#include "aql/fence.h"

struct fence_epoch fence_epochs[AGENT_LIMIT];

/* Relaxed is enough: whatever tells another thread that it may use the data also carries this. */
void fence_begin_epoch(uint64_t gpus)
{
    for (uint32_t i = 0; i < agent_count; i++) {
        if (gpus & agent_bit(&agents[i]))
            atomic_fetch_add_explicit(&fence_epochs[i].count, 1, memory_order_relaxed);
    }
}
