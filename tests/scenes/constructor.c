/* A code object with init and fini kernels, which HIP's own language has no way to ask for. */
__attribute__((visibility("protected"))) volatile int constructed;
__attribute__((visibility("protected"))) volatile int *volatile witness;

__attribute__((constructor)) static void construct(void)
{
    constructed += 41;
}

__attribute__((destructor)) static void destruct(void)
{
    if (witness)
        *witness += 1;
}
