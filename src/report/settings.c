#include "report/settings.h"

#include <stdlib.h>
#include <string.h>

/* -1 if there is no such option. */
static int index_of(const char *name) {
    for (int i = 0; caption_option_at(i); i++)
        if (strcmp(caption_option_at(i)->name, name) == 0)
            return i;
    return -1;
}

bool settings_put(settings *settings, const char *name, const char *text, caption_error *error) {
    int index = index_of(name);
    if (index < 0)
        return FAIL(error, CAPTION_BAD_OPTION, "\"%.60s\" is not a parameter", name);
    if (text && caption_option_check(name, text, error) != CAPTION_OK)
        return false;
    settings->texts[index] = text;
    return true;
}

bool is_switch(const char *name) {
    const caption_option *option = caption_option_at(index_of(name));
    return option && option->type == CAPTION_OPTION_SWITCH;
}

bool is_list(const char *name) {
    const caption_option *option = caption_option_at(index_of(name));
    return option && option->type == CAPTION_OPTION_LIST;
}

const char *settings_text(const settings *settings, const char *name) {
    int index = index_of(name);
    return index < 0 ? NULL : settings->texts[index];
}

int settings_number(const settings *settings, const char *name) {
    const char *text = settings_text(settings, name);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

bool settings_changes(const settings *settings, const char *name) {
    const char *text = settings_text(settings, name);
    if (!text)
        return false;
    const caption_option *option = caption_option_at(index_of(name));
    if (!option->usual)
        return true;
    if (option->type == CAPTION_OPTION_NUMBER)
        return strtol(text, NULL, 10) != strtol(option->usual, NULL, 10);
    return strcmp(text, option->usual) != 0;
}

bool settings_change_any(const settings *settings) {
    for (int i = 0; caption_option_at(i); i++)
        if (settings_changes(settings, caption_option_at(i)->name))
            return true;
    return false;
}

bool settings_need_language_model(const settings *settings) {
    static const char *const NAMES[] = {"ask",    "style", "tiles",     "context",
                                        "schema", "stop",  "max-tokens"};
    for (int i = 0; i < COUNT_OF(NAMES); i++)
        if (settings_changes(settings, NAMES[i]))
            return true;
    return false;
}

bool settings_apply(const settings *settings, caption_options *options, caption_error *error) {
    for (int i = 0; caption_option_at(i); i++) {
        const char *name = caption_option_at(i)->name, *text = settings->texts[i];
        if (text && caption_options_set(options, name, text, error) != CAPTION_OK)
            return false;
    }
    return true;
}

bool read_probability(const char *text, double *value) {
    char *end;
    *value = strtod(text, &end);
    return end > text && !*end && *value >= 0 && *value <= 1;
}
