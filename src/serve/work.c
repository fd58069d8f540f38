/* A served request's way: its pictures are read, then described, and then make its record. */
#include "serve/job.h"
#include "serve/job_record.h"

#include <string.h>

typedef struct {
    job *job;
    caption_image *images[CAPTION_MAX_PICTURES];
    caption_job *tasks; /* its part of the batch */
    int task_count;
    caption_error error;
} work;

static bool read_images(work *work) {
    const request *request = work->job->request;
    int side = caption_options_input_side(work->job->options);
    int64_t pixels = 0;
    for (int i = 0; i < request->picture_count; i++) {
        if (work->job->is_cancelled)
            return FAIL(&work->error, CAPTION_STOPPED, "the client has left");
        caption_error own;
        const upload *picture = &request->pictures[i];
        caption_image *image = caption_image_decode(picture->bytes, picture->size, side, &own);
        if (!image && request->picture_count > 1)
            return FAIL(&work->error, own.status, "picture %d: %s", i + 1, own.message);
        if (!image)
            return FAIL(&work->error, own.status, "%s", own.message);
        work->images[i] = image;
        pixels += (int64_t)caption_image_width(image) * caption_image_height(image);
        if (pixels > CAPTION_MAX_PIXELS)
            return BAD_INPUT(&work->error, "together the pictures are over the limit of %d pixels",
                             CAPTION_MAX_PIXELS);
    }
    return true;
}

/* The last message's text is the options' question, and its last picture is the task's own. */
static bool add_conversation(work *work) {
    const chat *chat = &work->job->request->chat;
    caption_options *options = work->job->options;
    const caption_image *const *images = (const caption_image *const *)work->images;
    const message *last = &chat->messages[chat->message_count - 1];
    for (const message *own = chat->messages; own < last; own++) {
        if (caption_options_add_message(options, own->role, own->text, images, own->picture_count,
                                        &work->error))
            return false;
        images += own->picture_count;
    }
    int others = last->picture_count - 1;
    if (others > 0 &&
        caption_options_add_message(options, last->role, "", images, others, &work->error))
        return false;
    work->tasks[work->task_count++] =
        (caption_job){others < 0 ? NULL : images[others], .options = options};
    return true;
}

static void list_tasks(work *work) {
    const job *job = work->job;
    if (!read_images(work))
        return;
    if (job->request->is_conversation) {
        add_conversation(work);
        return;
    }
    for (int i = 0; i < job->request->picture_count; i++)
        work->tasks[work->task_count++] = (caption_job){work->images[i], .options = job->options};
}

static void note_ending(job *job, const caption_ending *ending) {
    if (!ending)
        return;
    job->tokens = (token_counts){ending->prompt_tokens, ending->cached_tokens,
                                 .written = ending->written_tokens};
    job->is_cut |= strcmp(ending->reason, "length") == 0;
}

/* NULL on failure. */
static cJSON *record_of(work *work) {
    cJSON *record = NULL;
    for (const caption_job *task = work->tasks; task < work->tasks + work->task_count; task++) {
        cJSON *own = NULL;
        work->error = task->error;
        if (task->result)
            own = served_record(work->job->request, task->result, task->image, &work->error);
        if (!own) {
            cJSON_Delete(record);
            return NULL;
        }
        if (!request_is_composed(work->job->request) || work->job->request->is_conversation)
            note_ending(work->job, caption_result_ending(task->result));
        if (record)
            join_records(record, own);
        else
            record = own;
    }
    return record;
}

/* False if the job is to be done again. */
static bool finish(work *work) {
    cJSON *record = record_of(work);
    for (int i = 0; i < work->task_count; i++)
        caption_result_free(work->tasks[i].result);
    for (int i = 0; i < CAPTION_MAX_PICTURES; i++)
        caption_image_free(work->images[i]);
    if (work->error.status == CAPTION_STOPPED && !work->job->is_cancelled)
        return false;
    refusal failure;
    refuse_for(&failure, &work->error);
    job_finish(work->job, record, &failure);
    return true;
}

int run_jobs(caption_context *context, job **jobs, int count) {
    work works[MOST_BATCHED] = {0};
    caption_job tasks[MOST_BATCHED * CAPTION_MAX_PICTURES];
    int task_count = 0, unfinished = 0;
    for (int i = 0; i < count; i++) {
        works[i].job = jobs[i];
        works[i].tasks = tasks + task_count;
        list_tasks(&works[i]);
        task_count += works[i].task_count;
    }
    caption_describe_batch(context, tasks, task_count);
    for (int i = 0; i < count; i++)
        if (!finish(&works[i]))
            jobs[unfinished++] = works[i].job;
    return unfinished;
}
