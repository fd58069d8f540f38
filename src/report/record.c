#include "report/record.h"

#include "report/untranslated.h"

#include <math.h>
#include <string.h>

const cJSON *json_member(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

const char *json_text(const cJSON *object, const char *key) {
    return cJSON_GetStringValue(json_member(object, key));
}

double json_number(const cJSON *object, const char *key) {
    return cJSON_GetNumberValue(json_member(object, key));
}

void json_add_text(cJSON *object, const char *key, const char *bytes) {
    SCOPED char *text = as_utf8(bytes);
    cJSON_AddStringToObject(object, key, text);
}

void json_print(FILE *stream, const cJSON *value) {
    SCOPED char *text = must(cJSON_PrintUnformatted(value));
    fputs(text, stream);
}

/* To four digits, or cJSON would print 0.83f as 0.82999998331069946. */
static cJSON *rounded(float value) {
    double scale = value > 1e-18f ? pow(10, 3 - floor(log10((double)value))) : 1;
    return cJSON_CreateNumber(round(value * scale) / scale);
}

static cJSON *rounded_list(const float *values, int count) {
    cJSON *list = cJSON_CreateArray();
    for (int i = 0; i < count; i++)
        cJSON_AddItemToArray(list, rounded(values[i]));
    return list;
}

static cJSON *word_json(const caption_sentence *sentence, const caption_word *word,
                        bool attention) {
    cJSON *entry = cJSON_CreateObject();
    json_add_text(entry, "word", word->text);
    cJSON_AddItemToObject(entry, "probability", rounded(word->probability));
    cJSON_AddItemToObject(entry, "focus", rounded_list((float[]){word->focus_x, word->focus_y}, 2));
    if (word->spelling)
        json_add_text(entry, "spelling", word->spelling);
    if (word->is_unknown)
        cJSON_AddTrueToObject(entry, "unknown");
    cJSON *rows = attention ? cJSON_AddArrayToObject(entry, "attention") : NULL;
    for (size_t row = 0; rows && row < (size_t)sentence->rows; row++)
        cJSON_AddItemToArray(
            rows, rounded_list(word->attention + row * sentence->columns, sentence->columns));
    return entry;
}

static char *raw_text(const caption_sentence *sentence) {
    char *text = format("%s", caption_sentence_word(sentence, 0)->text);
    for (int i = 1; i < sentence->word_count; i++) {
        SCOPED char *so_far = text;
        text = format("%s %s", so_far, caption_sentence_word(sentence, i)->text);
    }
    return text;
}

static void add_sentence(cJSON *object, const caption_sentence *sentence,
                         const record_style *style) {
    SCOPED char *raw = style->raw ? raw_text(sentence) : NULL;
    json_add_text(object, "caption", raw ? raw : sentence->text);
    if (style->model)
        json_add_text(object, "model", style->model);
    if (style->language)
        json_add_text(object, "language", style->language);
    cJSON_AddItemToObject(object, "confidence", rounded(sentence->confidence));
    cJSON *words = cJSON_AddArrayToObject(object, "words");
    const caption_word *word;
    for (int i = 0; (word = caption_sentence_word(sentence, i)); i++)
        cJSON_AddItemToArray(words, word_json(sentence, word, style->attention));
}

cJSON *sentence_json(const caption_sentence *sentence, const record_style *style) {
    cJSON *object = cJSON_CreateObject();
    add_sentence(object, sentence,
                 &(record_style){.raw = style->raw, .attention = style->attention});
    return object;
}

static cJSON *tags_of(const caption_result *result) {
    cJSON *tags = cJSON_CreateArray();
    const caption_tag *tag;
    for (int i = 0; (tag = caption_result_tag(result, i)); i++) {
        cJSON *entry = cJSON_CreateObject();
        json_add_text(entry, "tag", tag->text);
        cJSON_AddItemToObject(entry, "probability", rounded(tag->probability));
        cJSON_AddItemToArray(tags, entry);
    }
    return tags;
}

static cJSON *printed_word_json(const caption_printed_word *word) {
    cJSON *entry = cJSON_CreateObject();
    json_add_text(entry, "word", word->text);
    cJSON_AddItemToObject(entry, "confidence", rounded(word->confidence));
    const int box[] = {word->x, word->y, word->width, word->height};
    cJSON_AddItemToObject(entry, "box", cJSON_CreateIntArray(box, COUNT_OF(box)));
    cJSON_AddNumberToObject(entry, "line", word->line);
    return entry;
}

static void add_reading(cJSON *record, const caption_reading *print) {
    json_add_text(record, "text", print->text);
    cJSON *words = cJSON_AddArrayToObject(record, "text_words");
    for (int i = 0; i < print->word_count; i++)
        cJSON_AddItemToArray(words, printed_word_json(caption_reading_word(print, i)));
    cJSON_AddNumberToObject(record, "text_turn", print->turn);
    const int size[] = {print->width, print->height};
    cJSON_AddItemToObject(record, "size", cJSON_CreateIntArray(size, COUNT_OF(size)));
}

static cJSON *record_for(const char *path) {
    cJSON *record = cJSON_CreateObject();
    cJSON_AddNullToObject(record, "file");
    record_set_path(record, path);
    return record;
}

static void add_verdict(cJSON *record, caption_verdict verdict) {
    if (verdict.match >= 0)
        cJSON_AddNumberToObject(record, "match", round(verdict.match * 1e4) / 1e4);
    if (verdict.doubt)
        json_add_text(record, "doubt", verdict.doubt);
}

void record_add_warning(cJSON *record, const char *warning) {
    if (!warning)
        return;
    const char *earlier = json_text(record, "warning");
    SCOPED char *both = format("%s%s%s", earlier ? earlier : "", earlier ? "; " : "", warning);
    cJSON_DeleteItemFromObjectCaseSensitive(record, "warning");
    json_add_text(record, "warning", both);
}

cJSON *record_new_verdict(const char *path, const char *text, caption_verdict verdict) {
    cJSON *record = record_for(path);
    json_add_text(record, "caption", text);
    add_verdict(record, verdict);
    return record;
}

cJSON *record_new(const char *path, const caption_result *result, const record_style *style) {
    cJSON *record = record_for(path);
    const caption_sentence *best = caption_result_sentence(result, 0), *sentence;
    add_sentence(record, best, style);
    cJSON *candidates = style->top > 0 ? cJSON_AddArrayToObject(record, "candidates") : NULL;
    for (int i = 0; i < style->top && (sentence = caption_result_sentence(result, i)); i++)
        cJSON_AddItemToArray(candidates, sentence_json(sentence, style));
    add_verdict(record,
                (caption_verdict){caption_result_match(result), caption_result_doubt(result)});
    record_add_warning(record, caption_result_warning(result));
    if (caption_result_reading(result))
        add_reading(record, caption_result_reading(result));
    SCOPED char *untranslated = style->language ? untranslated_warning(best) : NULL;
    record_add_warning(record, untranslated);
    cJSON_AddItemToObject(cJSON_AddObjectToObject(record, RECORD_NOTES), "tags", tags_of(result));
    return record;
}

cJSON *record_new_error(const char *path, const char *message) {
    cJSON *record = record_for(path);
    json_add_text(record, "error", message);
    return record;
}

static bool all_have_text(const cJSON *list, const char *key) {
    const cJSON *item;
    cJSON_ArrayForEach(item, list) {
        if (!cJSON_IsString(key ? json_member(item, key) : item))
            return false;
    }
    return true;
}

bool record_is_whole(const cJSON *record) {
    const cJSON *notes = json_member(record, RECORD_NOTES);
    const char *hex = json_text(record, "file_hex");
    if (!json_text(record, "file") ||
        (hex && (strlen(hex) % 2 || hex[strspn(hex, "0123456789abcdef")])))
        return false;
    if (!json_member(record, "caption"))
        return json_text(record, "error") != NULL;
    return json_text(record, "caption") && json_text(record, "model") && cJSON_IsObject(notes) &&
           all_have_text(json_member(record, "words"), "word") &&
           all_have_text(json_member(record, "candidates"), "caption") &&
           all_have_text(json_member(notes, "tags"), "tag") &&
           all_have_text(json_member(notes, "keywords"), NULL);
}

void record_set_path(cJSON *record, const char *path) {
    SCOPED char *text = as_utf8(path);
    cJSON_ReplaceItemInObjectCaseSensitive(record, "file", cJSON_CreateString(text));
    if (strcmp(text, path) == 0) {
        cJSON_DeleteItemFromObjectCaseSensitive(record, "file_hex");
        return;
    }
    SCOPED char *hex = must(malloc(2 * strlen(path) + 1));
    for (size_t i = 0; path[i]; i++)
        snprintf(hex + 2 * i, 3, "%02x", (unsigned char)path[i]);
    if (json_member(record, "file_hex"))
        cJSON_ReplaceItemInObjectCaseSensitive(record, "file_hex", cJSON_CreateString(hex));
    else
        cJSON_AddStringToObject(record, "file_hex", hex);
}

char *record_path(const cJSON *record) {
    const char *hex = json_text(record, "file_hex");
    if (!hex)
        return format("%s", json_text(record, "file"));
    char *path = must(calloc(strlen(hex) / 2 + 1, 1));
    for (size_t i = 0, length = strlen(hex) / 2; i < length; i++)
        path[i] = (char)strtol((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    return path;
}
