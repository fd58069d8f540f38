#include "generate/schema.h"

#include "generate/json_number.h"
#include "generate/member_question.h"
#include "generate/schema_request.h"
#include "model/reader.h"
#include "text/words.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(misc-no-recursion): a schema is a tree, and DEEPEST_SHAPE bounds the depth

enum { LONGEST_SCHEMA = 1 << 16, MOST_VISITS = 10000, MOST_REQUIRED = 1000, MOST_NESTINGS = 2 };
/* Small models do not stop by themselves, so these hold unless the schema asks for more. */
enum { USUAL_CHARACTERS = 1000, USUAL_ITEMS = 20 };
/* Shorter strings might run out of ways to differ. */
enum { LEAST_DISTINCT_CHARACTERS = 3 };

enum { STRING, NUMBER, INTEGER, BOOLEAN, OBJECT, ARRAY, NOTHING, TYPE_COUNT };
static const char *const TYPES[] = {"string", "number", "integer", "boolean",
                                    "object", "array",  "null"};
typedef unsigned type_set;
static const type_set ALL_TYPES = (1U << TYPE_COUNT) - 1;

/* Lists for is_listed_word. */
static const char UNSUPPORTED[] =
    " pattern oneof not if contains patternproperties propertynames minproperties maxproperties "
    "dependencies dependentrequired dependentschemas unevaluateditems unevaluatedproperties "
    "$dynamicref $recursiveref ";
static const char LONERS[] = " $ref anyof allof enum const ";
static const char CONSTRAINTS[] =
    " properties required additionalproperties items prefixitems minitems maxitems uniqueitems "
    "minlength maxlength minimum maximum exclusiveminimum exclusivemaximum multipleof ";

/* Each function below gives NULL for a part that no value fits, and also once `has_failed`. */
typedef struct {
    arena *arena;
    caption_error *error;
    bool has_failed;
    json_schema *schema;
    int visits, depth, open_lists;
    const cJSON *member;              /* the property that is being read, or NULL */
    const cJSON *path[DEEPEST_SHAPE]; /* the schemas that are being read, from the root */
} compiler;

static const shape *refuse(compiler *self, const char *keyword, const char *cause) {
    if (!self->has_failed)
        error_set(self->error, CAPTION_BAD_OPTION, "the schema's \"%.60s\" %s", keyword, cause);
    self->has_failed = true;
    return NULL;
}

static shape *new_shape(compiler *self, shape_kind kind, int room) {
    shape *made = arena_alloc(self->arena, 1, sizeof *made);
    void *items = arena_alloc(self->arena, room, sizeof(void *));
    if (self->arena->failed) {
        self->has_failed = true;
        return NULL;
    }
    self->visits += room / 16; /* references can repeat a large part many times */
    *made = (shape){kind, .texts = items, .parts = items};
    return made;
}

static const shape *literal(compiler *self, const char *text) {
    shape *made = new_shape(self, SHAPE_LITERAL, 1);
    if (made)
        made->texts[made->count++] = text;
    return made;
}

static void add_part(shape *whole, const shape *part) {
    if (part)
        whole->parts[whole->count++] = part;
}

static const char *printed(compiler *self, const cJSON *value) {
    char *text = cJSON_PrintUnformatted(value);
    char *kept = text ? arena_alloc(self->arena, strlen(text) + 1, 1) : NULL;
    if (kept)
        memcpy(kept, text, strlen(text) + 1);
    self->arena->failed |= !kept;
    self->visits += kept ? (int)strlen(kept) / 64 : 0;
    free(text);
    return kept ? kept : "";
}

static double read_number(compiler *self, const cJSON *schema, const char *key, double usual) {
    const cJSON *value = member(schema, key);
    if (cJSON_IsNumber(value))
        return value->valuedouble;
    if (value)
        refuse(self, key, "must be a number");
    return usual;
}

/* False if there is no such size. */
static bool read_sizes(compiler *self, const cJSON *schema, const char *least_key,
                       const char *most_key, int usual, shape *sized) {
    double least = fmax(0, ceil(read_number(self, schema, least_key, 0)));
    double most = floor(read_number(self, schema, most_key, least + usual));
    if (least > MOST_REQUIRED)
        refuse(self, least_key, "is over the limit of 1000");
    if (self->has_failed || least > most)
        return false;
    sized->least = (int64_t)least;
    sized->most = (int64_t)fmin(most, INT32_MAX);
    return true;
}

/* In a list, one question could not stand for every item. */
static const shape *with_question(compiler *self, shape *value) {
    json_schema *schema = self->schema;
    if (self->open_lists > 0 || schema->question_count == MOST_QUESTIONS)
        return value;
    const char *meaning = cJSON_GetStringValue(member(self->member, "description"));
    const member_question *question = member_question_new(
        value, self->member ? self->member->string : NULL, meaning, self->arena);
    if (question) {
        schema->questions[schema->question_count++] = question;
        value->question = schema->question_count;
    }
    return value;
}

static const shape *read_value(compiler *self, const cJSON *schema, type_set types);

static const shape *read_string_shape(compiler *self, const cJSON *schema) {
    if (member(schema, "format"))
        return refuse(self, "format", "is not supported");
    shape *string = new_shape(self, SHAPE_STRING, 0);
    if (!string || !read_sizes(self, schema, "minLength", "maxLength", USUAL_CHARACTERS, string))
        return NULL;
    string->least = MAX(string->least, MIN(1, string->most)); /* an empty one answers nothing */
    return string;
}

static const shape *read_number_shape(compiler *self, const cJSON *schema, bool is_whole) {
    double above = read_number(self, schema, "exclusiveMinimum", -INFINITY);
    double below = read_number(self, schema, "exclusiveMaximum", INFINITY);
    double least =
        fmax(read_number(self, schema, "minimum", -INFINITY), nextafter(above, INFINITY));
    double most = fmin(read_number(self, schema, "maximum", INFINITY), nextafter(below, -INFINITY));
    double step = read_number(self, schema, "multipleOf", 1);
    if (step < 1 || step > INT32_MAX || step != floor(step))
        return refuse(self, "multipleOf", "must be a whole number");
    shape *number = new_shape(self, SHAPE_NUMBER, 0);
    if (!number)
        return NULL;
    number->step = (int64_t)step;
    is_whole |= member(schema, "multipleOf") != NULL;
    return number_set_range(number, least, most, is_whole) ? with_question(self, number) : NULL;
}

static bool is_required(const cJSON *schema, const char *name) {
    const cJSON *item;
    cJSON_ArrayForEach(item, member(schema, "required")) {
        if (cJSON_IsString(item) && strcmp(item->valuestring, name) == 0)
            return true;
    }
    return false;
}

static void add_member(compiler *self, shape *object, const char *name, const shape *value) {
    cJSON key = {.type = cJSON_String, .valuestring = (char *)name};
    if (object->count > 1)
        add_part(object, literal(self, ", "));
    add_part(object, literal(self, printed(self, &key)));
    add_part(object, literal(self, ": "));
    add_part(object, value);
}

/* Every member that can have a value is written, in the schema's order. */
static const shape *read_object(compiler *self, const cJSON *schema) {
    const cJSON *properties = member(schema, "properties"), *required = member(schema, "required");
    if (properties && !cJSON_IsObject(properties))
        return refuse(self, "properties", "must be an object");
    int most_members = cJSON_GetArraySize(properties) + cJSON_GetArraySize(required);
    shape *object = new_shape(self, SHAPE_SEQUENCE, 4 * most_members + 2);
    if (!object)
        return NULL;
    add_part(object, literal(self, "{"));
    const cJSON *item;
    cJSON_ArrayForEach(item, properties) {
        self->member = item;
        const shape *value = read_value(self, item, ALL_TYPES);
        if (value)
            add_member(self, object, item->string, value);
        else if (self->has_failed || is_required(schema, item->string))
            return NULL;
    }
    cJSON_ArrayForEach(item, required) {
        if (!cJSON_IsString(item))
            return refuse(self, "required", "must be a list of names");
        if (member(properties, item->valuestring))
            continue;
        self->member = &(cJSON){.string = item->valuestring};
        const shape *value = read_value(self, member(schema, "additionalProperties"), ALL_TYPES);
        self->member = NULL;
        if (!value)
            return NULL;
        add_member(self, object, item->valuestring, value);
    }
    add_part(object, literal(self, "}"));
    return object;
}

static const shape *read_tuple(compiler *self, const cJSON *items, const shape *sizes) {
    int count = cJSON_GetArraySize(items);
    if (sizes->least > count)
        return refuse(self, "minItems", "must not be more than the items that it lists");
    shape *tuple = new_shape(self, SHAPE_SEQUENCE, 2 * count + 2);
    if (!tuple)
        return NULL;
    add_part(tuple, literal(self, "["));
    const cJSON *item = items->child;
    for (int i = 0; item && i < sizes->most; i++, item = item->next) {
        const shape *value = read_value(self, item, ALL_TYPES);
        if (!value)
            return NULL;
        if (i > 0)
            add_part(tuple, literal(self, ", "));
        add_part(tuple, value);
    }
    add_part(tuple, literal(self, "]"));
    return tuple;
}

/* How many different strings the shape surely allows; 0 unless it allows only strings. */
static int64_t different_strings(const shape *item) {
    if (item->kind == SHAPE_STRING)
        return item->most >= LEAST_DISTINCT_CHARACTERS ? INT32_MAX : 0;
    if (item->kind != SHAPE_LITERAL)
        return 0;
    return item->texts[item->count - 1][0] == '"' ? item->count : 0; /* strings sort first */
}

static const shape *read_array(compiler *self, const cJSON *schema) {
    shape *list = new_shape(self, SHAPE_LIST, 1);
    if (!list || !read_sizes(self, schema, "minItems", "maxItems", USUAL_ITEMS, list))
        return NULL;
    bool must_differ = cJSON_IsTrue(member(schema, "uniqueItems")) && list->most > 1;
    const cJSON *items = member(schema, member(schema, "prefixItems") ? "prefixItems" : "items");
    if (cJSON_IsArray(items) && !must_differ)
        return read_tuple(self, items, list);
    const shape *item = read_value(self, items, ALL_TYPES);
    if (!item)
        return list->least == 0 ? literal(self, "[]") : NULL;
    add_part(list, item);
    int64_t different = different_strings(item);
    if (must_differ && different == 0)
        return refuse(self, "uniqueItems", "is supported only for a list of strings");
    /* Left alone, a small model names one thing over and over. */
    list->is_distinct = must_differ || item->kind == SHAPE_STRING;
    list->is_distinct &= different > 0;
    if (list->is_distinct)
        list->most = MIN(list->most, different);
    return list->least <= list->most ? list : NULL;
}

static int type_of(const cJSON *value) {
    if (cJSON_IsNumber(value))
        return value->valuedouble == floor(value->valuedouble) ? INTEGER : NUMBER;
    if (cJSON_IsString(value))
        return STRING;
    if (cJSON_IsBool(value))
        return BOOLEAN;
    if (cJSON_IsNull(value))
        return NOTHING;
    return cJSON_IsArray(value) ? ARRAY : OBJECT;
}

/* Of `count` values that follow each other. */
static const shape *read_literals(compiler *self, const cJSON *value, int count, type_set types) {
    shape *made = new_shape(self, SHAPE_LITERAL, count);
    if (!made)
        return NULL;
    for (int i = 0; i < count; i++, value = value->next)
        if (types & 1U << type_of(value))
            made->texts[made->count++] = printed(self, value);
    shape_sort_texts(made);
    return made->count > 0 ? with_question(self, made) : NULL;
}

static const shape *read_boolean(compiler *self) {
    shape *either = new_shape(self, SHAPE_LITERAL, 2);
    if (!either)
        return NULL;
    either->texts[either->count++] = "false";
    either->texts[either->count++] = "true";
    return with_question(self, either);
}

static const shape *settled(const shape *choice) {
    if (!choice || choice->count == 0)
        return NULL;
    return choice->count == 1 ? choice->parts[0] : choice;
}

static const shape *read_alternatives(compiler *self, const cJSON *list, type_set types) {
    if (!cJSON_IsArray(list) || cJSON_GetArraySize(list) > MOST_ALTERNATIVES)
        return refuse(self, list->string, "must be a list of at most 64 schemas");
    shape *choice = new_shape(self, SHAPE_CHOICE, cJSON_GetArraySize(list));
    for (const cJSON *item = list->child; choice && item; item = item->next)
        add_part(choice, read_value(self, item, types));
    return settled(choice);
}

/* A reference starts from the nearest schema that has an "$id", or else from the root. */
static const shape *read_reference(compiler *self, const char *pointer, type_set types) {
    int base = self->depth - 1;
    while (base > 0 && !member(self->path[base], "$id"))
        base--;
    const cJSON *target = pointer && *pointer == '#' ? self->path[base] : NULL;
    for (const char *at = pointer; target && at[1]; at += 1 + strcspn(at + 2, "/")) {
        char name[256];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(at + 2, "/"), at + 2);
        if (cJSON_IsArray(target))
            target = cJSON_GetArrayItem(target, (int)strtol(name, NULL, 10));
        else
            target = member(target, name);
    }
    if (!target)
        return refuse(self, "$ref", "must point to a part of the same schema");
    int nestings = 0;
    for (int i = 0; i < self->depth; i++)
        nestings += self->path[i] == target;
    return nestings < MOST_NESTINGS ? read_value(self, target, types) : NULL;
}

static const shape *read_loner(compiler *self, const cJSON *keyword, type_set types) {
    if (strcmp(keyword->string, "$ref") == 0)
        return read_reference(self, cJSON_GetStringValue(keyword), types);
    if (strcmp(keyword->string, "const") == 0)
        return read_literals(self, keyword, 1, types);
    if (strcmp(keyword->string, "enum") == 0)
        return read_literals(self, keyword->child, cJSON_GetArraySize(keyword), types);
    if (strcmp(keyword->string, "allOf") == 0 && cJSON_GetArraySize(keyword) != 1)
        return refuse(self, "allOf", "is supported only with one schema");
    return read_alternatives(self, keyword, types);
}

static type_set named_type(compiler *self, const cJSON *name) {
    for (int type = 0; cJSON_IsString(name) && type < TYPE_COUNT; type++)
        if (strcasecmp(name->valuestring, TYPES[type]) == 0)
            return 1U << type | (type == NUMBER ? 1U << INTEGER : 0);
    refuse(self, "type", "must be string, number, integer, boolean, object, array or null");
    return 0;
}

static type_set stated_types(compiler *self, const cJSON *type) {
    if (!cJSON_IsArray(type))
        return type ? named_type(self, type) : ALL_TYPES;
    type_set types = 0;
    for (const cJSON *name = type->child; name; name = name->next)
        types |= named_type(self, name);
    return types;
}

/* What a schema that states no type most likely means. */
static type_set implied_types(const cJSON *schema) {
    if (member(schema, "properties") || member(schema, "required"))
        return 1U << OBJECT;
    if (member(schema, "items") || member(schema, "prefixItems"))
        return 1U << ARRAY;
    return 1U << STRING | 1U << NUMBER | 1U << BOOLEAN;
}

static const shape *read_types(compiler *self, const cJSON *schema, type_set types) {
    shape *choice = new_shape(self, SHAPE_CHOICE, TYPE_COUNT);
    if (!choice)
        return NULL;
    if (types == ALL_TYPES)
        types = implied_types(schema);
    if (types & 1U << STRING)
        add_part(choice, read_string_shape(self, schema));
    if (types & (1U << NUMBER | 1U << INTEGER))
        add_part(choice, read_number_shape(self, schema, !(types & 1U << NUMBER)));
    if (types & 1U << BOOLEAN)
        add_part(choice, read_boolean(self));
    if (types & 1U << OBJECT)
        add_part(choice, read_object(self, schema));
    self->open_lists++;
    if (types & 1U << ARRAY)
        add_part(choice, read_array(self, schema));
    self->open_lists--;
    if (types & 1U << NOTHING)
        add_part(choice, literal(self, "null"));
    return settled(choice);
}

static bool is_among(const cJSON *keyword, const char *list) {
    return is_listed_word(keyword->string, (int)strlen(keyword->string), list);
}

static const shape *read_keywords(compiler *self, const cJSON *schema, type_set types) {
    const cJSON *loner = NULL, *keyword;
    int constraints = 0;
    cJSON_ArrayForEach(keyword, schema) {
        if (is_among(keyword, UNSUPPORTED))
            return refuse(self, keyword->string, "is not supported");
        if (is_among(keyword, LONERS))
            loner = keyword;
        constraints += is_among(keyword, LONERS) || is_among(keyword, CONSTRAINTS);
    }
    types &= stated_types(self, member(schema, "type"));
    if (!loner)
        return read_types(self, schema, types);
    if (constraints > 1)
        return refuse(self, loner->string, "is not supported beside any constraint but \"type\"");
    return read_loner(self, loner, types);
}

/* With no schema, any value of those types will do. */
static const shape *read_value(compiler *self, const cJSON *schema, type_set types) {
    if (self->has_failed || cJSON_IsFalse(schema))
        return NULL;
    if (schema && !cJSON_IsObject(schema) && !cJSON_IsTrue(schema))
        return refuse(self, schema->string ? schema->string : "root", "is not a schema");
    if (self->depth == DEEPEST_SHAPE || ++self->visits > MOST_VISITS) {
        self->has_failed = true;
        error_set(self->error, CAPTION_BAD_OPTION,
                  "the schema is over the limit of %d levels or %d parts", DEEPEST_SHAPE,
                  MOST_VISITS);
        return NULL;
    }
    self->path[self->depth++] = schema;
    const cJSON *own_member = self->member;
    const shape *value = read_keywords(self, schema, types);
    self->member = own_member;
    self->depth--;
    return value;
}

// NOLINTEND(misc-no-recursion)

static const json_schema *read_root(const cJSON *root, arena *arena, caption_error *error) {
    json_schema *schema = arena_alloc(arena, 1, sizeof *schema);
    compiler self = {arena, error, .has_failed = !schema, .schema = schema};
    const shape *value = read_value(&self, root, ALL_TYPES);
    shape *reply = new_shape(&self, SHAPE_SEQUENCE, 3);
    if (value && reply && schema) {
        add_part(reply, literal(&self, " "));
        add_part(reply, value);
        add_part(reply, literal(&self, "\n"));
        schema->shape = reply;
        schema->request = schema_request(root, arena);
    }
    if (arena->failed)
        (void)OUT_OF_MEMORY(error);
    else if (!value && !self.has_failed)
        error_set(error, CAPTION_BAD_OPTION, "no value that we can write fits the schema");
    return value && !self.has_failed && !arena->failed ? schema : NULL;
}

const json_schema *schema_read(const char *text, arena *arena, caption_error *error) {
    if (strlen(text) > LONGEST_SCHEMA) {
        error_set(error, CAPTION_BAD_OPTION, "the schema is over the limit of %d bytes",
                  LONGEST_SCHEMA);
        return NULL;
    }
    cJSON *root = is_utf8(text) ? cJSON_ParseWithOpts(text, NULL, true) : NULL;
    if (!root) {
        error_set(error, CAPTION_BAD_OPTION, "the schema is not JSON in UTF-8");
        return NULL;
    }
    const json_schema *schema = read_root(root, arena, error);
    cJSON_Delete(root);
    return schema;
}
