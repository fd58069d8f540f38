#include "serve/form.h"

#include "report/tags.h"

#include <string.h>

// NOLINTBEGIN(misc-no-recursion): a schema is a tree, and MOST_DEPTH bounds the depth

/* A schema may refer to itself, or to one part many times. */
enum { MOST_DEPTH = 10, MOST_VISITS = 2000 };

static const char *const DESCRIPTIONS[] = {"description", "caption", "summary", "alt_text",
                                           "alt",         "title",   "text",    NULL};
static const char *const LISTS[] = {"keywords", "tags", "labels", "objects", NULL};
static const char *const NAMES[] = {"name", "label", "tag", "keyword", NULL};
static const char *const SCORES[] = {"confidence", "topicality", "probability", "score", NULL};
/* Keywords that we check, and ones that we do not. Any other only annotates. */
static const char *const CHECKED[] = {"$ref",      "anyOf",    "properties", "required",
                                      "items",     "minItems", "maxItems",   "minLength",
                                      "maxLength", "minimum",  "maximum",    NULL};
// clang-format off
static const char *const UNCHECKED[] = {
    "enum", "const", "pattern", "format", "oneOf", "allOf", "not", "if", "contains", "prefixItems",
    "multipleOf", "exclusiveMinimum", "exclusiveMaximum", "patternProperties", "propertyNames",
    "minProperties", "maxProperties", "dependencies", "dependentRequired", "dependentSchemas", NULL};
// clang-format on

typedef struct {
    const cJSON *root, *record, *tags;
    int visits;
    const char *missing; /* a required member that could not be filled */
    bool has_list, may_fall_short;
} filling;

/* Where a value goes. Within a list, `tag` is the one that is being described. */
typedef struct {
    const char *name;
    const cJSON *tag;
    int depth;
} place;

static bool is_among(const char *name, const char *const *names) {
    while (*names && strcasecmp(name, *names) != 0)
        names++;
    return *names != NULL;
}

static int count_keywords(const cJSON *schema, const char *const *keywords) {
    int count = 0;
    for (; *keywords; keywords++)
        count += json_member(schema, *keywords) != NULL;
    return count;
}

static bool is_or_lists(const cJSON *value, const char *text) {
    for (const cJSON *own = cJSON_IsArray(value) ? value->child : NULL; own; own = own->next)
        if (is_or_lists(own, text))
            return true;
    return cJSON_IsString(value) && strcasecmp(value->valuestring, text) == 0;
}

static bool allows(const cJSON *schema, const char *type) {
    return !json_member(schema, "type") || is_or_lists(json_member(schema, "type"), type);
}

/* A bound that is absent reads as NaN, which fails every comparison. */
static bool is_within(const cJSON *schema, const char *least, const char *most, double value) {
    return !(value < json_number(schema, least)) && !(value > json_number(schema, most));
}

static int count_characters(const char *text) {
    int count = 0;
    for (; *text; text++)
        count += (*text & 0xC0) != 0x80;
    return count;
}

/* A text that is too long loses its last words. */
static cJSON *fill_string(const cJSON *schema, const char *whole) {
    SCOPED char *text = format("%s", whole);
    while (count_characters(text) > json_number(schema, "maxLength") && strchr(text, ' '))
        *strrchr(text, ' ') = '\0';
    if (!is_within(schema, "minLength", "maxLength", count_characters(text)))
        return NULL;
    return cJSON_CreateString(text);
}

static cJSON *fill(filling *self, const cJSON *schema, place at);

static bool allows_null(const cJSON *schema) {
    const cJSON *alternative;
    cJSON_ArrayForEach(alternative, json_member(schema, "anyOf")) {
        if (allows_null(alternative))
            return true;
    }
    return is_or_lists(json_member(schema, "type"), "null") && !count_keywords(schema, UNCHECKED);
}

static bool add_required(filling *self, const cJSON *schema, cJSON *object) {
    const cJSON *required;
    cJSON_ArrayForEach(required, json_member(schema, "required")) {
        const char *name = cJSON_GetStringValue(required);
        if (!name || json_member(object, name))
            continue;
        if (++self->visits > MOST_VISITS ||
            !allows_null(json_member(json_member(schema, "properties"), name))) {
            self->missing = name;
            return false;
        }
        cJSON_AddNullToObject(object, name);
    }
    return true;
}

static cJSON *fill_object(filling *self, const cJSON *schema, place at) {
    cJSON *object = cJSON_CreateObject();
    const cJSON *properties = json_member(schema, "properties"), *member;
    cJSON_ArrayForEach(member, properties) {
        at.name = member->string;
        cJSON *value = at.name ? fill(self, member, at) : NULL;
        self->may_fall_short |= !value;
        cJSON_AddItemToObject(object, at.name, value);
    }
    bool says_something = object->child || cJSON_GetArraySize(properties) == 0;
    if (add_required(self, schema, object) && says_something)
        return object;
    cJSON_Delete(object);
    return NULL;
}

static cJSON *fill_list(filling *self, const cJSON *schema, place at) {
    self->has_list = true;
    self->may_fall_short |= json_number(schema, "minItems") > 0;
    cJSON *list = cJSON_CreateArray();
    bool is_whole = !cJSON_IsArray(json_member(schema, "items"));
    at.name = NAMES[0];
    cJSON_ArrayForEach(at.tag, self->tags) {
        if (cJSON_GetArraySize(list) >= json_number(schema, "maxItems"))
            break;
        is_whole &= cJSON_AddItemToArray(list, fill(self, json_member(schema, "items"), at)) != 0;
    }
    if (is_whole && is_within(schema, "minItems", "maxItems", cJSON_GetArraySize(list)))
        return list;
    cJSON_Delete(list);
    return NULL;
}

/* Pydantic puts a nested model under "$defs", and an optional member under "anyOf". */
static cJSON *fill_indirectly(filling *self, const cJSON *schema, place at) {
    if (count_keywords(schema, CHECKED) > 1)
        return NULL;
    const cJSON *alternative;
    cJSON_ArrayForEach(alternative, json_member(schema, "anyOf")) {
        cJSON *value = fill(self, alternative, at);
        if (value)
            return value;
    }
    const char *reference = json_text(schema, "$ref");
    if (!reference || !strrchr(reference, '/'))
        return NULL;
    const char *shelf = strstr(reference, "/$defs/") ? "$defs" : "definitions";
    const cJSON *target = json_member(json_member(self->root, shelf), strrchr(reference, '/') + 1);
    return target ? fill(self, target, at) : NULL;
}

/* NULL for what we do not know. */
static cJSON *fill(filling *self, const cJSON *schema, place at) {
    if (++at.depth > MOST_DEPTH || ++self->visits > MOST_VISITS)
        return NULL;
    if (cJSON_IsFalse(schema) || count_keywords(schema, UNCHECKED) > 0)
        return NULL;
    if (json_member(schema, "$ref") || json_member(schema, "anyOf"))
        return fill_indirectly(self, schema, at);
    if (allows(schema, "object") && (json_member(schema, "properties") || at.depth == 1))
        return fill_object(self, schema, at);
    if (allows(schema, "array") && !at.tag && is_among(at.name, LISTS))
        return fill_list(self, schema, at);
    const cJSON *source = at.tag ? at.tag : self->record;
    double score = json_number(source, at.tag ? "probability" : "confidence");
    if (allows(schema, "number") && is_among(at.name, SCORES))
        return is_within(schema, "minimum", "maximum", score) ? cJSON_CreateNumber(score) : NULL;
    if (allows(schema, "string") && is_among(at.name, at.tag ? NAMES : DESCRIPTIONS))
        return fill_string(schema, json_text(source, at.tag ? "tag" : "caption"));
    return NULL;
}

// NOLINTEND(misc-no-recursion)

char *form_fill(const cJSON *schema, const cJSON *record, refusal *refusal) {
    static const char ADVICE[] = "a language model, such as smolvlm-256m, follows other schemas";
    cJSON *tags = tags_shown(record);
    filling self = {schema, record, .tags = tags};
    cJSON *filled = fill(&self, schema, (place){.name = ""});
    char *text = filled ? must(cJSON_PrintUnformatted(filled)) : NULL;
    cJSON_Delete(filled);
    cJSON_Delete(tags);
    if (!text && self.missing)
        refuse(refusal, 400, "the schema's \"%.60s\" cannot be filled from a caption and tags; %s",
               self.missing, ADVICE);
    else if (!text)
        refuse(refusal, 400, "the schema has nothing that a caption and tags can fill; %s", ADVICE);
    return text;
}

bool form_is_for_tags(const cJSON *schema) {
    cJSON *record = must(cJSON_Parse("{\"caption\": \"A\", \"confidence\": 0,"
                                     "\"tags\": [{\"tag\": \"a\", \"probability\": 1}]}"));
    filling self = {schema, record, .tags = json_member(record, "tags")};
    cJSON *filled = fill(&self, schema, (place){.name = ""});
    bool is_for_tags = filled && self.has_list && !self.may_fall_short;
    cJSON_Delete(filled);
    cJSON_Delete(record);
    return is_for_tags;
}
