/* A code object with an init kernel, which HIP's own language has no way to ask for. */
__attribute__((visibility("protected"))) volatile int constructed;

__attribute__((constructor)) static void construct(void)
{
    constructed += 41;
}
