/* Child processes, forked before the first HIP call, and sockets to them. */
#ifndef TESTS_CHANNEL_H
#define TESTS_CHANNEL_H

#include "tests/test.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns what `function` did. */
static inline int in_a_child(int (*function)(uint32_t), uint32_t argument)
{
    pid_t child = fork();
    require(child >= 0);
    if (child == 0) {
        /* So that a failed requirement ends the child, and does not return to its test. */
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        _exit(function(argument));
    }
    int status = -1;
    require(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

struct channel {
    int socket;
    pid_t child;
};

static inline struct channel channel_open(void (*child)(struct channel))
{
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    pid_t process = fork();
    require(process >= 0);
    struct channel channel = {ends[process == 0], process};
    close(ends[process != 0]);
    if (process == 0) {
        /* A failure on either side must end the other, which may be waiting for it. */
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        child(channel);
        /* Only `exit` finishes a trace, and the test of coverage reads the child's too. */
        if (getenv("AQUILA_TRACE"))
            exit(EXIT_SUCCESS);
        _exit(EXIT_SUCCESS);
    }
    return channel;
}

static inline void channel_await_exit(struct channel channel)
{
    int status = -1;
    require(waitpid(channel.child, &status, 0) == channel.child && status == 0);
}

static inline void channel_send(struct channel channel, const void *data, size_t size)
{
    require(write(channel.socket, data, size) == (ssize_t)size);
}

static inline void channel_receive(struct channel channel, void *data, size_t size)
{
    require(recv(channel.socket, data, size, MSG_WAITALL) == (ssize_t)size);
}

/* Sends `descriptor` or, if that is negative, receives one. */
static inline int channel_pass_descriptor(struct channel channel, int descriptor)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof(control)};
    struct cmsghdr *header = (struct cmsghdr *)control;
    *header = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &descriptor, sizeof(int));
    require((descriptor < 0 ? recvmsg(channel.socket, &message, 0)
                            : sendmsg(channel.socket, &message, 0)) == 1);
    memcpy(&descriptor, CMSG_DATA(header), sizeof(int));
    return descriptor;
}

#endif
