/* Writes a person's corrections to sidecars, and takes them back. */
#include "serve/library_state.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_STEPS = 200,
    LONGEST_TEXT = 20000, /* bytes of a caption, a tag or a label */
    /* The index takes a moment over each caption, so it learns of more than these from a scan. */
    MOST_INDEXED_AT_ONCE = 8,
};

typedef struct photo_edit {
    int64_t id;
    char *photo;
    sidecar_edits files;
    struct photo_edit *earlier;
} photo_edit;

/* What one undo takes back. A page sends a large step in several calls, under one name. */
struct undo_step {
    char *name, *label;
    photo_edit *last;
    undo_step *earlier;
};

static void free_edit(photo_edit *edit) {
    sidecar_edits_free(&edit->files);
    free(edit->photo);
    free(edit);
}

/* Frees this step and all before it. */
static void free_steps(undo_step *step) {
    while (step) {
        undo_step *earlier = step->earlier;
        while (step->last) {
            photo_edit *edit = step->last;
            step->last = edit->earlier;
            free_edit(edit);
        }
        free(step->name);
        free(step->label);
        free(step);
        step = earlier;
    }
}

void library_forget_edits(library *library) {
    free_steps(library->last_step);
}

static undo_step *step_for(library *library, const char *name, const char *label) {
    if (library->last_step && strcmp(library->last_step->name, name) == 0)
        return library->last_step;
    undo_step *step = must(malloc(sizeof *step));
    *step = (undo_step){format("%s", name), format("%s", label), .earlier = library->last_step};
    library->last_step = step;
    undo_step *oldest = step;
    for (int kept = 1; kept < MOST_STEPS && oldest->earlier; kept++)
        oldest = oldest->earlier;
    free_steps(oldest->earlier);
    oldest->earlier = NULL;
    return step;
}

static void add_undo(const library *library, cJSON *answer) {
    if (library->last_step)
        json_add_text(answer, "undo", library->last_step->label);
}

void library_note_undo(library *library, cJSON *answer) {
    pthread_mutex_lock(&library->edit_lock);
    add_undo(library, answer);
    pthread_mutex_unlock(&library->edit_lock);
}

/* ---- The answer: each photo as it now is, and why any was not changed ---- */

typedef struct {
    cJSON *ids, *failures;
} outcome;

static void add_failure(outcome *outcome, const char *name, const char *message) {
    cJSON *failure = add_item(outcome->failures);
    json_add_text(failure, "file", name);
    json_add_text(failure, "error", message);
}

static void add_id(outcome *outcome, int64_t id) {
    SCOPED char *text = format("%" PRId64, id);
    cJSON_AddItemToArray(outcome->ids, cJSON_CreateString(text));
}

static void tell_index(library *library, const cJSON *ids) {
    bool is_told = cJSON_GetArraySize(ids) <= MOST_INDEXED_AT_ONCE;
    pthread_mutex_lock(&library->index_lock);
    for (const cJSON *id = ids->child; id && is_told; id = id->next)
        is_told = caption_index_update(library->index, strtoll(id->valuestring, NULL, 10), NULL) ==
                  CAPTION_OK;
    pthread_mutex_unlock(&library->index_lock);
    if (!is_told)
        library_want_scan(library);
}

/* Frees the outcome. */
static void send_outcome(library *library, outcome *outcome, buffer *body) {
    tell_index(library, outcome->ids);
    cJSON *answer = cJSON_CreateObject(), *photos = cJSON_AddArrayToObject(answer, "photos");
    listings *listings = listings_within(library->folder);
    const cJSON *id;
    cJSON_ArrayForEach(id, outcome->ids) {
        caption_entries *found = library_entry(library, id->valuestring, &(refusal){0});
        if (found)
            cJSON_AddItemToArray(photos,
                                 library_record(library, caption_entries_at(found, 0), listings));
        caption_entries_free(found);
    }
    listings_free(listings);
    cJSON_Delete(outcome->ids);
    cJSON_AddItemToObject(answer, "failures", outcome->failures);
    add_undo(library, answer);
    send_line(body, answer);
}

/* ---- Editing ---- */

static bool is_text(const cJSON *value) {
    if (!cJSON_IsString(value) || strlen(value->valuestring) > LONGEST_TEXT)
        return false;
    SCOPED char *clean = as_utf8(value->valuestring);
    return strcmp(clean, value->valuestring) == 0;
}

static bool is_tag_list(const cJSON *list) {
    const cJSON *item;
    cJSON_ArrayForEach(item, list) {
        if (!is_text(item) || !*item->valuestring)
            return false;
    }
    return cJSON_IsArray(list);
}

static bool read_correction(const cJSON *wish, correction *fix, caption_error *error) {
    const cJSON *caption = json_member(wish, "caption");
    *fix = (correction){cJSON_GetStringValue(caption), json_member(wish, "keywords"),
                        json_member(wish, "removed_keywords")};
    if (caption && !is_text(caption))
        return BAD_INPUT(error, "a caption is UTF-8 text of at most %d bytes", LONGEST_TEXT);
    if ((fix->keywords && !is_tag_list(fix->keywords)) ||
        (fix->removed_keywords && !is_tag_list(fix->removed_keywords)))
        return BAD_INPUT(error, "tags are a list of texts of at most %d bytes", LONGEST_TEXT);
    if (!caption && !fix->keywords && !fix->removed_keywords)
        return BAD_INPUT(error, "there is nothing to change");
    return true;
}

/* A caption is replaced only by somebody who has seen it. */
static bool was_seen(const caption_entry *entry, const photo_place *place, const cJSON *wish,
                     caption_error *error) {
    photo_words words;
    bool is_read = photo_words_read(&words, place, error);
    SCOPED char *now = as_utf8(words.description ? words.description : entry->model_caption);
    photo_words_free(&words);
    const char *seen = json_text(wish, "was");
    if (is_read && json_member(wish, "caption") && (!seen || strcmp(seen, now) != 0))
        return BAD_INPUT(error, "its caption was changed elsewhere, to \"%.150s\"", now);
    return is_read;
}

static bool holds_files(const library *library, const sidecar_edits *edits, caption_error *error) {
    for (int i = 0; i < edits->count; i++)
        if (!library_holds(library, edits->files[i].path))
            return BAD_INPUT(error, "its sidecar lies outside the folder");
    return true;
}

static bool write_correction(const library *library, const caption_entry *entry, listings *listings,
                             const cJSON *wish, sidecar_edits *files, caption_error *error) {
    photo_place place = {.photo = entry->path, .listings = listings};
    bool prefers_text = cJSON_IsTrue(json_member(wish, "prefers_text"));
    correction fix;
    return read_correction(wish, &fix, error) && was_seen(entry, &place, wish, error) &&
           sidecar_edits_plan(files, &place, &fix, prefers_text, error) &&
           holds_files(library, files, error) && sidecar_edits_apply(files, error);
}

static void edit_photo(library *library, const cJSON *document, const cJSON *wish,
                       listings *listings, outcome *outcome) {
    refusal refusal;
    caption_entries *found = library_entry(library, json_text(wish, "id"), &refusal);
    if (!found) {
        add_failure(outcome, "a photo", refusal.message);
        return;
    }
    const caption_entry *entry = caption_entries_at(found, 0);
    photo_edit *edit = must(malloc(sizeof *edit));
    *edit = (photo_edit){.id = entry->id, .photo = format("%s", entry->path)};
    caption_error error;
    bool is_written = write_correction(library, entry, listings, wish, &edit->files, &error);
    if (!is_written)
        add_failure(outcome, library_name(library, entry->path), error.message);
    if (is_written && edit->files.count > 0) {
        undo_step *step =
            step_for(library, json_text(document, "step"), json_text(document, "label"));
        edit->earlier = step->last;
        step->last = edit;
    } else {
        free_edit(edit);
    }
    add_id(outcome, entry->id);
    caption_entries_free(found);
}

static bool edit_photos(library *library, const cJSON *document, buffer *body, refusal *refusal) {
    const cJSON *wishes = json_member(document, "edits"), *wish;
    if (!cJSON_IsArray(wishes) || !is_text(json_member(document, "step")) ||
        !is_text(json_member(document, "label")))
        return refuse(refusal, 400,
                      "give a list of \"edits\", and the texts \"step\" and \"label\"");
    outcome outcome = {cJSON_CreateArray(), cJSON_CreateArray()};
    pthread_mutex_lock(&library->edit_lock);
    listings *listings = listings_within(library->folder);
    cJSON_ArrayForEach(wish, wishes) {
        edit_photo(library, document, wish, listings, &outcome);
    }
    listings_free(listings);
    send_outcome(library, &outcome, body);
    pthread_mutex_unlock(&library->edit_lock);
    return true;
}

bool library_edit(library *library, const incoming *incoming, buffer *body, refusal *refusal) {
    request request = {0};
    bool is_answered = request_parse_json(&request, incoming->body, incoming->size, refusal) &&
                       edit_photos(library, request.document, body, refusal);
    request_free(&request);
    return is_answered;
}

/* A file that has changed since is left as it is, and so the step is dropped in any case. */
bool library_undo(library *library, const incoming *incoming, buffer *body, refusal *refusal) {
    (void)incoming, (void)refusal;
    outcome outcome = {cJSON_CreateArray(), cJSON_CreateArray()};
    pthread_mutex_lock(&library->edit_lock);
    undo_step *step = library->last_step;
    if (step) {
        for (const photo_edit *edit = step->last; edit; edit = edit->earlier) {
            caption_error error;
            if (!holds_files(library, &edit->files, &error) ||
                !sidecar_edits_revert(&edit->files, &error))
                add_failure(&outcome, library_name(library, edit->photo), error.message);
            add_id(&outcome, edit->id);
        }
        library->last_step = step->earlier;
        step->earlier = NULL;
        free_steps(step);
    }
    send_outcome(library, &outcome, body);
    pthread_mutex_unlock(&library->edit_lock);
    return true;
}
