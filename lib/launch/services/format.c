#include "base/text.h"
#include "lib/launch/services/printf.h"

/* A width or precision above this is a mistake, and would hold the kernel while it was padded. */
enum {
    FIELD_LIMIT = 1 << 20
};

struct arguments {
    const uint64_t *next;
    const uint64_t *end;
};

struct conversion {
    char flags[8];
    int width;
    int precision; /* negative if there is none */
    uint32_t bits; /* of an integer argument */
    char type;
};

static bool take_word(struct arguments *arguments, uint64_t *word)
{
    if (arguments->next == arguments->end)
        return false;
    *word = *arguments->next++;
    return true;
}

/* Strings travel inline, terminated and padded to whole words. */
static const char *take_string(struct arguments *arguments)
{
    const char *string = (const char *)arguments->next;
    size_t room = (size_t)(arguments->end - arguments->next) * sizeof(uint64_t);
    size_t length = strnlen(string, room);
    if (length == room)
        return NULL;
    arguments->next += length / sizeof(uint64_t) + 1;
    return string;
}

static bool parse_field(const char **at, struct arguments *arguments, int *field)
{
    int64_t value = 0;
    uint64_t word = 0;
    if (**at == '*') {
        ++*at;
        if (!take_word(arguments, &word))
            return false;
        value = (int32_t)word;
    }
    for (; **at >= '0' && **at <= '9' && value <= FIELD_LIMIT; ++*at)
        value = value * 10 + (**at - '0');
    *field = (int)value;
    return value >= -FIELD_LIMIT && value <= FIELD_LIMIT;
}

/* `at` starts after the percent sign, and ends after as much as was understood. */
static bool parse_conversion(const char **at, struct arguments *arguments,
                             struct conversion *conversion)
{
    *conversion = (struct conversion){.precision = -1, .bits = 32};
    for (; **at && strchr("-+ #0", **at); ++*at) {
        if (!strchr(conversion->flags, **at))
            conversion->flags[strlen(conversion->flags)] = **at;
    }
    if (!parse_field(at, arguments, &conversion->width))
        return false;
    if (**at == '.') {
        ++*at;
        if (!parse_field(at, arguments, &conversion->precision))
            return false;
    }
    for (; **at && strchr("hlLqjzt", **at); ++*at)
        conversion->bits = **at == 'h' ? (uint32_t)max_u64(conversion->bits / 2, 8) : 64;
    conversion->type = **at;
    if (conversion->type)
        ++*at;
    return conversion->type != '\0';
}

static bool print_conversion(FILE *out, const struct conversion *conversion,
                             struct arguments *arguments)
{
    char type = conversion->type;
    bool is_integer = strchr("diouxX", type);
    bool is_real = strchr("aAeEfFgG", type);
    char format[24];
    text_append(&TEXT_BUFFER(format), "%%%s*%s%s%c", conversion->flags,
                type == 'c' || type == 'p' ? "" : ".*", is_integer ? "ll" : "", type);
    if (type == '%')
        return fputc('%', out) != EOF;
    if (type == 's') {
        const char *string = take_string(arguments);
        return string &&
               fprintf(out, format, conversion->width, conversion->precision, string) >= 0;
    }

    uint64_t word = 0;
    double real = 0;
    if (!(is_integer || is_real || strchr("cpn", type)) || !take_word(arguments, &word))
        return false;
    memcpy(&real, &word, sizeof(real));
    uint32_t unused_bits = 64 - conversion->bits;
    if (type == 'd' || type == 'i')
        (void)fprintf(out, format, conversion->width, conversion->precision,
                      (long long)(word << unused_bits) >> unused_bits);
    else if (is_integer)
        (void)fprintf(out, format, conversion->width, conversion->precision,
                      (unsigned long long)(word << unused_bits >> unused_bits));
    else if (is_real)
        (void)fprintf(out, format, conversion->width, conversion->precision, real);
    else if (type == 'c')
        (void)fprintf(out, format, conversion->width, (int)(uint8_t)word);
    else if (type == 'p')
        (void)fprintf(out, format, conversion->width, (void *)word);
    /* %n would write through a device pointer, so it only takes its argument. */
    return true;
}

void printf_format(FILE *out, const uint64_t *words, size_t count)
{
    struct arguments arguments = {words, words + count};
    for (const char *at = take_string(&arguments); at && *at;) {
        const char *start = at;
        struct conversion conversion;
        if (*at++ != '%')
            at += strcspn(at, "%");
        else if (parse_conversion(&at, &arguments, &conversion) &&
                 print_conversion(out, &conversion, &arguments))
            continue;
        (void)fwrite(start, 1, (size_t)(at - start), out);
    }
}
