#include "crowd.h"

#include <pthread.h>

/* More than there are hardware queues for one priority. */
enum {
    ACTORS = 8
};

struct part {
    pthread_t thread;
    struct commons *commons;
    uint64_t seed;
    uint64_t calls;
};

static void *play(void *data)
{
    struct part *part = data;
    part->calls = act(part->commons, part->seed, part->calls);
    return NULL;
}

uint64_t crowd_act(struct commons *commons, uint64_t seed, uint64_t calls)
{
    struct part parts[ACTORS];
    for (size_t i = 0; i < ACTORS; i++) {
        parts[i] =
            (struct part){.commons = commons, .seed = random_next(&seed), .calls = calls / ACTORS};
        require(pthread_create(&parts[i].thread, NULL, play, &parts[i]) == 0);
    }
    uint64_t made = 0;
    for (size_t i = 0; i < ACTORS; i++) {
        require(pthread_join(parts[i].thread, NULL) == 0);
        made += parts[i].calls;
    }
    commons_check(commons);
    return made;
}
