#include "driver/tree.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static struct node root = {.path = "/", .name = "", .type = S_IFDIR, .parent = &root};
static struct node **nodes; /* by number, without the root */
static size_t node_count;

static struct node *find_child(const struct node *parent, const char *name, size_t length)
{
    struct node *child = parent->first_child;
    while (child && (strncmp(child->name, name, length) != 0 || child->name[length] != '\0'))
        child = child->next_sibling;
    return child;
}

static struct node *add_child(struct node *parent, const char *name, size_t length, mode_t type)
{
    struct node *child = must_calloc(1, sizeof(*child));
    *child = (struct node){
        .path = must_format("%s/%.*s", parent == &root ? "" : parent->path, (int)length, name),
        .type = type,
        .parent = parent,
        .number = node_count,
        .gpu = parent == &root ? NO_GPU : parent->gpu,
        .is_guarded = parent->is_guarded,
    };
    child->name = strrchr(child->path, '/') + 1;
    struct node **last = &parent->first_child;
    while (*last)
        last = &(*last)->next_sibling;
    *last = child;
    nodes = must_realloc(nodes, node_count + 1, sizeof(struct node *));
    nodes[node_count++] = child;
    return child;
}

struct node *tree_add(struct node *parent, const char *name, mode_t type)
{
    struct node *node = parent ? parent : &root;
    while (*(name += strspn(name, "/"))) {
        size_t length = strcspn(name, "/");
        struct node *child = find_child(node, name, length);
        node = child ? child : add_child(node, name, length, name[length] ? S_IFDIR : type);
        name += length;
    }
    return node;
}

static struct node *add_formatted(struct node *parent, mode_t type, const char *name_format,
                                  va_list arguments)
{
    char *name = must_vformat(name_format, arguments);
    struct node *node = tree_add(parent, name, type);
    free(name);
    return node;
}

struct node *tree_add_directory(struct node *parent, const char *name_format, ...)
{
    va_list arguments;
    va_start(arguments, name_format);
    struct node *node = add_formatted(parent, S_IFDIR, name_format, arguments);
    va_end(arguments);
    return node;
}

void tree_add_file(struct node *parent, const char *name, const char *text_format, ...)
{
    va_list arguments;
    va_start(arguments, text_format);
    tree_add(parent, name, S_IFREG)->text = must_vformat(text_format, arguments);
    va_end(arguments);
}

void tree_add_link(struct node *parent, const struct node *target, const char *name_format, ...)
{
    va_list arguments;
    va_start(arguments, name_format);
    add_formatted(parent, S_IFLNK, name_format, arguments)->target = target;
    va_end(arguments);
}

int tree_find(const struct node *directory, const char *path, bool follows,
              const struct node **found)
{
    const struct node *node = *path == '/' ? &root : directory;
    while (*path) {
        if (node->type != S_IFDIR)
            return -ENOTDIR;
        path += strspn(path, "/");
        size_t length = strcspn(path, "/");
        /* These prefixes of ".." are nothing, "." and ".." itself. */
        if (strncmp(path, "..", length) != 0)
            node = find_child(node, path, length);
        else if (length == 2)
            node = node->parent;
        if (!node)
            return -ENOENT;
        path += length;
        if (node->type == S_IFLNK && (follows || *path))
            node = node->target;
    }
    *found = node;
    return 0;
}

const struct node *tree_node_numbered(size_t number)
{
    return number < node_count ? nodes[number] : NULL;
}
