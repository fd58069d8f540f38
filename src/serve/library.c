/* Opens a library, and keeps its index up to date on a thread of its own. */
#include "platform/files.h"
#include "serve/library_state.h"

#include "report/paths.h"

#include <errno.h>
#include <string.h>

static bool hear_progress(const caption_index_progress *progress, void *data) {
    library *library = data;
    library_scan *scan = &library->scan;
    pthread_mutex_lock(&scan->lock);
    if (progress->failure && scan->unread_count++ == 0) {
        free(scan->first_unread);
        scan->first_unread =
            format("%s: %s", library_name(library, progress->path), progress->failure);
    }
    scan->done = progress->done;
    scan->total = progress->total;
    bool goes_on = !scan->is_stopped;
    pthread_mutex_unlock(&scan->lock);
    return goes_on;
}

static void begin_stage(library_scan *scan, bool is_checking) {
    pthread_mutex_lock(&scan->lock);
    scan->is_checking = is_checking;
    scan->done = scan->total = 0;
    if (!is_checking)
        scan->unread_count = 0;
    pthread_mutex_unlock(&scan->lock);
}

/* Notes how the last scan ended, and waits until another is wanted. False if none ever will be. */
static bool await_wish(library_scan *scan, const caption_error *failure) {
    pthread_mutex_lock(&scan->lock);
    scan->failure = *failure;
    scan->is_running = false;
    while (!scan->is_wanted && !scan->is_stopped)
        pthread_cond_wait(&scan->changed, &scan->lock);
    bool goes_on = !scan->is_stopped;
    scan->is_running = goes_on;
    scan->is_wanted = false;
    pthread_mutex_unlock(&scan->lock);
    return goes_on;
}

static void *keep_scanning(void *data) {
    library *library = data;
    library_scan *scan = &library->scan;
    caption_error error = {0};
    while (await_wish(scan, &error)) {
        begin_stage(scan, false);
        if (caption_index_refresh(scan->index, hear_progress, library, &error) != CAPTION_OK)
            continue;
        begin_stage(scan, true);
        if (caption_index_check(scan->index, hear_progress, library, &error) == CAPTION_OK)
            error = (caption_error){0};
    }
    return NULL;
}

static void signal_scan(library_scan *scan, bool *flag) {
    pthread_mutex_lock(&scan->lock);
    *flag = true;
    pthread_cond_signal(&scan->changed);
    pthread_mutex_unlock(&scan->lock);
}

void library_want_scan(library *library) {
    signal_scan(&library->scan, &library->scan.is_wanted);
}

bool library_status(library *library, const incoming *incoming, buffer *body, refusal *refusal) {
    (void)incoming, (void)refusal;
    library_scan *scan = &library->scan;
    cJSON *status = cJSON_CreateObject();
    json_add_text(status, "name", path_name(library->folder));
    json_add_text(status, "model", caption_model_name(library->model));
    library_note_undo(library, status);
    pthread_mutex_lock(&scan->lock);
    cJSON_AddBoolToObject(status, "scanning", scan->is_wanted || scan->is_running);
    cJSON_AddBoolToObject(status, "checking", scan->is_running && scan->is_checking);
    cJSON_AddNumberToObject(status, "done", (double)scan->done);
    cJSON_AddNumberToObject(status, "total", (double)scan->total);
    cJSON_AddNumberToObject(status, "unread", (double)scan->unread_count);
    if (scan->unread_count > 0)
        json_add_text(status, "first_unread", scan->first_unread);
    if (scan->failure.status != CAPTION_OK)
        json_add_text(status, "error", scan->failure.message);
    pthread_mutex_unlock(&scan->lock);
    send_line(body, status);
    return true;
}

bool library_rescan(library *library, const incoming *incoming, buffer *body, refusal *refusal) {
    library_want_scan(library);
    return library_status(library, incoming, body, refusal);
}

static bool find_folder(library *library, const char *given, caption_error *error) {
    file_info info;
    library->folder = real_path(given);
    if (!library->folder || !inspect_file(library->folder, &info))
        return BAD_INPUT(error, "%s", failure_text(errno));
    if (!info.is_folder)
        return BAD_INPUT(error, "is not a folder");
    return true;
}

static bool open_parts(library *library, const library_settings *settings, caption_error *error) {
    if (!find_folder(library, settings->folder, error))
        return false;
    library->model = caption_model_open(settings->model, error);
    if (!library->model)
        return false;
    const char *folder = library->folder;
    caption_index_setup setup = {&folder, 1, .file = settings->index_file,
                                 .threads = settings->threads};
    library->scan.index = caption_index_open(library->model, &setup, error);
    if (!library->scan.index)
        return false;
    library->index = caption_index_open(library->model, &setup, error);
    if (!library->index)
        return false;
    library->context = caption_context_new(library->model, settings->threads, error);
    if (!library->context)
        return false;
    library_scan *scan = &library->scan;
    scan->is_started = pthread_create(&scan->thread, NULL, keep_scanning, library) == 0;
    if (!scan->is_started)
        return OUT_OF_MEMORY(error);
    return true;
}

library *library_open(const library_settings *settings, caption_error *error) {
    library *library = must(malloc(sizeof *library));
    *library = (struct library){
        .scan = {.lock = PTHREAD_MUTEX_INITIALIZER,
                 .changed = PTHREAD_COND_INITIALIZER,
                 .is_wanted = true},
        .index_lock = PTHREAD_MUTEX_INITIALIZER,
        .context_lock = PTHREAD_MUTEX_INITIALIZER,
        .decoding_lock = PTHREAD_MUTEX_INITIALIZER,
        .decoding_ended = PTHREAD_COND_INITIALIZER,
        .free_decoders = settings->threads + 1,
        .edit_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    if (open_parts(library, settings, error))
        return library;
    library_free(library);
    return NULL;
}

void library_free(library *library) {
    if (!library)
        return;
    signal_scan(&library->scan, &library->scan.is_stopped);
    if (library->scan.is_started)
        pthread_join(library->scan.thread, NULL);
    library_forget_edits(library);
    caption_context_free(library->context);
    caption_index_free(library->index);
    caption_index_free(library->scan.index);
    caption_model_free(library->model);
    free(library->scan.first_unread);
    free(library->folder);
    free(library);
}
