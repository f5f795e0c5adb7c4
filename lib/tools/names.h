/* What kernels and streams are called in messages and traces. */
#ifndef LIB_TOOLS_NAMES_H
#define LIB_TOOLS_NAMES_H

#include "aql/gpu.h"
#include "base/text.h"

/* Takes the loader's lock, which must not be waited for when a fault is explained. */
void names_prepare(void);

/* As the code object has it, for the caller to free. NULL if no loaded kernel has that address. */
char *name_symbol(uint64_t kernel_object);

/* Demangled, if the process has the C++ library. False if no loaded kernel has that address. */
bool name_kernel(const struct gpu *gpu, uint64_t kernel_object, struct text_buffer *out);

/* Every timeline that runs kernels is a stream's. */
void name_stream(const struct timeline *timeline, struct text_buffer *out);

/* With commas between the thousands. */
void name_number(uint64_t number, struct text_buffer *out);

#endif
