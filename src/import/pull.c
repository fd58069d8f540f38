/* Puts a pulled model into the user's cache. Unfinished work waits in caption/pulling, where no
 * model is looked for, and a model takes its name only when it is whole and on the disk. */
#include "base/input.h"
#include "import/kit.h"
#include "import/sha256.h"
#include "model/places.h"
#include "platform/files.h"
#include "platform/folders.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_NAME = 100, WAIT_MICROSECONDS = 100000 };

typedef struct {
    kit kit;
    pull_observer observer;
    caption_error *error;
    char model[PATH_MAX], aside[PATH_MAX], download[PATH_MAX], lock[PATH_MAX];
} pull;

static bool cannot_write(const pull *self, const char *path) {
    return PULL_FAILED(self->error, "%.160s cannot be written: %s", path, strerror(errno));
}

static bool announce(const pull *self, caption_pull_stage stage) {
    return pull_report(self->observer, (caption_pull_progress){.stage = stage}, self->error);
}

/* Names a file in the cache, and makes its folders. */
static bool place(const pull *self, char *path, const char *pattern, const char *name) {
    char below[LONGEST_NAME + 64];
    snprintf(below, sizeof below, pattern, name);
    if (!cache_path(below, path))
        return PULL_FAILED(self->error, "there is no cache: set HOME or XDG_CACHE_HOME");
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (access(path, F_OK) != 0 && mkdir(path, 0777) != 0 && errno != EEXIST)
            return cannot_write(self, path);
    }
    return true;
}

static bool wait_for_turn(const pull *self, int lock) {
    for (lock_outcome outcome; (outcome = try_lock(lock)) != LOCK_TAKEN;) {
        if (outcome == LOCK_UNAVAILABLE)
            return cannot_write(self, self->lock);
        if (!announce(self, CAPTION_PULL_WAITING))
            return false;
        usleep(WAIT_MICROSECONDS);
    }
    return true;
}

/* False only if it could not be told. */
static bool check(const pull *self, FILE *weights, bool *is_pinned) {
    char digits[SHA256_DIGITS + 1];
    if (!announce(self, CAPTION_PULL_CHECKING))
        return false;
    if (!sha256_of(weights, digits, self->error))
        return false;
    *is_pinned = strcmp(digits, self->kit.sha256) == 0;
    return true;
}

static bool store(const pull *self, const model_writer *writer) {
    FILE *stream = fopen(self->aside, "we");
    if (!stream)
        return cannot_write(self, self->model);
    bool stored = writer_save(writer, stream) && fsync(fileno(stream)) == 0;
    if (stored)
        stored = rename(self->aside, self->model) == 0;
    if (!stored)
        cannot_write(self, self->model);
    fclose(stream);
    unlink(self->aside);
    return stored;
}

static bool install(const pull *self, FILE *weights) {
    if (!announce(self, CAPTION_PULL_CONVERTING))
        return false;
    model_writer writer;
    bool installed = kit_convert(&self->kit, weights, &writer, self->error);
    if (installed)
        installed = store(self, &writer);
    writer_free(&writer);
    return installed;
}

static bool pull_from_folder(const pull *self, const char *folder) {
    const hub_file *wanted = &self->kit.weights;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, wanted->name);
    caption_error cause;
    size_t size;
    FILE *weights = input_open(path, &size, CAPTION_BAD_INPUT, &cause);
    if (!weights)
        return PULL_FAILED(self->error, "%.160s: %.80s", path, cause.message);
    bool is_pinned = false;
    bool pulled = size != wanted->bytes || check(self, weights, &is_pinned);
    if (pulled && !is_pinned)
        pulled = PULL_FAILED(self->error, "%.100s is not that of %.60s at %.12s: its %s differs",
                             path, wanted->repository, wanted->revision,
                             size == wanted->bytes ? "SHA-256" : "size");
    if (pulled)
        pulled = install(self, weights);
    fclose(weights);
    return pulled;
}

/* What an earlier pull left may be damaged, so a resumed download gets a second try. */
static bool download(const pull *self, FILE *weights) {
    fseeko(weights, 0, SEEK_END);
    for (int tries = ftello(weights) > 0 ? 2 : 1; tries > 0; tries--) {
        bool is_pinned = false;
        if (!hub_download(&self->kit.weights, weights, self->observer, self->error))
            return false;
        if (!check(self, weights, &is_pinned))
            return false;
        if (is_pinned)
            return true;
        if (ftruncate(fileno(weights), 0) != 0)
            return cannot_write(self, self->download);
    }
    return PULL_FAILED(self->error, "the download's SHA-256 is not the pinned one; it was removed");
}

static bool pull_from_hub(const pull *self) {
    FILE *weights = fopen(self->download, "a+e");
    if (!weights)
        return cannot_write(self, self->download);
    bool pulled = download(self, weights);
    if (pulled)
        pulled = install(self, weights);
    /* A part is kept to resume from, unless it has filled the disk. */
    struct stat info;
    if (ferror(weights) || (fstat(fileno(weights), &info) == 0 && info.st_size == 0))
        unlink(self->download);
    fclose(weights);
    return pulled;
}

static bool pull_in_turn(const pull *self, const char *folder) {
    int lock = open(self->lock, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock < 0)
        return cannot_write(self, self->lock);
    bool pulled = wait_for_turn(self, lock);
    if (pulled && !kit_has_made(&self->kit, self->model))
        pulled = folder ? pull_from_folder(self, folder) : pull_from_hub(self);
    if (pulled)
        unlink(self->download);
    close(lock);
    return pulled;
}

static bool pull_named(pull *self, const char *name, const char *folder) {
    char path[PATH_MAX];
    bool is_name = !strchr(name, '/') && strlen(name) <= LONGEST_NAME;
    if (!is_name || !find_installed(name, KIT_SUFFIX, path)) {
        if (is_name && find_installed(name, MODEL_SUFFIX, path))
            return true;
        return FAIL(self->error, CAPTION_BAD_OPTION, "no model of that name can be pulled");
    }
    if (!kit_open(&self->kit, path, self->error) || !sha256_load(self->error))
        return false;
    if (!place(self, self->model, CACHED_MODELS "/%s" MODEL_SUFFIX, name) ||
        !place(self, self->aside, "caption/pulling/%s.converted", name) ||
        !place(self, self->download, "caption/pulling/%s.download", name) ||
        !place(self, self->lock, "caption/pulling/%s.lock", name))
        return false;
    return pull_in_turn(self, folder);
}

caption_status caption_pull(const char *name, const char *folder, caption_pull_listener *listener,
                            void *data, caption_error *error) {
    caption_error unread;
    pull self = {.observer = {listener, data}, .error = error ? error : &unread};
    bool pulled = pull_named(&self, name, folder);
    model_file_close(&self.kit.file);
    return pulled ? CAPTION_OK : self.error->status;
}
