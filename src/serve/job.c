#include "serve/job.h"

enum { POLL_NANOSECONDS = 50 * 1000 * 1000, SECOND = 1000 * 1000 * 1000 };

static bool is_heard_in_pieces(const request *request) {
    return request->is_streamed && !request_is_composed(request) && !request->record.raw &&
           !request->chat.tool;
}

static bool asks_for_language_model(const request *request) {
    if (settings_need_language_model(&request->settings))
        return true;
    if (request->stop_count > 0 && !request_is_composed(request))
        return true;
    return request->is_conversation &&
           (request->chat.message_count > 1 || request->picture_count > 1);
}

bool job_can_share_a_batch(const job *job) {
    const request *request = job->request;
    return request->picture_count == 1 && !settings_change_any(&request->settings) &&
           !asks_for_language_model(request);
}

static bool hear_piece(const char *piece, void *data) {
    job *job = data;
    if (is_heard_in_pieces(job->request)) {
        pthread_mutex_lock(&job->lock);
        SCOPED char *so_far = job->unsent;
        job->unsent = format("%s%s", so_far ? so_far : "", piece);
        pthread_cond_signal(&job->changed);
        pthread_mutex_unlock(&job->lock);
    }
    return !job->is_cancelled;
}

bool job_init(job *job, const request *request, served_model *model, refusal *refusal) {
    caption_error error;
    *job = (struct job){request, model, request_options(request, model->model, &error),
                        .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    if (!job->options)
        return refuse_for(refusal, &error);
    job->is_for_language_model =
        caption_model_is_language_model(model->model) || asks_for_language_model(request);
    caption_options_set_listener(job->options, hear_piece, job);
    return true;
}

void job_finish(job *job, cJSON *record, const refusal *failure) {
    pthread_mutex_lock(&job->lock);
    job->record = record;
    if (!record)
        job->failure = *failure;
    job->is_done = true;
    pthread_cond_signal(&job->changed);
    pthread_mutex_unlock(&job->lock);
}

bool job_poll(job *job, char **text) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + POLL_NANOSECONDS) / SECOND;
    until.tv_nsec = (until.tv_nsec + POLL_NANOSECONDS) % SECOND;
    pthread_mutex_lock(&job->lock);
    if (!job->is_done && !job->unsent)
        pthread_cond_timedwait(&job->changed, &job->lock, &until);
    *text = job->unsent;
    job->unsent = NULL;
    bool is_done = job->is_done;
    pthread_mutex_unlock(&job->lock);
    return is_done;
}

void job_free(job *job) {
    caption_options_free(job->options);
    cJSON_Delete(job->record);
    free(job->unsent);
}
