/* What a case is given, on the GPU and on the host. */
#ifndef SIMGPU_TESTS_ISA_INPUTS_H
#define SIMGPU_TESTS_ISA_INPUTS_H

#include <stdint.h>

enum {
    CELL_BYTES = 32
};

struct wave_inputs {
    uint64_t active; /* the lanes that run the case */
    uint64_t uniform[2];
    uint64_t lanes[3][64];
    uint8_t cells[64][CELL_BYTES]; /* global memory for each lane to use */
};

#endif
