/* The fuzz targets. One libFuzzer program holds them all, and `--target=NAME` picks one. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "base/bytes.h"

#include <aquila/hip/error.h>
#include <stdio.h>
#include <stdlib.h>

void fuzz_bundle(struct bytes input);
void fuzz_compressed(struct bytes input);
void fuzz_elf(struct bytes input);
void fuzz_kpack(struct bytes input);
void fuzz_msgpack(struct bytes input);
void fuzz_recording(struct bytes input);
void fuzz_settings(struct bytes input);

/* Insists that a failure has left a message, and clears it so that it cannot serve the next. */
void fuzz_take_message(void);

/* Insists that a failure has an expected code and a message. */
bool fuzz_succeeded(hipError_t error);

static inline _Noreturn void fuzz_give_up(const char *file, int line, const char *condition)
{
    (void)fprintf(stderr, "%s:%d: \"%s\" is false\n", file, line, condition);
    abort();
}

#define insist(condition) ((condition) ? (void)0 : fuzz_give_up(__FILE__, __LINE__, #condition))

#endif
