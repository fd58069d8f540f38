#include "report/viewer.h"

#include "base/embed.h"
#include "report/canvas.h"
#include "report/scale.h"
#include "report/tags.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>

enum { THUMBNAIL_LENGTH = 512, LONGEST_ASSET = 1 << 16 };

EMBED(viewer_page, "report/assets/index.html");
EMBED(viewer_style, "report/assets/viewer.css");
EMBED(viewer_script, "report/assets/viewer.js");

/* Files are named by a hash, so no photo's name ever has to be a valid URL. */
static char *photo_id(const char *photo_path) {
    return format("%016" PRIx64, path_hash(photo_path));
}

static char *photo_file(const char *folder, const char *photo_path, const char *extension) {
    SCOPED char *id = photo_id(photo_path);
    return format("%s/thumbnails/%s%s", folder, id, extension);
}

bool viewer_has_photo(const char *folder, const char *photo_path, time_t since) {
    SCOPED char *thumbnail = photo_file(folder, photo_path, ".jpg");
    SCOPED char *detail = photo_file(folder, photo_path, ".js");
    return is_written_since(thumbnail, since) && is_written_since(detail, since);
}

static cJSON *candidate_json(const caption_sentence *sentence, const record_style *style) {
    cJSON *candidate = sentence_json(sentence, &(record_style){.raw = style->raw}), *entry;
    cJSON_AddNumberToObject(candidate, "rows", sentence->rows);
    cJSON_AddNumberToObject(candidate, "columns", sentence->columns);
    int cells = sentence->rows * sentence->columns, index = 0;
    SCOPED char *levels = must(malloc(2 * (size_t)cells + 1));
    cJSON_ArrayForEach(entry, json_member(candidate, "words")) {
        const float *attention = caption_sentence_word(sentence, index++)->attention;
        for (size_t cell = 0; cell < (size_t)cells; cell++)
            snprintf(levels + 2 * cell, 3, "%02x", attention_level(attention[cell], cells));
        cJSON_AddStringToObject(entry, "levels", levels);
    }
    return candidate;
}

bool viewer_write_photo(const char *folder, const char *photo_path, const caption_image *photo,
                        const caption_result *result, const record_style *style) {
    SCOPED char *id = photo_id(photo_path);
    SCOPED char *thumbnail_path = photo_file(folder, photo_path, ".jpg");
    SCOPED char *detail_path = photo_file(folder, photo_path, ".js");
    caption_image *thumbnail = fit_image(photo, THUMBNAIL_LENGTH);
    bool saved = write_jpeg(thumbnail_path, thumbnail);
    caption_image_free(thumbnail);
    replacement detail;
    if (!saved || !replacement_open(&detail, detail_path))
        return false;
    cJSON *candidates = cJSON_CreateArray();
    const caption_sentence *sentence;
    for (int i = 0; (sentence = caption_result_sentence(result, i)); i++)
        cJSON_AddItemToArray(candidates, candidate_json(sentence, style));
    fprintf(detail.stream, "receiveDetail(\"%s\", ", id);
    json_print(detail.stream, candidates);
    fputs(");\n", detail.stream);
    cJSON_Delete(candidates);
    return replacement_commit(&detail, false);
}

/* Each of our files is known by something that it has held in every release. */
static bool is_free_for_us(const char *folder) {
    static const char *const MARKS[][2] = {{"index.html", "<script src=\"photos.js\""},
                                           {"photos.js", "const SCALE = "},
                                           {"viewer.js", "function receiveDetail("},
                                           {"viewer.css", "#gallery"}};
    for (int i = 0; i < COUNT_OF(MARKS); i++) {
        SCOPED char *path = path_join(folder, MARKS[i][0]);
        SCOPED char *start = read_start(path, LONGEST_ASSET);
        if (start && *start && !strstr(start, MARKS[i][1]))
            return complain(path, "is not the viewer's, and would be replaced; give --html a "
                                  "folder of its own");
    }
    return true;
}

bool viewer_open(gallery *gallery, const char *folder) {
    replacement *list = &gallery->list;
    if (!make_folders(folder))
        return false;
    gallery->locked = opendir(folder);
    if (gallery->locked && flock(dirfd(gallery->locked), LOCK_EX | LOCK_NB) != 0 &&
        errno == EWOULDBLOCK)
        return complain(folder, "another run is writing the same viewer");
    if (!is_free_for_us(folder))
        return false;
    SCOPED char *path = path_join(folder, "photos.js");
    if (!replacement_open(list, path))
        return false;
    fprintf(list->stream, "const SCALE = {lowest: %g, doublings: %d, opacity: %g, colours: [",
            SCALE_LOWEST, SCALE_DOUBLINGS, SCALE_OPACITY_PERCENT / 100.0);
    for (int level = 0; level < 256; level++) {
        uint8_t colour[3];
        level_colour(level, colour);
        fprintf(list->stream, "[%d,%d,%d],", colour[0], colour[1], colour[2]);
    }
    fputs("]};\nconst PHOTOS = [\n", list->stream);
    return true;
}

void viewer_add(FILE *list, const cJSON *record) {
    static const char *const SHOWN[] = {"file", "caption", "confidence", "doubt", "error"};
    SCOPED char *path = record_path(record);
    const char *viewed_as = json_text(json_member(record, RECORD_NOTES), VIEWED_AS);
    SCOPED char *id = photo_id(viewed_as ? viewed_as : path);
    cJSON *entry = cJSON_CreateObject();
    cJSON_AddStringToObject(entry, "id", id);
    for (int i = 0; i < COUNT_OF(SHOWN); i++)
        cJSON_AddItemToObject(entry, SHOWN[i],
                              cJSON_Duplicate(json_member(record, SHOWN[i]), false));
    cJSON *tags = cJSON_AddArrayToObject(entry, "tags");
    const cJSON *tag;
    cJSON_ArrayForEach(tag, tags_noted(record)) {
        cJSON *pair = cJSON_CreateArray();
        cJSON_AddItemToArray(pair, cJSON_CreateString(json_text(tag, "tag")));
        cJSON_AddItemToArray(pair, cJSON_CreateNumber(json_number(tag, "probability")));
        cJSON_AddItemToArray(tags, pair);
    }
    json_print(list, entry);
    fputs(",\n", list);
    cJSON_Delete(entry);
}

static bool write_asset(const char *folder, const char *name, const char *text) {
    SCOPED char *path = path_join(folder, name);
    return write_file(path, text, strlen(text));
}

bool viewer_commit(gallery *gallery, const char *folder) {
    replacement *list = &gallery->list;
    fputs("];\n", list->stream);
    return replacement_commit(list, true) && write_asset(folder, "viewer.css", viewer_style) &&
           write_asset(folder, "viewer.js", viewer_script) &&
           write_asset(folder, "index.html", viewer_page);
}

void viewer_close(gallery *gallery) {
    replacement_discard(&gallery->list);
    if (gallery->locked)
        closedir(gallery->locked);
}
