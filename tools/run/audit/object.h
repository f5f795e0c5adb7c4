/* The program and its libraries, and where the dynamic loader looks for what each of them needs. */
#ifndef TOOLS_RUN_AUDIT_OBJECT_H
#define TOOLS_RUN_AUDIT_OBJECT_H

#include "names.h"

#include <limits.h>
#include <link.h>
#include <stdbool.h>

struct object {
    struct object *next;
    struct link_map *map;
    Lmid_t namespace;
    /* The object whose DT_NEEDED brought this one in. NULL after dlopen. */
    const struct object *parent;
    /* For a drop-in, the stock library that it replaces, if there is one. */
    char *stock;
    /* The loader's own map->l_name, while one of ours stands in for it. */
    char *loaders_name;
};

/* Call it before the program runs, since the loader reads LD_LIBRARY_PATH only once. */
void objects_init(void);

/* Returns NULL if memory has run out. */
struct object *object_add(struct link_map *map, Lmid_t namespace, struct object *parent);
void object_remove(struct object *object);

/* NULL for a map that was not added. */
struct object *object_of(const struct link_map *map);
bool object_is_program(const struct object *object);

/* These two look in the namespace of `neighbour`. The oldest match is the one returned. */
const struct object *object_named(const struct object *neighbour, name_test *matches);
bool object_is_loaded(const struct object *neighbour, const char *path);

/* The drop-in that is `object` or has brought it in, if that replaces a stock library. */
const struct object *object_replacement_above(const struct object *object);

/* The file that says what the object needs. For a drop-in, that is the stock library. */
const char *object_file(const struct object *object);

/* Looks for `name` as ld.so(8) would if no library had been replaced: in the RPATHs, in
 * LD_LIBRARY_PATH and in the RUNPATH. The cache and the system's folders are left to the loader.
 * A name with a slash only has its $ORIGIN expanded. */
bool object_search(const struct object *object, const char *name, char path[PATH_MAX]);

#endif
