#include "lib/check/suppressions.h"

#include "base/fifo.h"
#include "base/log.h"
#include "base/settings.h"
#include "lib/check/check_list.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

struct suppression {
    uint32_t checks;
    char *pattern; /* for fnmatch */
};

static struct fifo suppressions = {.item_size = sizeof(struct suppression)};

/* Names have brackets of their own, so only the asterisk is special. */
static char *to_pattern(struct text text)
{
    char *pattern = calloc(2 * text.length + 1, 1);
    for (size_t i = 0, length = 0; pattern && i < text.length; i++) {
        if (strchr("[]?\\", text.start[i]))
            pattern[length++] = '\\';
        pattern[length++] = text.start[i];
    }
    return pattern;
}

/* A "#" begins a comment, unless it numbers a type without a name, as in "{lambda(int)#2}". */
static void cut_comment(char *line)
{
    for (char *at = line; (at = strchr(at, '#'));) {
        char *mark = at++;
        while ((*at >= '0' && *at <= '9') || *at == '*')
            at++;
        if (*at != '}') {
            *mark = '\0';
            return;
        }
    }
}

/* A single colon ends a list of checks. A name has colons only in pairs, or in "[abi:tag]". */
static hipError_t add_line(char *line, const char *path, size_t number)
{
    struct suppression added = {CHECK_ALL};
    struct text mistake;
    cut_comment(line);
    char *name = strpbrk(line, ":[");
    bool has_checks = name && name[0] == ':' && name[1] != ':';
    if (has_checks)
        *name++ = '\0';
    if (has_checks && !checks_parse(line, &added.checks, &mistake))
        return fail_loudly(hipErrorInvalidValue, "%s:%zu: \"%.*s\" is none of " CHECK_NAMES, path,
                           number, TEXT_ARGUMENT(mistake));
    struct text text = text_trim(text_of(has_checks ? name : line));
    if (text.length == 0)
        return has_checks ? fail_loudly(hipErrorInvalidValue,
                                        "%s:%zu: a name or * must follow the colon", path, number)
                          : hipSuccess;
    added.pattern = fifo_reserve(&suppressions, 1) ? to_pattern(text) : NULL;
    if (!added.pattern)
        return fail_no_host_memory();
    *(struct suppression *)fifo_push(&suppressions) = added;
    return hipSuccess;
}

static hipError_t read_lines(FILE *file, const char *path)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *line = NULL;
    size_t room = 0;
    hipError_t error = hipSuccess;
    for (size_t number = 1; !error && getline(&line, &room, file) >= 0; number++) {
        bool is_marked = strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0;
        error = add_line(line + (is_marked ? strlen(byte_order_mark) : 0), path, number);
    }
    free(line);
    return error;
}

hipError_t suppressions_read(void)
{
    struct text name = setting_trimmed(SETTING_CHECK_SUPPRESS);
    if (name.length == 0)
        return hipSuccess;
    char path[PATH_MAX];
    text_append(&TEXT_BUFFER(path), "%.*s", (int)name.length, name.start);
    FILE *file = fopen(path, "re");
    hipError_t error = file ? read_lines(file, path) : hipSuccess;
    if (!file || ferror(file))
        error = fail_loudly(hipErrorInvalidValue, "cannot read the suppressions in %s: %s", path,
                            strerror(errno));
    if (file)
        (void)fclose(file);
    return error;
}

/* Goes back from `end` over one bracketed group, if one ends there. */
static const char *before_group(const char *start, const char *end, const char brackets[2])
{
    if (end == start || end[-1] != brackets[1])
        return end;
    for (size_t depth = 0; end > start;) {
        end--;
        depth += *end == brackets[1];
        if (*end == brackets[0] && --depth == 0)
            break;
    }
    return end;
}

/* Of "void ns::scale<float>(float*)" this is "ns::scale". */
static char *bare_name(const char *name)
{
    const char *end = before_group(name, before_group(name, strchr(name, '\0'), "()"), "<>");
    const char *start = end;
    while (start > name && start[-1] != ' ') {
        const char *earlier = before_group(name, before_group(name, start, "()"), "<>");
        start = earlier < start ? earlier : start - 1;
    }
    return strndup(start, (size_t)(end - start));
}

bool suppressions_match(const char *check, const char *name)
{
    uint32_t checks = CHECK_ALL;
    if (!name || suppressions.count == 0)
        return false;
    if (check)
        (void)checks_parse(check, &checks, &(struct text){0});
    char *bare = bare_name(name);
    bool matches = false;
    for (size_t i = 0; i < suppressions.count && !matches; i++) {
        const struct suppression *line = fifo_at(&suppressions, i);
        matches =
            (line->checks & checks) == checks && (fnmatch(line->pattern, name, 0) == 0 ||
                                                  (bare && fnmatch(line->pattern, bare, 0) == 0));
    }
    free(bare);
    return matches;
}
