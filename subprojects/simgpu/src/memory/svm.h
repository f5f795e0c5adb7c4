/*
 * Shared virtual memory: the program's own pages at their own addresses. A GPU reaches those that
 * it has been given access to, or with XNACK all of them. Nothing migrates.
 */
#ifndef SIMGPU_SVM_H
#define SIMGPU_SVM_H

#include <stdbool.h>
#include <stdint.h>

#include "base/model.h"
#include "memory/vm.h"

/* In KFD's terms. */
struct svm_attributes {
    uint32_t preferred_location;
    uint32_t prefetch_location;
    uint32_t flags;
    uint32_t granularity;
    uint32_t access[MAX_GPUS];
};

void svm_set_xnack(bool enabled);
bool svm_xnack(void);

/* Returns the attributes at `address`, and where they may next differ. */
struct svm_attributes svm_get(uint64_t address, uint64_t *end);
void svm_set(uint64_t start, uint64_t end, const struct svm_attributes *attributes);

/* Returns a range to its defaults, as when the program unmaps it. */
void svm_clear(uint64_t start, uint64_t end);

bool svm_translate(unsigned gpu, uint64_t address, unsigned permissions, struct region *region);

void svm_forget(void);

#endif
