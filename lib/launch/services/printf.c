#include "lib/launch/services/printf.h"

#include "base/log.h"

#include <stdlib.h>
#include <string.h>

/* The descriptor, which is a piece's first word. */
enum {
    BEGINS = 1,
    ENDS = 2,
    COUNT_SHIFT = 5,
    COUNT_MASK = 7,
    ID_SHIFT = 8
};
/* The control word. */
enum {
    TO_STANDARD_ERROR = 1
};

enum {
    MESSAGE_WORD_LIMIT = 1 << 21
};

struct message {
    uint64_t *words;
    size_t count;
    size_t capacity;
    size_t next_free;
    bool is_open;
    bool is_lost;
};

/* A message's ID is its index. There is one for each work-item that is printing at once. */
static struct message *messages;
static size_t message_count;
static size_t first_free;

static bool add_messages(void)
{
    size_t count = max_u64(2 * message_count, 64);
    struct message *grown = realloc(messages, count * sizeof(*grown));
    if (!grown)
        return false;
    for (size_t i = message_count; i < count; i++)
        grown[i] = (struct message){.next_free = i + 1};
    messages = grown;
    message_count = count;
    return true;
}

/* Returns a new message's ID. If the host has no memory, it returns an ID that no message has. */
static uint64_t open_message(void)
{
    while (first_free >= message_count) {
        if (!add_messages())
            return UINT32_MAX;
    }
    size_t id = first_free;
    first_free = messages[id].next_free;
    messages[id].is_open = true;
    return id;
}

static bool append(struct message *message, const uint64_t *words, size_t count)
{
    if (!message->words || message->count + count > message->capacity) {
        size_t capacity = max_u64(2 * message->capacity, 32);
        uint64_t *grown = capacity <= MESSAGE_WORD_LIMIT
                              ? realloc(message->words, capacity * sizeof(*grown))
                              : NULL;
        if (!grown)
            return false;
        message->words = grown;
        message->capacity = capacity;
    }
    memcpy(message->words + message->count, words, count * sizeof(*words));
    message->count += count;
    return true;
}

/* Returns printf's result. A message is one write, so that the host's output does not cut into
 * it. */
static int64_t print(const struct message *message)
{
    char *text = NULL;
    size_t length = 0;
    FILE *buffer = message->is_lost || message->count == 0 ? NULL : open_memstream(&text, &length);
    if (!buffer) {
        log_line(
            LOG_NOTICE,
            "a kernel's printf was dropped: it exceeds %zu bytes, or the host is out of memory",
            MESSAGE_WORD_LIMIT * sizeof(uint64_t));
        return -1;
    }
    printf_format(buffer, message->words + 1, message->count - 1);
    FILE *out = message->words[0] & TO_STANDARD_ERROR ? stderr : stdout;
    bool written =
        fclose(buffer) == 0 && fwrite(text, 1, length, out) == length && fflush(out) == 0;
    free(text);
    return written ? (int64_t)length : -1;
}

void printf_serve(uint64_t words[8])
{
    uint64_t descriptor = words[0];
    uint64_t id = descriptor & BEGINS ? open_message() : descriptor >> ID_SHIFT;
    if (descriptor & BEGINS)
        words[0] = id << ID_SHIFT | (descriptor & UINT8_MAX & ~(uint64_t)BEGINS);

    struct message lost = {.is_lost = true};
    struct message *message = id < message_count && messages[id].is_open ? &messages[id] : &lost;
    message->is_lost =
        message->is_lost || !append(message, words + 1, descriptor >> COUNT_SHIFT & COUNT_MASK);
    if (!(descriptor & ENDS))
        return;
    words[0] = (uint64_t)print(message);
    if (message != &lost) {
        free(message->words);
        *message = (struct message){.next_free = first_free};
        first_free = id;
    }
}
