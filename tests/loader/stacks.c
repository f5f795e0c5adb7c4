/* Starts threads with small stacks, and prints how many bytes of the smallest are not for its use.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

static void *measure(void *taken)
{
    pthread_attr_t attributes;
    void *bottom = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &bottom, &size);
        pthread_attr_destroy(&attributes);
    }
    *(size_t *)taken = (uintptr_t)bottom + size - (uintptr_t)__builtin_frame_address(0);
    return NULL;
}

int main(void)
{
    size_t taken = 0;
    for (size_t size = (size_t)1 << 20; size >= (size_t)16 << 10; size /= 4) {
        pthread_attr_t attributes;
        pthread_t thread;
        if (pthread_attr_init(&attributes) || pthread_attr_setstacksize(&attributes, size) ||
            pthread_create(&thread, &attributes, measure, &taken) || pthread_join(thread, NULL))
            return 1;
    }
    printf("%zu\n", taken);
    return 0;
}
