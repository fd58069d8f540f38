/* Puts a pulled model into the user's cache. Unfinished work waits in caption/pulling, where no
 * model is looked for, and a model takes its name only when it is whole and on the disk. */
#include "base/folder.h"
#include "base/input.h"
#include "import/hub_settings.h"
#include "import/kit.h"
#include "import/sha256.h"
#include "model/places.h"
#include "platform/files.h"
#include "platform/folders.h"
#include "platform/process.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

enum { LONGEST_NAME = 100, WAIT_MILLISECONDS = 100 };

typedef struct {
    const char *name;
    kit kit;
    kit_inputs inputs;
    pull_observer observer;
    caption_error *error;
    char model[LONGEST_PATH], aside[LONGEST_PATH], lock[LONGEST_PATH],
        downloads[MOST_KIT_FILES][LONGEST_PATH];
} pull;

static bool cannot_write(const pull *self, const char *path) {
    return PULL_FAILED(self->error, "%.160s cannot be written: %s", path, failure_text(errno));
}

static bool announce(const pull *self, caption_pull_stage stage) {
    return pull_report(self->observer, (caption_pull_progress){.stage = stage}, self->error);
}

/* Names a file in the cache, and makes its folders. */
static bool place(const pull *self, char *path, const char *pattern, const char *name) {
    char below[LONGEST_NAME + 64];
    snprintf(below, sizeof below, pattern, name);
    if (!cache_path(below, path))
        return PULL_FAILED(self->error, "there is no cache: set " CACHE_VARIABLES);
    char folder[LONGEST_PATH];
    snprintf(folder, sizeof folder, "%.*s", (int)(path_name(path) - path - 1), path);
    return create_folders(folder) || cannot_write(self, folder);
}

static bool wait_for_turn(const pull *self, FILE *lock) {
    for (lock_outcome outcome; (outcome = try_lock(lock)) != LOCK_TAKEN;) {
        if (outcome == LOCK_UNAVAILABLE)
            return cannot_write(self, self->lock);
        if (!announce(self, CAPTION_PULL_WAITING))
            return false;
        pause_for(WAIT_MILLISECONDS);
    }
    return true;
}

/* False only if it could not be told. */
static bool check(const pull *self, int index, bool *is_pinned) {
    char digits[SHA256_DIGITS + 1];
    if (index == KIT_WEIGHTS && !announce(self, CAPTION_PULL_CHECKING))
        return false;
    if (!sha256_of(self->inputs.streams[index], digits, self->error))
        return false;
    *is_pinned = strcmp(digits, self->kit.published[index].sha256) == 0;
    return true;
}

static bool store(const pull *self, const model_writer *writer) {
    FILE *stream = open_file(self->aside, TO_WRITE);
    if (!stream)
        return cannot_write(self, self->model);
    bool stored = writer_save(writer, stream) && sync_stream(stream);
    if (stored)
        stored = move_file(self->aside, self->model);
    if (!stored)
        cannot_write(self, self->model);
    fclose(stream);
    remove_file(self->aside);
    return stored;
}

static bool install(const pull *self) {
    if (!announce(self, CAPTION_PULL_CONVERTING))
        return false;
    model_writer writer;
    bool installed = kit_convert(&self->kit, &self->inputs, self->name, &writer, self->error);
    if (installed)
        installed = store(self, &writer);
    writer_free(&writer);
    return installed;
}

/* SigLIP's kit was trained on the published weights, and fits no others. */
static bool takes_fine_tunes(const pull *self) {
    return self->kit.family == FAMILY_SMOLVLM;
}

static bool take_from_folder(pull *self, int index, const char *folder) {
    const hub_file *wanted = &self->kit.published[index];
    char path[LONGEST_PATH];
    snprintf(path, sizeof path, "%s/%s", folder, wanted->name);
    caption_error cause;
    size_t *size = &self->inputs.sizes[index];
    self->inputs.streams[index] = input_open(path, size, CAPTION_BAD_INPUT, &cause);
    if (!self->inputs.streams[index])
        return PULL_FAILED(self->error, "%.160s: %.80s", path, cause.message);
    bool is_pinned = false;
    if (*size == wanted->bytes && !check(self, index, &is_pinned))
        return false;
    self->inputs.is_fine_tune |= !is_pinned;
    if (is_pinned || takes_fine_tunes(self))
        return true;
    return PULL_FAILED(self->error, "%.100s is not that of %.60s at %.12s: its %s differs", path,
                       wanted->repository, wanted->revision,
                       *size == wanted->bytes ? "SHA-256" : "size");
}

/* What an earlier pull left may be damaged, so a resumed download gets a second try. */
static bool download(const pull *self, int index) {
    FILE *stream = self->inputs.streams[index];
    pull_observer observer = self->observer;
    for (int i = 0; i < self->kit.count; i++) {
        observer.earlier_bytes += i < index ? self->kit.published[i].bytes : 0;
        observer.total_bytes += self->kit.published[i].bytes;
    }
    fseeko(stream, 0, SEEK_END);
    for (int tries = ftello(stream) > 0 ? 2 : 1; tries > 0; tries--) {
        bool is_pinned = false;
        if (!hub_download(&self->kit.published[index], stream, observer, self->error))
            return false;
        if (!check(self, index, &is_pinned))
            return false;
        if (is_pinned)
            return true;
        if (!truncate_stream(stream, 0))
            return cannot_write(self, self->downloads[index]);
    }
    return PULL_FAILED(self->error, "the download's SHA-256 is not the pinned one; it was removed");
}

static bool take_from_download(pull *self, int index) {
    FILE *stream = open_file(self->downloads[index], TO_READ_AND_APPEND);
    if (!stream)
        return cannot_write(self, self->downloads[index]);
    self->inputs.streams[index] = stream;
    bool is_whole = download(self, index);
    /* A part is kept to resume from, unless it has filled the disk. */
    file_info info;
    if (ferror(stream) || (inspect_stream(stream, &info) && info.size == 0))
        remove_file(self->downloads[index]);
    return is_whole;
}

/* The cache of the hub's own client is only read, and a damaged copy in it is passed over. */
static bool take_from_hub(pull *self, int index) {
    self->inputs.sizes[index] = self->kit.published[index].bytes;
    self->inputs.streams[index] = hub_open_cached(&self->kit.published[index]);
    if (!self->inputs.streams[index])
        return take_from_download(self, index);
    bool is_pinned = false;
    if (!check(self, index, &is_pinned))
        return false;
    if (is_pinned)
        return true;
    fclose(self->inputs.streams[index]);
    self->inputs.streams[index] = NULL;
    return take_from_download(self, index);
}

static bool make_model(pull *self, const char *folder) {
    bool may_differ = folder && takes_fine_tunes(self);
    if (!may_differ && kit_has_made(&self->kit, self->model))
        return true;
    for (int i = 0; i < self->kit.count; i++) {
        bool is_taken = folder ? take_from_folder(self, i, folder) : take_from_hub(self, i);
        if (!is_taken)
            return false;
    }
    return install(self);
}

static bool pull_in_turn(pull *self, const char *folder) {
    FILE *lock = open_file(self->lock, TO_READ_AND_APPEND);
    if (!lock)
        return cannot_write(self, self->lock);
    bool pulled = wait_for_turn(self, lock);
    if (pulled)
        pulled = make_model(self, folder);
    for (int i = 0; i < self->kit.count; i++) {
        if (self->inputs.streams[i])
            fclose(self->inputs.streams[i]);
        if (pulled)
            remove_file(self->downloads[i]);
    }
    fclose(lock);
    return pulled;
}

static bool place_all(pull *self) {
    const struct {
        char *path;
        const char *pattern;
    } files[] = {{self->model, CACHED_MODELS "/%s" MODEL_SUFFIX},
                 {self->aside, "caption/pulling/%s.converted"},
                 {self->lock, "caption/pulling/%s.lock"},
                 {self->downloads[KIT_WEIGHTS], "caption/pulling/%s.download"},
                 {self->downloads[KIT_CONFIG], "caption/pulling/%s.config"},
                 {self->downloads[KIT_TOKENIZER], "caption/pulling/%s.tokenizer"}};
    for (int i = 0; i < COUNT_OF(files); i++)
        if (!place(self, files[i].path, files[i].pattern, self->name))
            return false;
    return true;
}

static bool pull_named(pull *self, const char *name, const char *folder) {
    char path[LONGEST_PATH];
    if (path_name(name) != name || strlen(name) > LONGEST_NAME || *name == '.' ||
        names_a_pair(name))
        return FAIL(self->error, CAPTION_BAD_OPTION, "no model of that name can be pulled");
    bool has_kit = find_installed(name, KIT_SUFFIX, path);
    if (!has_kit && !folder && find_installed(name, MODEL_SUFFIX, path))
        return true;
    if (!has_kit && !folder)
        return FAIL(self->error, CAPTION_BAD_OPTION, "no model of that name can be pulled");
    bool is_open = has_kit ? kit_open(&self->kit, path, self->error)
                           : kit_open_for(&self->kit, folder, self->error);
    if (!is_open || !sha256_load(self->error))
        return false;
    if (!place_all(self))
        return false;
    return pull_in_turn(self, folder);
}

caption_status caption_pull(const char *name, const char *folder, caption_pull_listener *listener,
                            void *data, caption_error *error) {
    caption_error unread;
    pull self = {name, .observer = {listener, .data = data}, .error = error ? error : &unread};
    bool pulled = pull_named(&self, name, folder);
    model_file_close(&self.kit.file);
    return pulled ? CAPTION_OK : self.error->status;
}
