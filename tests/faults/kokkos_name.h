/* A kernel's symbol as Kokkos makes them. Demangled, its functor comes after more than 1,000
 * characters. */
#ifndef TESTS_FAULTS_KOKKOS_NAME_H
#define TESTS_FAULTS_KOKKOS_NAME_H

#define TEN_POLICIES "S5_S5_S5_S5_S5_S5_S5_S5_S5_S5_"
#define KOKKOS_NAME                                                                              \
    "_ZN6Kokkos4Impl32hip_parallel_launch_local_memoryINS0_11ParallelForIJNS_11RangePolicyIJNS_" \
    "3HIPEEEE" TEN_POLICIES TEN_POLICIES TEN_POLICIES "12AdvectTracerEEEEEvi.intern.5eed0f"

#endif
