#include "serve/structured.h"

#include "report/tags.h"

#include <ctype.h>
#include <string.h>

/* A schema may refer to itself, or to one part many times. */
enum { MOST_DEPTH = 5, MOST_VISITS = 2000 };

static const char *const DESCRIPTIONS[] = {"description", "caption", "summary", "alt_text",
                                           "alt",         "title",   "text",    NULL};
static const char *const LISTS[] = {"keywords", "tags", "labels", "objects", NULL};
static const char *const NAMES[] = {"name", "label", "tag", "keyword", NULL};
static const char *const SCORES[] = {"confidence", "topicality", "probability", "score", NULL};

static bool is_among(const char *name, const char *const *names) {
    while (*names && strcasecmp(name, *names) != 0)
        names++;
    return *names != NULL;
}

/* ---- From a prompt ---- */

/* A word as the prompt spells it. One in quotes is the key that it means, so that goes first. */
static char *find_key(const char *prompt, const char *const *names, int count) {
    const char *found = NULL;
    int found_length = 0;
    for (const char *at = prompt; *at; at++) {
        if (at > prompt && isalpha((uint8_t)at[-1]))
            continue;
        for (int i = 0; i < count; i++) {
            int length = (int)strlen(names[i]);
            if (strncasecmp(at, names[i], length) != 0 || isalpha((uint8_t)at[length]))
                continue;
            if (at > prompt && at[-1] == '"' && at[length] == '"')
                return format("%.*s", length, at);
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
    if (!strcasestr(prompt, "confidence"))
        return;
    cJSON *members = cJSON_AddObjectToObject(add_typed(list, "items", "object"), "properties");
    add_typed(members, "name", "string");
    add_typed(members, "confidence", "number");
    if (strcasestr(prompt, "topicality"))
        add_typed(members, "topicality", "number");
}

cJSON *schema_from_prompt(const char *prompt, bool is_certain) {
    if (!is_certain && !strcasestr(prompt, "json"))
        return NULL;
    SCOPED char *description = find_key(prompt, DESCRIPTIONS, 2);
    SCOPED char *list = find_key(prompt, LISTS, 3);
    if (!list && strcasestr(prompt, "label objects")) /* PhotoPrism's words */
        list = format("labels");
    if (!description && !list) {
        if (!is_certain)
            return NULL;
        description = format("description");
        list = format("keywords");
    }
    cJSON *schema = cJSON_CreateObject(),
          *properties = cJSON_AddObjectToObject(schema, "properties");
    if (description)
        add_typed(properties, description, "string");
    if (list)
        add_list(properties, list, prompt);
    return schema;
}

/* ---- Filling ---- */

typedef struct {
    const cJSON *root, *record, *tags;
    int visits;
} filling;

/* Pydantic puts a nested model under "$defs", and an optional member under "anyOf". */
static const cJSON *resolve(const filling *filling, const cJSON *schema) {
    if (json_member(schema, "anyOf"))
        schema = cJSON_GetArrayItem(json_member(schema, "anyOf"), 0);
    const char *reference = json_text(schema, "$ref");
    if (!reference || !strrchr(reference, '/'))
        return schema;
    const char *place = strstr(reference, "/$defs/") ? "$defs" : "definitions";
    return json_member(json_member(filling->root, place), strrchr(reference, '/') + 1);
}

static bool has_type(const cJSON *schema, const char *type) {
    const cJSON *own = json_member(schema, "type");
    const char *first = cJSON_GetStringValue(cJSON_IsArray(own) ? own->child : own);
    return first && strcmp(first, type) == 0;
}

static cJSON *fill(filling *filling, const cJSON *schema, const char *name, const cJSON *tag,
                   int depth);

// NOLINTNEXTLINE(misc-no-recursion)
static cJSON *fill_object(filling *filling, const cJSON *schema, const cJSON *tag, int depth) {
    cJSON *object = cJSON_CreateObject();
    const cJSON *member;
    cJSON_ArrayForEach(member, json_member(schema, "properties")) {
        if (member->string)
            cJSON_AddItemToObject(object, member->string,
                                  fill(filling, member, member->string, tag, depth + 1));
    }
    if (object->child)
        return object;
    cJSON_Delete(object);
    return NULL;
}

// NOLINTNEXTLINE(misc-no-recursion)
static cJSON *fill_list(filling *filling, const cJSON *schema, int depth) {
    cJSON *list = cJSON_CreateArray();
    const cJSON *items = resolve(filling, json_member(schema, "items")), *tag;
    cJSON_ArrayForEach(tag, filling->tags) {
        if (cJSON_GetArraySize(list) >= json_number(schema, "maxItems"))
            break;
        if (json_member(items, "properties"))
            cJSON_AddItemToArray(list, fill_object(filling, items, tag, depth));
        else
            cJSON_AddItemToArray(list, cJSON_CreateString(json_text(tag, "tag")));
    }
    return list;
}

/* NULL for what we do not know. Within a list, `tag` is the one that is being described. */
// NOLINTNEXTLINE(misc-no-recursion)
static cJSON *fill(filling *filling, const cJSON *schema, const char *name, const cJSON *tag,
                   int depth) {
    if (depth > MOST_DEPTH || ++filling->visits > MOST_VISITS)
        return NULL;
    schema = resolve(filling, schema);
    if (json_member(schema, "properties"))
        return fill_object(filling, schema, tag, depth);
    if (has_type(schema, "array") && !tag && is_among(name, LISTS))
        return fill_list(filling, schema, depth);
    const cJSON *source = tag ? tag : filling->record;
    if (has_type(schema, "number") && is_among(name, SCORES))
        return cJSON_CreateNumber(json_number(source, tag ? "probability" : "confidence"));
    if (has_type(schema, "string") && is_among(name, tag ? NAMES : DESCRIPTIONS))
        return cJSON_CreateString(json_text(source, tag ? "tag" : "caption"));
    return NULL;
}

char *schema_fill(const cJSON *schema, const cJSON *record) {
    cJSON *tags = tags_shown(record);
    cJSON *filled = fill(&(filling){schema, record, tags, 0}, schema, "", NULL, 0);
    char *text = filled ? must(cJSON_PrintUnformatted(filled)) : NULL;
    cJSON_Delete(filled);
    cJSON_Delete(tags);
    return text;
}

bool schema_can_be_filled(const cJSON *schema) {
    cJSON *record = cJSON_CreateObject();
    cJSON_AddStringToObject(record, "caption", "");
    SCOPED char *text = schema_fill(schema, record);
    cJSON_Delete(record);
    return text != NULL;
}
