/* check_sharing MODEL PHOTO: texts that share work get what they would alone. A pacer is asked at
 * each layer, so its calls count the work that a context does. */
#include "../check.h"
#include "base/base.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

enum { WRITERS = 4 };
static const char *const QUESTIONS[WRITERS] = {"Why?", "What is it?", "Who?", "Where is the cat?"};
static const char *const LIMITS[WRITERS] = {"40", "70", "90", "60"};

typedef struct {
    const caption_image *image;
    caption_context *context;
    caption_options *options;
    caption_result *alone, *result;
    caption_error error;
    int calls, last_call; /* of its pacer, which then stops it; or 0 */
    bool has_begun;
    pthread_t thread;
} writer;

static caption_batcher *batcher;
static atomic_int begun;

static int pace(bool is_language_model, void *data) {
    writer *self = data;
    CHECK(is_language_model);
    return ++self->calls == self->last_call ? 0 : 1;
}

/* The first to have a word keeps its seat, and so holds up the passes, until all have come. */
static bool wait_for_all(const char *piece, void *data) {
    (void)piece;
    writer *self = data;
    if (self->has_begun)
        return true;
    self->has_begun = true;
    if (begun++ == 0)
        while (caption_batcher_waiting(batcher) < WRITERS - 1)
            sched_yield();
    return true;
}

static void *write_text(void *data) {
    writer *self = data;
    self->calls = 0;
    self->result = caption_describe(self->context, self->image, self->options, &self->error);
    return NULL;
}

static void check_same(const caption_result *one, const caption_result *other) {
    CHECK(one && other);
    const caption_sentence *a = caption_result_sentence(one, 0);
    const caption_sentence *b = caption_result_sentence(other, 0);
    CHECK(strcmp(a->text, b->text) == 0 && a->confidence == b->confidence);
    for (int word = 0; word < a->word_count; word++)
        for (int cell = 0; cell < a->rows * a->columns; cell++)
            CHECK(caption_sentence_word(a, word)->attention[cell] ==
                  caption_sentence_word(b, word)->attention[cell]);
}

/* Returns the pacer's calls. */
static int check_drafts(writer *writers, const caption_image *const *images) {
    caption_job jobs[WRITERS];
    for (int i = 0; i < WRITERS; i++)
        jobs[i] = (caption_job){images[i], .options = writers[i].options};
    writers->calls = 0;
    CHECK(caption_describe_batch(writers->context, jobs, WRITERS) == CAPTION_OK);
    for (int i = 0; i < WRITERS; i++) {
        check_same(jobs[i].result, writers[i].alone);
        caption_result_free(jobs[i].result);
    }
    return writers->calls;
}

/* Returns the pacers' calls. The first writer makes the passes, until it ends or is stopped. */
static int check_threads(writer *writers) {
    begun = 0;
    for (writer *own = writers; own < writers + WRITERS; own++) {
        own->has_begun = false;
        CHECK(pthread_create(&own->thread, NULL, write_text, own) == 0);
        while (begun == 0)
            sched_yield();
    }
    int calls = 0;
    for (writer *own = writers; own < writers + WRITERS; own++) {
        pthread_join(own->thread, NULL);
        if (own->last_call)
            CHECK(!own->result && own->error.status == CAPTION_STOPPED);
        else
            check_same(own->result, own->alone);
        caption_result_free(own->result);
        calls += own->calls;
    }
    CHECK(caption_batcher_waiting(batcher) == 0);
    return calls;
}

static void check_batcher(writer *writers) {
    int apart = 0, first_apart = 0;
    batcher = caption_batcher_new(NULL);
    for (writer *own = writers + WRITERS - 1; own >= writers; own--) {
        caption_context_set_batcher(own->context, batcher);
        write_text(own);
        check_same(own->result, own->alone);
        caption_result_free(own->result);
        apart += first_apart = own->calls;
        caption_options_set_listener(own->options, wait_for_all, own);
    }
    CHECK(check_threads(writers) < apart * 4 / 5);
    for (int i = 0; i < 5; i++) { /* within a pass, and between two */
        writers[0].last_call = first_apart * 3 / 4 + i;
        writers[2].last_call = 30 + i;
        check_threads(writers);
    }
    caption_batcher_free(batcher);
}

int main(int count, char **words) {
    CHECK(count == 3);
    caption_model *model = caption_model_open(words[1], NULL);
    CHECK(model);
    writer writers[WRITERS] = {0};
    const caption_image *copies[WRITERS], *same[WRITERS];
    for (int i = 0; i < WRITERS; i++) {
        writer *own = &writers[i];
        own->image = copies[i] = caption_image_open(words[2], 64, NULL);
        same[i] = copies[0];
        own->context = caption_context_new(model, 2, NULL);
        own->options = caption_options_new(model, NULL);
        CHECK(caption_options_set(own->options, "ask", QUESTIONS[i], NULL) == CAPTION_OK);
        CHECK(caption_options_set(own->options, "max-tokens", LIMITS[i], NULL) == CAPTION_OK);
        CHECK(caption_options_set(own->options, "min-words", "90", NULL) == CAPTION_OK);
        CHECK(caption_options_set(own->options, "effort", "low", NULL) == CAPTION_OK);
        caption_context_set_pacer(own->context, pace, own);
        write_text(own);
        own->alone = own->result;
    }
    CHECK(check_drafts(writers, same) < check_drafts(writers, copies));
    check_batcher(writers);
    for (writer *own = writers; own < writers + WRITERS; own++) {
        caption_result_free(own->alone);
        caption_options_free(own->options);
        caption_context_free(own->context);
        caption_image_free((caption_image *)own->image);
    }
    caption_model_free(model);
    return 0;
}
