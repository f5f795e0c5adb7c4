/* Lets a test reset a simulated GPU, as the driver does after a hang. Find it with dlsym. */
#ifndef SIMGPU_RESET_H
#define SIMGPU_RESET_H

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Stops the GPU's queues for good, raises its count of VRAM losses, and signals this process's
 * hardware-exception events. It is no report. `gpu` counts all the simulated GPUs, from 0.
 */
typedef void simgpu_reset_gpu_fn(unsigned gpu);
simgpu_reset_gpu_fn simgpu_reset_gpu;

#ifdef __cplusplus
}
#endif

#endif
