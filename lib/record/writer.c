#include "lib/record/writer.h"

#include "base/log.h"
#include "base/write.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zstd.h>

enum {
    JOURNAL_OFFSET = 1024,
    HEAD_BYTES = 64 << 10, /* the header and the journal */
    /* The table takes 24 MiB at most, and remembers about 500 GiB of whole pieces. */
    KNOWN_LIMIT = 1 << 20,
    KNOWN_PROBES = 8,
    COMPRESSION_LEVEL = 1,
};

/* Data that the file has already. */
struct known {
    struct digest digest;
    uint64_t frame;
};

struct writer {
    int descriptor;
    struct recording_header *header; /* mapped, with the journal */
    uint8_t *journal;
    size_t journal_bytes;
    uint64_t end;
    ZSTD_CCtx *compressor;
    struct known known[KNOWN_LIMIT];
    struct frame_header frame;
    uint8_t compressed[ZSTD_COMPRESSBOUND(PIECE_LIMIT)]; /* follows `frame` without a gap */
};

static hipError_t refusal(int reason)
{
    return fail(hipErrorOperatingSystem, "%s", strerror(reason));
}

static hipError_t write_at(int descriptor, const void *bytes, size_t size, uint64_t offset)
{
    if (offset + size > UINT64_MAX >> PROGRESS_SHIFT)
        return refusal(EFBIG);
    return write_fully(descriptor, bytes, size, (off_t)offset) ? hipSuccess : refusal(errno);
}

static void publish(struct writer *writer)
{
    /* Release keeps the journal's bytes before this store. Whoever reads the file pairs with it. */
    __atomic_store_n(&writer->header->progress, progress_of(writer->end, writer->journal_bytes),
                     __ATOMIC_RELEASE);
}

/* The head is written and not merely sized, so that a store to it needs no more of the disk. */
static hipError_t create_head(struct writer *writer)
{
    const struct recording_header header = {.magic = HEADER_MAGIC,
                                            .skipped_bytes = HEAD_BYTES - 8,
                                            .signature = {'A', 'Q', 'U', 'I', 'L', 'R', 'E', 'C'},
                                            .version = FORMAT_VERSION,
                                            .journal_offset = JOURNAL_OFFSET,
                                            .progress = progress_of(HEAD_BYTES, 0)};
    memcpy(writer->compressed, &header, sizeof(header));
    hipError_t error = write_at(writer->descriptor, writer->compressed, HEAD_BYTES, 0);
    if (error)
        return error;
    void *head = mmap(NULL, HEAD_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, writer->descriptor, 0);
    if (head == MAP_FAILED)
        return refusal(errno);
    writer->header = head;
    writer->journal = (uint8_t *)head + JOURNAL_OFFSET;
    writer->end = HEAD_BYTES;
    return hipSuccess;
}

hipError_t writer_create(int descriptor, struct writer **created)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return fail(hipErrorInvalidValue, "a recording must be a regular file");
    if (fchmod(descriptor, S_IRUSR | S_IWUSR) != 0)
        return fail(hipErrorOperatingSystem, "it cannot be made private: %s", strerror(errno));
    struct writer *writer = calloc(1, sizeof(*writer));
    if (!writer)
        return fail_no_host_memory();
    writer->descriptor = descriptor;
    writer->compressor = ZSTD_createCCtx();
    hipError_t error = writer->compressor ? create_head(writer) : fail_no_host_memory();
    if (error) {
        writer_destroy(writer);
        return error;
    }
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
    *created = writer;
    return hipSuccess;
}

void writer_destroy(struct writer *writer)
{
    if (writer->header)
        munmap(writer->header, HEAD_BYTES);
    ZSTD_freeCCtx(writer->compressor);
    free(writer);
}

static hipError_t append_frame(struct writer *writer, enum frame_kind kind, struct bytes plain)
{
    size_t stored = ZSTD_compress2(writer->compressor, writer->compressed,
                                   sizeof(writer->compressed), plain.data, plain.size);
    if (ZSTD_isError(stored))
        return fail(hipErrorOutOfMemory, "zstd: %s", ZSTD_getErrorName(stored));
    writer->frame = (struct frame_header){FRAME_MAGIC, sizeof(writer->frame) - 8, kind,
                                          (uint32_t)stored, (uint32_t)plain.size};
    size_t size = sizeof(writer->frame) + stored;
    hipError_t error =
        write_at(writer->descriptor, (const char *)writer + offsetof(struct writer, frame), size,
                 writer->end);
    if (!error)
        writer->end += size;
    return error;
}

static hipError_t empty_journal(struct writer *writer)
{
    hipError_t error =
        append_frame(writer, FRAME_RECORDS, (struct bytes){writer->journal, writer->journal_bytes});
    if (!error) {
        writer->journal_bytes = 0;
        publish(writer);
    }
    return error;
}

/* When its neighbourhood is full, new data takes the place of the oldest there. */
static hipError_t store_once(struct writer *writer, struct bytes data, uint64_t *frame)
{
    struct digest digest = digest_of(data);
    struct known *oldest = &writer->known[digest.low % KNOWN_LIMIT];
    for (uint64_t i = 0; i < KNOWN_PROBES; i++) {
        struct known *known = &writer->known[(digest.low + i) % KNOWN_LIMIT];
        *frame = known->frame;
        if (known->frame && known->digest.low == digest.low && known->digest.high == digest.high)
            return hipSuccess;
        oldest = known->frame < oldest->frame ? known : oldest;
    }
    *frame = writer->end;
    hipError_t error = append_frame(writer, FRAME_DATA, data);
    if (!error)
        *oldest = (struct known){digest, *frame};
    return error;
}

static void count(struct recording_header *header, const struct draft *draft)
{
    const uint64_t *numbers = draft->numbers;
    header->counts[draft->type]++;
    if (draft->type == RECORD_RETURN)
        header->failed_calls += numbers[0] != hipSuccess && numbers[0] != hipErrorNotReady;
    else if (draft->type == RECORD_GAP)
        header->gaps |= UINT64_C(1) << numbers[0] % GAP_COUNT;
    else if (draft->type == RECORD_UPLOAD || draft->type == RECORD_WRITE)
        header->data_bytes += draft->data.size;
}

hipError_t writer_add(struct writer *writer, const struct draft *draft)
{
    INVARIANT(draft->count <= NUMBER_LIMIT && draft->data.size <= PIECE_LIMIT);
    uint64_t frame = 0;
    hipError_t error = hipSuccess;
    writer->header->seal = 0;
    if (UNLIKELY(writer->journal_bytes > HEAD_BYTES - JOURNAL_OFFSET - RECORD_SIZE_LIMIT))
        error = empty_journal(writer);
    if (UNLIKELY(draft->data.size > INLINE_LIMIT) && !error)
        error = store_once(writer, draft->data, &frame);
    if (UNLIKELY(error))
        return error;

    const uint64_t *numbers = draft->numbers;
    uint8_t *out = writer->journal + writer->journal_bytes;
    *out++ = (uint8_t)draft->type;
    *out++ = (uint8_t)draft->count;
    for (size_t i = 0; i < draft->count; i++)
        out = number_put(out, numbers[i]);
    out = number_put(out, draft->data.size);
    if (frame)
        out = number_put(out, frame);
    else if (draft->data.size > 0)
        out = mempcpy(out, draft->data.data, draft->data.size);
    writer->journal_bytes = (size_t)(out - writer->journal);
    publish(writer);
    count(writer->header, draft);
    return hipSuccess;
}

hipError_t writer_seal(struct writer *writer)
{
    if (writer->header->seal)
        return hipSuccess;
    hipError_t error = writer->journal_bytes > 0 ? empty_journal(writer) : hipSuccess;
    if (error)
        return error;
    memset(writer->journal, 0, HEAD_BYTES - JOURNAL_OFFSET);
    writer->header->seal = header_seal(writer->header);
    return hipSuccess;
}
