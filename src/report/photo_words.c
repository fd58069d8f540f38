#include "report/photo_words.h"

#include "platform/files.h"
#include "report/files.h"
#include "report/paths.h"

#include <errno.h>
#include <string.h>

static bool fail_for(const char *path, const caption_error *cause, caption_error *error) {
    SCOPED char *name = as_utf8(path_name(path));
    return FAIL(error, cause->status, "%s %s", name, cause->message);
}

static bool refuse(const char *path, const char *reason, caption_error *error) {
    caption_error cause;
    error_set(&cause, CAPTION_BAD_INPUT, "%s", reason);
    return fail_for(path, &cause, error);
}

static bool open_xmp(xmp_files *files, const photo_place *place, caption_error *error) {
    caption_error cause;
    if (xmp_files_open(files, place, &cause))
        return true;
    return fail_for(xmp_files_culprit(files, place), &cause, error);
}

/* As in a run over the whole folder: "a.txt" is the JPEG's, or else the first picture's. */
static char *text_path(const photo_place *place) {
    neighbours others = namesakes_of(place->listings, place->photo);
    bool gives_way = false;
    for (int i = 0; i < others.count; i++)
        gives_way |= has_photo_extension(others.names[i]) ||
                     strcmp(others.names[i], path_name(place->photo)) < 0;
    return text_sidecar_path(place, gives_way && has_optional_extension(place->photo));
}

static bool read_named(const char *path, sidecar_content *content, caption_error *error) {
    caption_error cause;
    return read_sidecar(path, content, &cause) || fail_for(path, &cause, error);
}

static bool read_beside(const photo_place *place, const char *path, sidecar_content *content,
                        caption_error *error) {
    caption_error cause;
    if (!listings_admit(place->listings, path, &cause))
        return fail_for(path, &cause, error);
    return read_named(path, content, error);
}

static bool read_text(char **description, const photo_place *place, caption_error *error) {
    SCOPED char *path = text_path(place);
    sidecar_content content;
    if (!read_beside(place, path, &content, error))
        return false;
    SCOPED char *text = sidecar_text(content);
    bool is_binary = strlen(content.bytes) < content.size;
    free(content.bytes);
    if (is_binary)
        return refuse(path, "is UTF-16 or binary; save it as UTF-8", error);
    *description = *text ? as_utf8(text) : NULL;
    return true;
}

bool photo_words_read_xmp(photo_words *words, const photo_place *place, caption_error *error) {
    *words = (photo_words){0};
    xmp_files files;
    bool is_open = open_xmp(&files, place, error);
    if (is_open)
        read_xmp_words(&files.sources, words);
    xmp_files_close(&files);
    return is_open;
}

bool photo_words_read(photo_words *words, const photo_place *place, caption_error *error) {
    char *text = NULL;
    if (!photo_words_read_xmp(words, place, error) || !read_text(&text, place, error))
        return false;
    if (text) {
        free(words->description);
        words->description = text;
        words->is_from_text = true;
    }
    return true;
}

void photo_words_free(photo_words *words) {
    free(words->description);
    cJSON_Delete(words->keywords);
    cJSON_Delete(words->removed_keywords);
}

static void add_edit(sidecar_edits *edits, const char *path, sidecar_content before,
                     const char *after) {
    char *bytes = memcpy(must(malloc(before.size + 1)), before.bytes, before.size + 1);
    edits->files[edits->count++] =
        (sidecar_edit){format("%s", path), {bytes, before.size}, format("%s", after)};
}

static bool shares_text_sidecar(const photo_place *place) {
    neighbours others = namesakes_of(place->listings, place->photo);
    for (int i = 0; i < others.count; i++)
        if (has_photo_extension(others.names[i]) && has_photo_extension(place->photo))
            return true;
    return false;
}

static bool plan_text(sidecar_edits *edits, const photo_place *place, const char *description,
                      bool may_be_new, caption_error *error) {
    SCOPED char *path = text_path(place);
    sidecar_content old;
    if (!read_beside(place, path, &old, error))
        return false;
    bool is_shared = shares_text_sidecar(place) || strcmp(path, place->photo) == 0;
    bool is_there = old.size > 0;
    SCOPED char *text = format("%s%s", description, strchr(old.bytes, '\r') ? "\r\n" : "\n");
    SCOPED char *as_shown = as_utf8(old.bytes);
    bool loses_letters = strcmp(as_shown, old.bytes) != 0 && strstr(description, "\ufffd");
    if (!is_shared && !loses_letters && (is_there || may_be_new))
        add_edit(edits, path, old, text);
    free(old.bytes);
    if (is_shared && is_there)
        return refuse(path, "also stands for another picture", error);
    if (loses_letters)
        return refuse(path, "is not UTF-8; retype the letters that are shown as \ufffd", error);
    return true;
}

static bool plan_each_kind(sidecar_edits *edits, const photo_place *place, xmp_files *files,
                           const correction *correction, bool prefers_text, caption_error *error) {
    xmp_sources *sources = &files->sources;
    const char *description = correction->description;
    bool has_xmp = has_xmp_sidecar(sources);
    if (description &&
        !plan_text(edits, place, description, prefers_text && !has_xmp && *description, error))
        return false;
    /* An empty text sidecar is free for the next run, so only XMP can record a deletion. */
    bool text_will_do = !description || (*description && edits->count > 0);
    if (!has_xmp && text_will_do && !correction->keywords && !correction->removed_keywords)
        return true;
    if (!has_xmp && sources->photo.has_broken_xmp)
        return refuse(place->photo, "has XMP that is not well-formed, which a sidecar would hide",
                      error);
    if (!plan_xmp_correction(sources, correction, error))
        return false;
    for (int i = 0; i < sources->count; i++)
        if (sources->files[i].change.text)
            add_edit(edits, files->paths[i], sources->files[i].old, sources->files[i].change.text);
    return true;
}

bool sidecar_edits_plan(sidecar_edits *edits, const photo_place *place,
                        const correction *correction, bool prefers_text, caption_error *error) {
    *edits = (sidecar_edits){0};
    xmp_files files;
    bool planned = open_xmp(&files, place, error);
    if (planned)
        planned = plan_each_kind(edits, place, &files, correction, prefers_text, error);
    xmp_files_close(&files);
    return planned;
}

static sidecar_content content_of(const sidecar_edit *edit, bool is_after) {
    return is_after ? (sidecar_content){edit->after, strlen(edit->after)} : edit->before;
}

static bool is_ready(const char *path, sidecar_content expected, caption_error *error) {
    sidecar_content now;
    if (!read_named(path, &now, error))
        return false;
    bool is_same = now.size == expected.size && memcmp(now.bytes, expected.bytes, now.size) == 0;
    free(now.bytes);
    if (!is_same)
        return refuse(path, "has been changed in the meantime", error);
    if (is_read_only(path))
        return refuse(path, "is read-only", error);
    return true;
}

static bool store(const char *path, sidecar_content content, caption_error *error) {
    bool stored = content.size > 0 ? write_whole_file(path, content.bytes, content.size, true)
                                   : remove_file(path);
    if (stored)
        return true;
    SCOPED char *reason = format("cannot be written: %s", failure_text(errno));
    return refuse(path, reason, error);
}

static bool switch_files(const sidecar_edits *edits, bool to_after, caption_error *error) {
    const sidecar_edit *files = edits->files;
    for (int i = 0; i < edits->count; i++)
        if (!is_ready(files[i].path, content_of(&files[i], !to_after), error))
            return false;
    for (int i = 0; i < edits->count; i++) {
        if (store(files[i].path, content_of(&files[i], to_after), error))
            continue;
        for (int done = 0; done < i; done++)
            store(files[done].path, content_of(&files[done], !to_after), NULL);
        return false;
    }
    return true;
}

bool sidecar_edits_apply(const sidecar_edits *edits, caption_error *error) {
    return switch_files(edits, true, error);
}

bool sidecar_edits_revert(const sidecar_edits *edits, caption_error *error) {
    return switch_files(edits, false, error);
}

void sidecar_edits_free(sidecar_edits *edits) {
    for (int i = 0; i < edits->count; i++) {
        free(edits->files[i].path);
        free(edits->files[i].before.bytes);
        free(edits->files[i].after);
    }
    edits->count = 0;
}
