#include "lib/services/services.h"

#include "base/log.h"

hipError_t services_provide(struct device *device, const struct kernel *kernel,
                            struct hidden_arguments *hidden)
{
    (void)device;
    (void)hidden;
    return fail_loudly(hipErrorNotSupported,
                       "cannot launch %.200s: it may call printf, assert or malloc, which are not "
                       "supported in kernels",
                       kernel->name);
}
