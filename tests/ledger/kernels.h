/* The kernels of this folder. All take a pointer and a number. */
#ifndef TESTS_LEDGER_KERNELS_H
#define TESTS_LEDGER_KERNELS_H

#ifdef __HIP__
#define KERNEL(name) extern "C" __global__ void name(int *words, int value)
#else
/* A kernel's name is that of the handle by which the host launches it. */
#define KERNEL(name) extern const char name[] /* NOLINT(bugprone-macro-parentheses) */
#endif

/* Each work-item adds `value` to its word. */
KERNEL(add);
/* Stores `value` for the host to see. */
KERNEL(put);
/* Runs until the word has reached `value`, and so stands for a long kernel or a collective. */
KERNEL(spin);
KERNEL(use_scratch);
/* Stores the address of its kernargs. */
KERNEL(find_kernargs);

/* Reads word 0, says that it is ready, waits with no fence, and then reads word `value`. */
KERNEL(receive);
enum {
    RECEIVE_READY = 64,
    RECEIVE_GO = 128,
    RECEIVE_RESULT = 192,
};

#endif
