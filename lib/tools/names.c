#include "lib/tools/names.h"

#include "base/handles.h"
#include "graph/stream/stream.h"
#include "lib/code/kernel.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>

typedef char *demangler(const char *name, char *buffer, size_t *size, int *status);

static demangler *_Atomic demangle;

void names_prepare(void)
{
    demangle = (demangler *)dlsym(RTLD_DEFAULT, "__cxa_demangle");
}

struct search {
    uint64_t kernel_object;
    char *name;
};

static bool take_name_if_it_is(void *object, void *context)
{
    const struct kernel *kernel = object;
    struct search *search = context;
    if (kernel->object == search->kernel_object)
        search->name = strdup(kernel->name);
    return kernel->object == search->kernel_object;
}

static const char *name_of_own_kernel(const struct blit *blit, uint64_t kernel_object)
{
    /* Acquire pairs with the release in blit_prepare. */
    if (!atomic_load_explicit(&blit->loaded, memory_order_acquire))
        return NULL;
    if (kernel_object == blit->copy_kernel)
        return "a copy";
    if (kernel_object == blit->fill_kernel)
        return "a fill";
    return kernel_object == blit->store_word_kernel || kernel_object == blit->copy_word_kernel
               ? "a value's write or wait"
               : NULL;
}

char *name_symbol(uint64_t kernel_object)
{
    struct search search = {.kernel_object = kernel_object};
    handles_search(HANDLE_FUNCTION, take_name_if_it_is, &search);
    return search.name;
}

bool name_kernel(const struct gpu *gpu, uint64_t kernel_object, struct text_buffer *out)
{
    const char *own = name_of_own_kernel(&gpu->blit, kernel_object);
    if (own) {
        text_append(out, "%s", own);
        return true;
    }
    char *symbol = name_symbol(kernel_object);
    if (!symbol)
        return false;

    /* Without the prefix, a plain name such as "f" would pass for that of a type. */
    demangler *convert = strncmp(symbol, "_Z", 2) == 0 ? demangle : NULL;
    char *plain = convert ? convert(symbol, NULL, NULL, &(int){0}) : NULL;
    text_append(out, "%s", plain ? plain : symbol);
    free(plain);
    free(symbol);
    return true;
}

void name_stream(const struct timeline *timeline, struct text_buffer *out)
{
    if (timeline->trunk) {
        text_append(out, "a graph's branch in ");
        timeline = timeline->trunk;
    }
    const struct stream *stream = CONTAINER_OF(timeline, struct stream, timeline);
    if (stream_is_null(stream))
        text_append(out, "the null stream");
    else
        text_append(out, "stream %p", (void *)stream->handle);
}

void name_number(uint64_t number, struct text_buffer *out)
{
    uint64_t unit = 1;
    while (number / unit >= 1000)
        unit *= 1000;
    text_append(out, "%" PRIu64, number / unit);
    for (unit /= 1000; unit > 0; unit /= 1000)
        text_append(out, ",%03" PRIu64, number / unit % 1000);
}
