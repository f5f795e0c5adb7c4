/* Finds out why ROCr offers no GPU, which its own status does not tell. */
#ifndef BASE_HSA_DIAGNOSIS_H
#define BASE_HSA_DIAGNOSIS_H

#include "base/hsa/rocr.h"

/* Prints the cause and the remedy, and returns hipErrorNoDevice. `status` is ROCr's at start-up. */
hipError_t diagnose_missing_gpu(hsa_status_t status);

#endif
