/* Reads files, and builds offload bundles the way clang lays them out. */
#ifndef TESTS_BUNDLES_H
#define TESTS_BUNDLES_H

#include <stddef.h>
#include <stdint.h>

/* Free `data` when done. */
struct blob {
    uint8_t *data;
    size_t size;
};

enum compression {
    COMPRESSION_ZLIB,
    COMPRESSION_ZSTD
};

/* What __hipRegisterFatBinary takes. Only a kpack marker has an index. */
struct binary_wrapper {
    uint32_t magic;
    uint32_t version;
    const void *content;
    uint64_t index;
};

#define BUNDLE_WRAPPER(bundle) ((struct binary_wrapper){0x48495046, 1, (bundle)})

struct blob blob_read(const char *path);
void blob_write(const char *path, struct blob blob);
void blob_append(struct blob *blob, const void *data, size_t size);
struct blob blob_bundle(size_t count, const char *const *ids, const struct blob *contents);
struct blob blob_compress(struct blob bundle, uint16_t version, enum compression method);

/* A copy of the first `size` bytes that ends where an inaccessible page begins. */
uint8_t *guarded_copy(const uint8_t *data, size_t size);
void guarded_free(uint8_t *copy, size_t size);

#endif
