/* The files that simgpu stands in for, as a tree in memory. It is built once and then constant. */
#ifndef SIMGPU_TREE_H
#define SIMGPU_TREE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/util.h"

/* The `gpu` of a node that belongs to none. */
#define NO_GPU 0xffU

struct node {
    char *path;
    const char *name; /* the last part of `path` */
    mode_t type;
    struct node *parent;
    struct node *first_child;
    struct node *next_sibling;
    size_t number;

    const struct node *target;         /* of a link; it is never a link itself */
    char *text;                        /* a file's contents */
    uint64_t (*measure)(unsigned gpu); /* gives the contents of a file that changes */
    unsigned gpu;                      /* of a render node, or of a file that `measure` reads */
    bool is_guarded;                   /* a cgroup that denies `gpu` denies this too */
};

/* These add `name`, which may have several parts, to `parent`, or to the root if that is NULL. */
struct node *tree_add(struct node *parent, const char *name, mode_t type);
PRINTF_LIKE(2) struct node *tree_add_directory(struct node *parent, const char *name_format, ...);
PRINTF_LIKE(3)
void tree_add_file(struct node *parent, const char *name, const char *text_format, ...);
PRINTF_LIKE(3)
void tree_add_link(struct node *parent, const struct node *target, const char *name_format, ...);

/*
 * Resolves `path` as Linux does, from `directory` unless it is absolute. A link at its end is
 * followed only if `follows` is set. Returns 0 or a negative errno.
 */
int tree_find(const struct node *directory, const char *path, bool follows,
              const struct node **found);

/* Returns NULL if there is no such node. */
const struct node *tree_node_numbered(size_t number);

#endif
