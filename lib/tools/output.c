#include "lib/tools/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

bool output_expand(struct text pattern, struct text_buffer *out)
{
    bool has_process_id = false;
    for (struct text left = pattern; left.length > 0;) {
        if (text_take_prefix(&left, "%p")) {
            text_append(out, "%d", getpid());
            has_process_id = true;
        } else if (text_take_prefix(&left, "%%")) {
            text_append(out, "%%");
        } else {
            text_append(out, "%c", *left.start++);
            left.length--;
        }
    }
    return has_process_id;
}

int output_open_alone(const char *path, int access, mode_t mode)
{
    int descriptor = open(path, access | O_CREAT | O_CLOEXEC, mode);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return descriptor;
    bool is_taken = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!is_taken && ftruncate(descriptor, 0) == 0)
        return descriptor;
    int reason = errno;
    close(descriptor);
    errno = reason;
    return -1;
}

int output_open(struct text pattern, int access, mode_t mode, char path[PATH_MAX])
{
    struct text_buffer name = {memset(path, 0, 1), PATH_MAX, 0};
    output_expand(pattern, &name);
    int descriptor = output_open_alone(path, access, mode);
    if (descriptor >= 0 || errno != EWOULDBLOCK)
        return descriptor;
    text_append(&name, ".%d", getpid());
    return output_open_alone(path, access, mode);
}

int output_open_shared(struct text pattern, char path[PATH_MAX])
{
    output_expand(pattern, &(struct text_buffer){memset(path, 0, 1), PATH_MAX, 0});
    return open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
}
