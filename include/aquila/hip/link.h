/* Linking device code at run time. The system's libhiprtc does the work. */
#ifndef AQUILA_HIP_LINK_H
#define AQUILA_HIP_LINK_H

#include "module.h"

typedef struct ihipLinkState_t *hipLinkState_t;

/* Only the three kinds of LLVM bitcode are supported. */
typedef enum hipJitInputType {
    hipJitInputCubin = 0,
    hipJitInputPtx = 1,
    hipJitInputFatBinary = 2,
    hipJitInputObject = 3,
    hipJitInputLibrary = 4,
    hipJitInputNvvm = 5,
    hipJitInputLLVMBitcode = 100,
    hipJitInputLLVMBundledBitcode = 101,
    hipJitInputLLVMArchivesOfBundledBitcode = 102,
    hipJitInputSpirv = 103,
} hipJitInputType;

hipError_t hipLinkCreate(unsigned int option_count, hipJitOption *options, void **option_values,
                         hipLinkState_t *link);
hipError_t hipLinkAddData(hipLinkState_t link, hipJitInputType type, void *data, size_t size,
                          const char *name, unsigned int option_count, hipJitOption *options,
                          void **option_values);
hipError_t hipLinkAddFile(hipLinkState_t link, hipJitInputType type, const char *path,
                          unsigned int option_count, hipJitOption *options, void **option_values);
/* The code lasts as long as the link. `size` may be null. */
hipError_t hipLinkComplete(hipLinkState_t link, void **code, size_t *size);
hipError_t hipLinkDestroy(hipLinkState_t link);

#endif
