/* For tests of code that is compiled while they run. */
#ifndef TESTS_API_COMPILED_H
#define TESTS_API_COMPILED_H

#include "support.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static inline void expect_it_to_store(const void *code, const char *name, uint32_t value)
{
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    uint32_t *word = device_alloc(sizeof(*word));
    OK(hipModuleLoadData(&module, code));
    OK(hipModuleGetFunction(&function, module, name));
    OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&word}, NULL));
    assert_int_equal(read_word(word), value);
    OK(hipModuleUnload(module));
    OK(hipFree(word));
}

static inline int file_with(const void *bytes, size_t size, char path[32])
{
    int file = memfd_create("input", 0);
    assert_int_equal(write(file, bytes, size), size);
    (void)snprintf(path, 32, "/proc/self/fd/%d", file);
    return file;
}

#endif
