#include "report/viewer.h"

#include "platform/embed.h"
#include "report/buffer.h"
#include "report/canvas.h"
#include "report/paths.h"
#include "report/scale.h"
#include "report/tags.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { THUMBNAIL_LENGTH = 512 };

EMBED(viewer_page, "report/assets/index.html");
EMBED(viewer_style, "report/assets/viewer.css");
EMBED(attention_script, "report/assets/attention.js");
EMBED(search_script, "report/assets/search.js");
EMBED(gallery_script, "report/assets/gallery.js");
EMBED(offline_script, "report/assets/offline.js");

/* Files are named by a hash, so no photo's name ever has to be a valid URL. */
static char *photo_id(const char *photo_path) {
    return format("%016" PRIx64, path_hash(photo_path));
}

char *viewer_photo_file(const char *photo_path, const char *extension) {
    SCOPED char *id = photo_id(photo_path);
    return format("thumbnails/%s%s", id, extension);
}

static void add_pair(cJSON *list, const char *text, double probability) {
    cJSON *pair = cJSON_CreateArray();
    cJSON_AddItemToArray(pair, cJSON_CreateString(text));
    cJSON_AddItemToArray(pair, cJSON_CreateNumber(probability));
    cJSON_AddItemToArray(list, pair);
}

static void add_runners_up(cJSON *entry, const caption_word *word) {
    cJSON *others = cJSON_AddArrayToObject(entry, "runners_up");
    for (int i = 0; i < word->runner_up_count; i++) {
        SCOPED char *text = as_utf8(word->runners_up[i].text);
        add_pair(others, text, round(word->runners_up[i].probability * 1e4) / 1e4);
    }
}

void viewer_add_levels(cJSON *object, const float *map, int cells) {
    SCOPED char *levels = must(calloc(2 * (size_t)cells + 1, 1));
    for (size_t cell = 0; cell < (size_t)cells; cell++)
        snprintf(levels + 2 * cell, 3, "%02x", attention_level(map[cell], cells));
    cJSON_AddStringToObject(object, "levels", levels);
}

static cJSON *candidate_json(const caption_sentence *sentence, const record_style *style) {
    cJSON *candidate = sentence_json(sentence, &(record_style){.raw = style->raw}), *entry;
    cJSON_AddNumberToObject(candidate, "rows", sentence->rows);
    cJSON_AddNumberToObject(candidate, "columns", sentence->columns);
    int cells = sentence->rows * sentence->columns, index = 0;
    cJSON_ArrayForEach(entry, json_member(candidate, "words")) {
        const caption_word *word = caption_sentence_word(sentence, index++);
        viewer_add_levels(entry, word->attention, cells);
        cJSON_AddBoolToObject(entry, "keyword", word->is_keyword);
        add_runners_up(entry, word);
    }
    return candidate;
}

cJSON *viewer_candidates(const caption_result *result, const record_style *style) {
    cJSON *candidates = cJSON_CreateArray();
    const caption_sentence *sentence;
    for (int i = 0; (sentence = caption_result_sentence(result, i)); i++)
        cJSON_AddItemToArray(candidates, candidate_json(sentence, style));
    return candidates;
}

bool viewer_write_photo(sink *sink, const char *photo_path, const caption_image *photo,
                        const caption_result *result, const record_style *style,
                        caption_error *error) {
    SCOPED char *thumbnail_name = viewer_photo_file(photo_path, ".jpg");
    caption_image *thumbnail = fit_image(photo, THUMBNAIL_LENGTH, error);
    if (!thumbnail)
        return false;
    bool written = write_jpeg(sink, thumbnail_name, thumbnail, error);
    caption_image_free(thumbnail);
    if (!written)
        return false;
    cJSON *candidates = viewer_candidates(result, style);
    SCOPED char *json = must(cJSON_PrintUnformatted(candidates));
    cJSON_Delete(candidates);
    SCOPED char *id = photo_id(photo_path);
    SCOPED char *detail_name = viewer_photo_file(photo_path, ".js");
    SCOPED char *detail = format("receiveDetail(\"%s\", %s);\n", id, json);
    return sink->write(sink, detail_name, detail, strlen(detail), error);
}

static char *scale_script(void) {
    buffer colours = {0};
    for (int level = 0; level < 256; level++) {
        uint8_t colour[3];
        level_colour(level, colour);
        SCOPED char *item = format("[%d,%d,%d],", colour[0], colour[1], colour[2]);
        buffer_put(&colours, item);
    }
    SCOPED char *list = buffer_text(&colours);
    return format("const SCALE = {lowest: %g, doublings: %d, opacity: %g, colours: [%s]};\n",
                  SCALE_LOWEST, SCALE_DOUBLINGS, SCALE_OPACITY_PERCENT / 100.0, list);
}

char *viewer_shared_script(void) {
    SCOPED char *scale = scale_script();
    return format("%s%s", scale, attention_script);
}

void viewer_begin(FILE *list) {
    SCOPED char *scale = scale_script();
    fputs(scale, list);
    fputs("const PHOTOS = [\n", list);
}

/* Escaped byte by byte, so that no name can become a scheme, a query or a fragment. */
static char *relative_url(const char *path, const char *folder) {
    SCOPED char *relative = path_relative(path, folder);
    size_t root = root_length(relative); /* of a photo on another drive or share */
    bool has_drive = root > 0 && *relative != '/';
    char *url = must(malloc(3 * strlen(relative) + sizeof "file:///")), *end = url;
    if (has_drive)
        end += sprintf(end, "file:///%c:", *relative);
    else if (root > 0)
        end += sprintf(end, "file:");
    for (const uint8_t *byte = (const uint8_t *)relative + (has_drive ? 2 : 0); *byte; byte++)
        end += sprintf(end, isalnum(*byte) || strchr("/.-_", *byte) ? "%c" : "%%%02X", *byte);
    *end = '\0';
    return url;
}

void viewer_add(FILE *list, const cJSON *record, const char *folder) {
    static const char *const SHOWN[] = {"file", "caption", "confidence", "match", "doubt", "error"};
    SCOPED char *path = record_path(record);
    const char *viewed_as = json_text(json_member(record, RECORD_NOTES), VIEWED_AS);
    SCOPED char *id = photo_id(viewed_as ? viewed_as : path);
    cJSON *entry = cJSON_CreateObject();
    cJSON_AddStringToObject(entry, "id", id);
    for (int i = 0; i < COUNT_OF(SHOWN); i++)
        cJSON_AddItemToObject(entry, SHOWN[i],
                              cJSON_Duplicate(json_member(record, SHOWN[i]), false));
    SCOPED char *original = strcmp(path, "-") != 0 ? relative_url(path, folder) : NULL;
    if (original)
        cJSON_AddStringToObject(entry, "original", original);
    cJSON *tags = cJSON_AddArrayToObject(entry, "tags");
    const cJSON *tag;
    cJSON_ArrayForEach(tag, tags_noted(record)) {
        add_pair(tags, json_text(tag, "tag"), json_number(tag, "probability"));
    }
    json_print(list, entry);
    fputs(",\n", list);
    cJSON_Delete(entry);
}

void viewer_end(FILE *list) {
    fputs("];\n", list);
}

bool viewer_write_page(sink *sink, caption_error *error) {
    SCOPED char *script =
        format("%s\n%s\n%s\n%s", attention_script, search_script, gallery_script, offline_script);
    const char *const assets[][2] = {
        {"viewer.css", viewer_style}, {"viewer.js", script}, {"index.html", viewer_page}};
    for (int i = 0; i < COUNT_OF(assets); i++)
        if (!sink->write(sink, assets[i][0], assets[i][1], strlen(assets[i][1]), error))
            return false;
    return true;
}
