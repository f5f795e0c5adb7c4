#include "object.h"

#include "elf_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static struct object *objects;
static struct object *program;
static char *library_path;

void objects_init(void)
{
    const char *value = getenv("LD_LIBRARY_PATH");
    library_path = value ? strdup(value) : NULL;
}

struct object *object_add(struct link_map *map, Lmid_t namespace, struct object *parent)
{
    struct object *object = malloc(sizeof(*object));
    if (!object)
        return NULL;
    *object =
        (struct object){.next = objects, .map = map, .namespace = namespace, .parent = parent};
    objects = object;
    if (!program && namespace == LM_ID_BASE)
        program = object;
    return object;
}

void object_remove(struct object *object)
{
    for (struct object **link = &objects; *link;) {
        if ((*link)->parent == object)
            (*link)->parent = NULL;
        if (*link == object)
            *link = object->next;
        else
            link = &(*link)->next;
    }
    free(object->stock);
    free(object);
}

struct object *object_of(const struct link_map *map)
{
    struct object *object = objects;
    while (object && object->map != map)
        object = object->next;
    return object;
}

bool object_is_program(const struct object *object)
{
    return object && object == program;
}

const struct object *object_named(const struct object *neighbour, name_test *matches)
{
    const struct object *oldest = NULL;
    for (const struct object *object = objects; object; object = object->next) {
        if (object->namespace == neighbour->namespace && matches(object->map->l_name))
            oldest = object;
    }
    return oldest;
}

bool object_is_loaded(const struct object *neighbour, const char *path)
{
    struct stat wanted;
    struct stat file;
    if (stat(path, &wanted) != 0)
        return false;
    for (const struct object *object = objects; object; object = object->next) {
        if (object->namespace == neighbour->namespace && stat(object->map->l_name, &file) == 0 &&
            file.st_dev == wanted.st_dev && file.st_ino == wanted.st_ino)
            return true;
    }
    return false;
}

const struct object *object_replacement_above(const struct object *object)
{
    while (object && !object->stock)
        object = object->parent;
    return object;
}

const char *object_file(const struct object *object)
{
    static char program_file[PATH_MAX];
    if (object == program && (program_file[0] || realpath("/proc/self/exe", program_file)))
        return program_file;
    return object->stock ? object->stock : object->map->l_name;
}

static size_t origin_token_length(const char *text)
{
    static const char *const tokens[] = {"$ORIGIN", "${ORIGIN}"};
    for (size_t i = 0; i < sizeof(tokens) / sizeof(tokens[0]); i++) {
        if (strncmp(text, tokens[i], strlen(tokens[i])) == 0)
            return strlen(tokens[i]);
    }
    return 0;
}

/* Copies `length` bytes of `text`, with the object's folder in the place of $ORIGIN. */
static bool expand(const struct object *object, const char *text, size_t length,
                   char path[PATH_MAX])
{
    size_t used = 0;
    for (const char *end = text + length; text < end;) {
        size_t token = origin_token_length(text);
        const char *piece = token ? object_file(object) : text;
        size_t size = 1;
        if (token && strchr(piece, '/'))
            size = (size_t)(strrchr(piece, '/') - piece);
        else if (token)
            piece = ".";
        if (size >= PATH_MAX - used)
            return false;
        memcpy(path + used, piece, size);
        used += size;
        text += token ? token : 1;
    }
    path[used] = '\0';
    return true;
}

static bool search_folder(const char *name, char path[PATH_MAX])
{
    size_t used = strlen(path);
    /* An empty entry stands for the current folder. */
    int added = snprintf(path + used, PATH_MAX - used, "%s/%s", used ? "" : ".", name);
    struct elf_file file;
    if ((size_t)added >= PATH_MAX - used || !elf_open(&file, path))
        return false;
    elf_close(&file);
    return true;
}

static bool search_list(const struct object *owner, const char *list, const char *separators,
                        const char *name, char path[PATH_MAX])
{
    if (!list || !list[0])
        return false;
    for (;; list++) {
        size_t length = strcspn(list, separators);
        if (expand(owner, list, length, path) && search_folder(name, path))
            return true;
        list += length;
        if (!*list)
            return false;
    }
}

static bool search_rpath(const struct object *object, const char *name, char path[PATH_MAX])
{
    struct elf_file file;
    bool found = elf_open(&file, object_file(object)) && !elf_string(&file, DT_RUNPATH, 0) &&
                 search_list(object, elf_string(&file, DT_RPATH, 0), ":", name, path);
    elf_close(&file);
    return found;
}

static bool search_rpaths(const struct object *object, const char *name, char path[PATH_MAX])
{
    for (; object && object != program; object = object->parent) {
        if (search_rpath(object, name, path))
            return true;
    }
    return program && search_rpath(program, name, path);
}

bool object_search(const struct object *object, const char *name, char path[PATH_MAX])
{
    if (strchr(name, '/'))
        return expand(object, name, strlen(name), path);
    struct elf_file file;
    elf_open(&file, object_file(object));
    const char *runpath = elf_string(&file, DT_RUNPATH, 0);
    bool found = (!runpath && search_rpaths(object, name, path)) ||
                 search_list(program, library_path, ":;", name, path) ||
                 search_list(object, runpath, ":", name, path);
    elf_close(&file);
    return found;
}
