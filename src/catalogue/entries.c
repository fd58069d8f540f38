#include "catalogue/entries.h"

#include "catalogue/facts.h"
#include "catalogue/sighting.h"
#include "catalogue/video.h"

#include <string.h>

enum { PATH, RECORD, OWN_CAPTION, OWN_TAGS, TAKEN, MATCH, MISMATCH, MAIN_MOMENT };

struct caption_entries {
    caption_entry *all;
    size_t count, room;
};

caption_entries *entries_new(void) {
    return must(calloc(1, sizeof(caption_entries)));
}

static char *copy_of(const char *text) {
    return text ? must(strdup(text)) : NULL;
}

static const char *const *copy_list(const cJSON *list) {
    const char **texts = must(calloc(cJSON_GetArraySize(list) + 1, sizeof *texts)), **end = texts;
    const cJSON *item;
    cJSON_ArrayForEach(item, list) {
        if (cJSON_IsString(item))
            *end++ = copy_of(item->valuestring);
    }
    return texts;
}

static void free_list(const char *const *texts) {
    for (const char *const *text = texts; *text; text++)
        free((void *)*text);
    free((void *)texts);
}

static const char *caption_at(const cJSON *record, double moment) {
    const cJSON *scene;
    cJSON_ArrayForEach(scene, json_member(record, "scenes")) {
        if (json_number(scene, "time") == moment && json_text(scene, "caption"))
            return json_text(scene, "caption");
    }
    return json_text(record, "caption");
}

/* In the order of caption_result_doubt. What was unfamiliar to the model says nothing against a
 * person's caption. */
static const char *doubt_of(const cJSON *record, db_rows *row, bool is_edited) {
    const char *doubt = json_text(record, "doubt");
    if (doubt && strcmp(doubt, "blank") == 0)
        return doubt;
    if (row_text(row, MATCH) && row_text(row, MISMATCH))
        return row_text(row, MISMATCH);
    return is_edited ? NULL : doubt;
}

static void describe_entry(caption_entry *entry, db_rows *row, const cJSON *record) {
    const char *own = row_text(row, OWN_CAPTION);
    cJSON *tags = shown_tags(row_text(row, OWN_TAGS), json_member(record, "tags"));
    if (entry->moment < 0)
        entry->moment = row_real(row, MAIN_MOMENT);
    entry->is_edited = own && strcmp(own, json_text(record, "caption")) != 0;
    entry->model_caption = copy_of(caption_at(record, entry->moment));
    entry->caption = copy_of(entry->is_edited ? own : entry->model_caption);
    entry->tags = copy_list(tags);
    entry->model_tags = copy_list(json_member(record, "tags"));
    entry->text = copy_of(json_text(record, "text"));
    entry->taken = date_text(row_integer(row, TAKEN));
    entry->match = row_text(row, MATCH) ? (float)row_real(row, MATCH) : -1;
    entry->doubt = copy_of(doubt_of(record, row, entry->is_edited));
    cJSON_Delete(tags);
}

void entries_add(caption_entries *entries, caption_index *index, int64_t id, double moment,
                 float score) {
    db_rows *row = db_query(
        index->db,
        "SELECT path, record, own_caption, own_tags, taken, match, mismatch, CASE WHEN is_video"
        " THEN (SELECT moment FROM vectors WHERE path = files.path AND scene = 0) ELSE -1 END"
        " FROM files WHERE id = ? AND record NOT NULL AND is_video <= ?",
        WITH(db_integer(id), db_integer(index->has_videos)));
    if (!db_next(index->db, row))
        return;
    SCOPED char *path = shown_path(index, row_text(row, PATH));
    if (!path)
        return;
    cJSON *record = cJSON_Parse(row_text(row, RECORD));
    if (json_text(record, "caption")) {
        entries->all =
            with_room(entries->all, entries->count, &entries->room, sizeof *entries->all);
        caption_entry *entry = &entries->all[entries->count++];
        *entry = (caption_entry){id, copy_of(path), .score = score, .moment = moment};
        describe_entry(entry, row, record);
    } else {
        db_note_damage(index->db);
    }
    cJSON_Delete(record);
}

caption_entries *entries_finish(caption_entries *entries, caption_index *index,
                                caption_error *error) {
    if (db_finish(index->db, error))
        return entries;
    caption_entries_free(entries);
    return NULL;
}

caption_entries *caption_index_get(caption_index *index, int64_t id, caption_error *error) {
    caption_entries *entries = entries_new();
    db_begin(index->db, DB_READ);
    entries_add(entries, index, id, -1, 1);
    return entries_finish(entries, index, error);
}

const caption_entry *caption_entries_at(const caption_entries *entries, size_t position) {
    return position < entries->count ? &entries->all[position] : NULL;
}

void caption_entries_free(caption_entries *entries) {
    if (!entries)
        return;
    for (size_t i = 0; i < entries->count; i++) {
        const caption_entry *entry = &entries->all[i];
        free_list(entry->tags);
        free_list(entry->model_tags);
        const void *parts[] = {entry->path, entry->caption, entry->model_caption,
                               entry->text, entry->taken,   entry->doubt};
        for (int part = 0; part < COUNT_OF(parts); part++)
            free((void *)parts[part]);
    }
    free(entries->all);
    free(entries);
}

caption_image *caption_entry_image(const caption_entry *entry, int min_side, caption_error *error) {
    if (entry->moment >= 0)
        return video_frame_at(entry->path, entry->moment, min_side, error);
    return caption_image_open(entry->path, min_side, error);
}
