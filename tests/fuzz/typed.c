/* The input as the value of every setting, and as a list of visible devices. */
#include "base/settings.h"

#include "base/hsa/visibility.h"
#include "fuzz.h"

static bool is_possible(const struct setting *setting, uint32_t value)
{
    if (value == setting->fallback)
        return true;
    if (setting->type == SETTING_NUMBER)
        return value >= setting->minimum && value <= setting->maximum;
    if (setting->type != SETTING_CHOICE)
        return setting->type == SETTING_SWITCH && value <= 1;
    uint32_t count = 0;
    while (setting->choices[count])
        count++;
    return value < count;
}

static void choose_devices(const char *list)
{
    static const char *const uuids[] = {"GPU-aa00000000000001", "GPU-aa00000000000002",
                                        "GPU-bb00000000000003", "GPU-XX"};
    uint32_t order[ARRAY_LENGTH(uuids)];
    uint32_t seen = 0;
    uint32_t count = visibility_choose("DEVICES", list, uuids, ARRAY_LENGTH(uuids), order);
    insist(count <= ARRAY_LENGTH(uuids));
    for (uint32_t i = 0; i < count; i++) {
        insist(order[i] < ARRAY_LENGTH(uuids) && !(seen >> order[i] & 1));
        seen |= 1U << order[i];
    }
}

void fuzz_settings(struct bytes input)
{
    char *text = strndup((const char *)input.data, input.size);
    insist(text);
    for (size_t id = 0; id < SETTING_COUNT; id++) {
        const struct setting *setting = &setting_table[id];
        uint32_t value = setting->fallback;
        insist(setting_parse(setting, text, &value) || value == setting->fallback);
        insist(is_possible(setting, value));
    }
    choose_devices(text);
    free(text);
}
