#include "cli/caption/audit.h"

#include "cli/caption/sidecars.h"
#include "cli/caption/table_file.h"
#include "platform/files.h"
#include "platform/process.h"
#include "report/photo_words.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

typedef struct {
    const input *input;
    cJSON *record; /* NULL if the photo has no caption, or was not reached */
} finding;

typedef struct {
    const arguments *arguments;
    listings *listings;
    int min_side;
    finding *findings;
    size_t count;

    pthread_mutex_t lock; /* of everything below */
    size_t next, without_caption;
    progress progress;
} survey;

typedef struct {
    survey *survey;
    caption_context *context;
    pthread_t thread;
    bool has_thread;
} checker;

static cJSON *check_text(const checker *checker, const char *path, const char *text) {
    caption_error error;
    caption_image *image = caption_image_open(path, checker->survey->min_side, &error);
    if (!image)
        return record_new_error(path, error.message);
    caption_verdict verdict;
    caption_status status = caption_check(checker->context, image, text, &verdict, &error);
    cJSON *record = status == CAPTION_OK ? record_new_verdict(path, text, verdict)
                                         : record_new_error(path, error.message);
    if (status == CAPTION_OK)
        record_add_warning(record, caption_image_note(image));
    caption_image_free(image);
    return record;
}

static cJSON *check_photo(const checker *checker, const input *input) {
    if (input->failure)
        return record_new_error(input->path, failure_text(input->failure));
    if (!is_readable(input->path))
        return record_new_error(input->path, failure_text(errno));
    photo_place place = place_of(checker->survey->arguments, input, checker->survey->listings);
    photo_words words;
    caption_error error;
    cJSON *record = NULL;
    if (!photo_words_read(&words, &place, &error))
        record = record_new_error(input->path, error.message);
    else if (words.description && *words.description)
        record = check_text(checker, input->path, words.description);
    photo_words_free(&words);
    return record;
}

static void count_finding(survey *survey, finding *finding) {
    progress *progress = &survey->progress;
    const char *failure = json_text(finding->record, "error");
    if (!finding->record) {
        survey->without_caption++;
        progress->total--;
    } else if (!failure) {
        progress->captioned++;
        progress->mismatched += json_text(finding->record, "doubt") != NULL;
    } else if (finding->input->is_optional && finding->input->is_walked) {
        complain(finding->input->path, "is skipped: %s", failure);
        progress->unreadable++;
        cJSON_Delete(finding->record);
        finding->record = NULL;
    } else {
        complain(finding->input->path, "%s", failure);
        progress->failed++;
    }
    progress_draw(progress);
}

static void *work(void *argument) {
    const checker *checker = argument;
    survey *survey = checker->survey;
    pthread_mutex_lock(&survey->lock);
    while (survey->next < survey->count && !caught_interruption()) {
        finding *finding = &survey->findings[survey->next++];
        pthread_mutex_unlock(&survey->lock);
        finding->record = check_photo(checker, finding->input);
        pthread_mutex_lock(&survey->lock);
        count_finding(survey, finding);
    }
    pthread_mutex_unlock(&survey->lock);
    return NULL;
}

static void run_checkers(checker *checkers, int count) {
    for (int i = 1; i < count; i++)
        checkers[i].has_thread = pthread_create(&checkers[i].thread, NULL, work, &checkers[i]) == 0;
    work(&checkers[0]);
    for (int i = 1; i < count; i++)
        if (checkers[i].has_thread)
            pthread_join(checkers[i].thread, NULL);
}

/* One photo gets every thread, and many get one each. */
static bool check_all(survey *survey, const caption_model *model) {
    int asked = survey->arguments->threads;
    int threads = asked > 0 ? asked : caption_available_cores();
    int count = (int)MAX(1, MIN((size_t)threads, survey->count));
    SCOPED checker *checkers = must(calloc(count, sizeof *checkers));
    caption_error error;
    bool is_ready = true;
    for (int i = 0; is_ready && i < count; i++) {
        checkers[i].survey = survey;
        checkers[i].context = caption_context_new(model, (threads + i) / count, &error);
        is_ready = checkers[i].context != NULL;
    }
    if (is_ready)
        run_checkers(checkers, count);
    else
        complain(NULL, "%s", error.message);
    for (int i = 0; i < count; i++)
        caption_context_free(checkers[i].context);
    progress_clear(&survey->progress);
    return is_ready;
}

/* Failures come last. */
static double rank_of(const finding *finding) {
    return json_member(finding->record, "match") ? json_number(finding->record, "match") : INFINITY;
}

static int compare_findings(const void *one, const void *other) {
    const finding *a = one, *b = other;
    if (rank_of(a) != rank_of(b))
        return rank_of(a) < rank_of(b) ? -1 : 1;
    return (a->input > b->input) - (a->input < b->input);
}

static void list_findings(survey *survey, FILE *stream, bool is_one_photo) {
    qsort(survey->findings, survey->count, sizeof *survey->findings, compare_findings);
    table table = {survey->arguments->format, stream, .bare = is_one_photo, .has_verdicts = true};
    table_begin(&table);
    for (size_t i = 0; i < survey->count; i++)
        if (survey->findings[i].record)
            table_add(&table, survey->findings[i].record, false, NULL);
    table_end(&table);
}

static bool survey_and_list(survey *survey, const inputs *inputs, const caption_model *model) {
    const arguments *a = survey->arguments;
    const progress *progress = &survey->progress;
    table_file output;
    catch_interruptions();
    if (!table_file_open(&output, a))
        return false;
    bool is_complete = check_all(survey, model) && !caught_interruption();
    list_findings(survey, output.stream, inputs->is_one_photo);
    is_complete &= flush_stream(output.stream, output.name);
    /* A mistyped folder or extension must not cost the list that is already there. */
    bool is_written = table_file_close(&output, is_complete && progress->captioned > 0);
    if (!a->quiet)
        complain(NULL, "%zu captions checked, %zu of them mismatched; %zu photos have none",
                 progress->captioned, progress->mismatched, survey->without_caption);
    if (caught_interruption())
        complain(NULL, "stopped early; any earlier output is intact");
    return is_complete && is_written && progress->captioned > 0 && progress->failed == 0;
}

/* The size at which a captioning run reads photos, so that a text has one match in both. */
static int input_side_of(const caption_model *model) {
    caption_options *options = must(caption_options_new(model, NULL));
    int side = caption_options_input_side(options);
    caption_options_free(options);
    return side;
}

int audit(const arguments *a, const inputs *inputs, const caption_model *model) {
    if (!caption_model_can(model, CAPTION_CAN_CHECK)) {
        complain(NULL, "--check needs a model that reads text; run: caption --pull %s",
                 CAPTION_CHECKING_MODEL);
        return EXIT_BAD_USAGE;
    }
    size_t count = inputs->end - inputs->first;
    SCOPED finding *findings = must(calloc(count + 1, sizeof *findings));
    for (size_t i = 0; i < count; i++)
        findings[i].input = &inputs->all[inputs->first + i];
    survey survey = {a,
                     listings_new(),
                     input_side_of(model),
                     findings,
                     count,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .progress.total = count};
    progress_start(&survey.progress, !a->quiet && !inputs->is_one_photo);
    bool all_done = survey_and_list(&survey, inputs, model);
    for (size_t i = 0; i < count; i++)
        cJSON_Delete(findings[i].record);
    listings_free(survey.listings);
    return all_done && !inputs->has_empty_folder ? EXIT_SUCCESS : EXIT_SOME_FAILED;
}
