#include "serve/prompt_form.h"

#include "base/strings.h"

#include <ctype.h>
#include <string.h>

static const char *const DESCRIPTIONS[] = {"description", "caption", NULL};
static const char *const LISTS[] = {"keywords", "tags", "labels", NULL};

static bool is_spelt_as_key(const char *prompt, const char *word, size_t length) {
    if (word == prompt || !strchr("\"'", word[-1]) || word[length] != word[-1])
        return false;
    const char *after = word + length + 1;
    return after[strspn(after, " ")] == ':';
}

/* One of the names as the prompt spells it, or NULL. One that is spelt as a key goes first. */
static char *find_key(const char *prompt, const char *const *names, bool *is_spelt) {
    const char *found = NULL;
    int found_length = 0;
    for (const char *at = prompt; *at; at++) {
        if (at > prompt && isalpha((uint8_t)at[-1]))
            continue;
        for (const char *const *name = names; *name; name++) {
            int length = (int)strlen(*name);
            if (strncasecmp(at, *name, length) != 0 || isalpha((uint8_t)at[length]))
                continue;
            if (is_spelt_as_key(prompt, at, length)) {
                *is_spelt = true;
                return format("%.*s", length, at);
            }
            if (!found) {
                found = at;
                found_length = length;
            }
        }
    }
    return found ? format("%.*s", found_length, found) : NULL;
}

static cJSON *add_typed(cJSON *object, const char *key, const char *type) {
    cJSON *schema = cJSON_AddObjectToObject(object, key);
    cJSON_AddStringToObject(schema, "type", type);
    return schema;
}

static void add_list(cJSON *properties, const char *key, const char *prompt) {
    cJSON *list = add_typed(properties, key, "array");
    if (!holds_in_any_case(prompt, "confidence")) {
        add_typed(list, "items", "string");
        return;
    }
    cJSON *members = cJSON_AddObjectToObject(add_typed(list, "items", "object"), "properties");
    add_typed(members, "name", "string");
    add_typed(members, "confidence", "number");
    if (holds_in_any_case(prompt, "topicality"))
        add_typed(members, "topicality", "number");
}

static cJSON *new_form(const char *description, const char *list, const char *prompt) {
    cJSON *form = cJSON_CreateObject(), *properties = cJSON_AddObjectToObject(form, "properties");
    if (description)
        add_typed(properties, description, "string");
    if (list)
        add_list(properties, list, prompt);
    return form;
}

cJSON *form_from_prompt(const char *prompt, bool wants_json) {
    if (!wants_json && !holds_in_any_case(prompt, "json"))
        return NULL;
    bool is_spelt = false;
    SCOPED char *description = find_key(prompt, DESCRIPTIONS, &is_spelt);
    SCOPED char *list = find_key(prompt, LISTS, &is_spelt);
    if (!list && holds_in_any_case(prompt, "label objects")) /* PhotoPrism's words */
        list = format("labels");
    if ((!description && !list) || (!wants_json && !is_spelt))
        return NULL;
    return new_form(description, list, prompt);
}

cJSON *usual_form(void) {
    return new_form("description", "keywords", "");
}
