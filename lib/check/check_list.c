#include "lib/check/check_list.h"

static bool find_word(struct text word, uint32_t *checks)
{
    static const struct {
        char word[8];
        uint32_t checks;
    } words[] = {
        {"memory", CHECK_MEMORY},
        {"init", CHECK_INIT},
        {"race", CHECK_RACE},
        {"races", CHECK_RACE},
        {"leaks", CHECK_LEAKS},
        {"leak", CHECK_LEAKS},
        {"all", CHECK_ALL},
        {"1", CHECK_ALL},
        {"on", CHECK_ALL},
        {"yes", CHECK_ALL},
        {"true", CHECK_ALL},
        {"y", CHECK_ALL},
        {"none"},
        {"0"},
        {"off"},
        {"no"},
        {"false"},
        {"n"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++) {
        if (text_equals_ignoring_case(word, words[i].word)) {
            *checks = words[i].checks;
            return true;
        }
    }
    return false;
}

bool checks_parse(const char *list, uint32_t *checks, struct text *mistake)
{
    bool is_first = true;
    *checks = 0;
    for (struct text left = text_of(list); left.length > 0;) {
        struct text word = *mistake = text_take_field(&left, ",;:+ \t\r\n\"'");
        if (word.length == 0)
            continue;
        bool removes = text_take_prefix(&word, "-");
        uint32_t named = 0;
        if (!find_word(word, &named))
            return false;
        if (removes)
            *checks = (is_first ? CHECK_ALL : *checks) & ~named;
        else
            *checks |= named;
        is_first = false;
    }
    return true;
}
