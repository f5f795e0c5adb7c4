/* Copies between a device variable and other memory. */
#ifndef LIB_MODULE_SYMBOL_COPY_H
#define LIB_MODULE_SYMBOL_COPY_H

#include "lib/copy/copy.h"

struct symbol_copy {
    const void *symbol;
    size_t offset;
    size_t size;
    /* If `writes_symbol`, the symbol takes the place of `to`. Otherwise it takes that of `from`. */
    void *to;
    const void *from;
    bool writes_symbol;
    hipMemcpyKind kind;
};

hipError_t symbol_copy_locate(const struct symbol_copy *copy, struct device *device,
                              struct copy_request *request);

/* Copies in a private stream, so behind none of the program's work, and waits for the copy. */
hipError_t symbol_copy_run_alone(struct device *device, const struct copy_request *request);

#endif
