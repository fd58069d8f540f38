/* A photo's way: read, describe, translate, and then its record and pictures. */
#include "cli/caption/batch.h"

#include "catalogue/additions.h"
#include "catalogue/video.h"
#include "cli/caption/doubts.h"
#include "cli/caption/photo_files.h"
#include "cli/caption/piped.h"
#include "platform/files.h"
#include "report/tags.h"

#include <string.h>

/* A photo that was read small for the model is enlarged this far under its heatmaps. */
enum { MOST_ENLARGEMENT = 2 };

typedef struct {
    const input *input;
    char *stamp;
    file_info info; /* from before it was read; zero unless there is an index to fill */
    cJSON *earlier;
    char *piped_bytes;
    size_t piped_size;
    caption_image *image;
    const char *warning;
    caption_grid *grid; /* read in place of an image, with --features */
    caption_result *result, *translation;
    described_video *video; /* whose main scene lends it the image and the result */
    caption_result *translated_scenes[MOST_SCENES];
    caption_error error;
} photo;

/* A pipe that is named, as by the shell's <(...), is read; one that the walk met could hang it. */
static bool is_piped(const input *input) {
    file_info info;
    if (is_stdin(input))
        return true;
    return !input->is_walked && inspect_file(input->path, &info) && info.is_pipe;
}

static caption_image *read_image(photo *photo, int min_side) {
    if (!photo->piped_bytes && !is_piped(photo->input))
        return caption_image_open(photo->input->path, min_side, &photo->error);
    if (!photo->piped_bytes)
        photo->piped_bytes =
            read_piped_photo(photo->input->path, &photo->piped_size, &photo->error);
    if (!photo->piped_bytes)
        return NULL;
    return caption_image_decode(photo->piped_bytes, photo->piped_size, min_side, &photo->error);
}

/* A video's scenes are a batch of their own. */
static void describe_video(const batch_setup *setup, caption_context *context, photo *photo) {
    photo->video = video_describe(photo->input->path, context, setup->options, &photo->error);
    if (!photo->video)
        return;
    photo->image = photo->video->scenes[photo->video->main].image;
    photo->result = photo->video->scenes[photo->video->main].result;
}

static void read_input(const batch_setup *setup, caption_context *context, photo *photo) {
    const arguments *a = setup->arguments;
    if (photo->input->failure) {
        error_set(&photo->error, CAPTION_BAD_INPUT, "%s", failure_text(photo->input->failure));
        return;
    }
    if (a->features) {
        photo->grid = caption_grid_open(setup->model, photo->input->path, &photo->error);
        return;
    }
    if (a->videos && has_video_extension(photo->input->path)) {
        describe_video(setup, context, photo);
        return;
    }
    photo->image = read_image(photo, caption_options_input_side(setup->options));
    if (photo->image)
        photo->warning = caption_image_note(photo->image);
}

static void describe(const batch_setup *setup, caption_context *context, photo *photos, int count) {
    photo *ready[BATCH_PHOTOS];
    caption_job jobs[BATCH_PHOTOS];
    int ready_count = 0;
    for (int i = 0; i < count; i++) {
        if (photos[i].result || (!photos[i].image && !photos[i].grid))
            continue;
        ready[ready_count] = &photos[i];
        jobs[ready_count++] =
            (caption_job){photos[i].image, photos[i].grid, .options = setup->options};
    }
    caption_describe_batch(context, jobs, ready_count);
    for (int i = 0; i < ready_count; i++) {
        ready[i]->result = jobs[i].result;
        ready[i]->error = jobs[i].error;
    }
}

static void translate(const arguments *a, caption_context *context, photo *photo) {
    int shown = a->html ? CAPTION_MAX_BEAM : a->record.top;
    for (int i = 0; photo->video && i < photo->video->count; i++) {
        const caption_result *own = photo->video->scenes[i].result;
        photo->translated_scenes[i] = caption_translate_result(context, own, 1, &photo->error);
        if (!photo->translated_scenes[i])
            return;
    }
    photo->translation = caption_translate_result(context, photo->result, shown, &photo->error);
}

/* In the language that was asked for. NULL after a failure. */
static const caption_result *shown_result(const arguments *a, const photo *photo) {
    return a->record.language ? photo->translation : photo->result;
}

/* Only a large --heatmap-size needs more pixels than the model was given. Reading those at the
 * start would make the caption depend on which pictures are asked for. */
static bool draw_heatmaps(const arguments *a, photo *photo) {
    int length = MAX(caption_image_width(photo->image), caption_image_height(photo->image));
    caption_image *sharper = NULL;
    if (caption_image_is_reduced(photo->image) && length * MOST_ENLARGEMENT < a->heatmap_size)
        sharper = read_image(photo, a->heatmap_size);
    bool saved =
        save_heatmaps(a, photo->input, sharper ? sharper : photo->image, shown_result(a, photo));
    caption_image_free(sharper);
    return saved;
}

/* A language model sees only the region, but the stored grid is always of the whole photo. */
static bool save_whole_grid(const arguments *a, caption_context *context, const photo *photo) {
    caption_grid *whole = NULL;
    if (settings_changes(&a->settings, "region"))
        whole = caption_encode(context, photo->image, NULL);
    bool saved = save_grid(a, photo->input, whole ? whole : caption_result_grid(photo->result));
    caption_grid_free(whole);
    return saved;
}

static bool save_files(const arguments *a, caption_context *context, photo *photo, bool is_drawn) {
    bool saved = true;
    if (a->saved_features)
        saved &= save_whole_grid(a, context, photo);
    if (a->heatmaps && is_drawn)
        saved &= draw_heatmaps(a, photo);
    if (a->html && is_drawn)
        saved &= save_viewer_photo(a, photo->input, photo->image, shown_result(a, photo));
    return saved;
}

static bool add_to_index(caption_index *index, const photo *photo, const cJSON *record) {
    caption_error error;
    const char *path = photo->input->path;
    if (index_add(index, path, &photo->info, record, photo->result, photo->video, &error))
        return true;
    return complain(path, "is not indexed: %s", error.message);
}

static outcome finish(const batch_setup *setup, caption_context *context, photo *photo) {
    const arguments *a = setup->arguments;
    outcome outcome = {0};
    if (!shown_result(a, photo)) {
        outcome.record = record_new_error(photo->input->path, photo->error.message);
        note_origin(outcome.record, NULL, photo->earlier);
        return outcome;
    }
    record_style style = a->record;
    style.model = caption_result_model(photo->result);
    outcome.record = record_new(photo->input->path, shown_result(a, photo), &style);
    if (photo->video)
        record_add_scenes(outcome.record, photo->video,
                          style.language ? photo->translated_scenes : NULL, &style);
    record_add_warning(outcome.record, photo->warning);
    tags_set_least(outcome.record, a->min_tag);
    note_origin(outcome.record, photo->stamp, photo->earlier);
    note_files(outcome.record, photo->earlier, a);
    if (!a->dry_run)
        outcome.write_failed = !save_files(a, context, photo, !is_left_out(outcome.record, a));
    if (setup->index)
        outcome.write_failed |= !add_to_index(setup->index, photo, outcome.record);
    return outcome;
}

/* Says whether an earlier run's record still stands for the photo, and if so hands it on. */
static bool reuse_earlier(const batch_setup *setup, photo *photo, outcome *outcome) {
    const input *input = photo->input;
    const journal_entry *entry = journal_find(setup->journal, input->absolute);
    photo->stamp = file_stamp(input->path); /* before reading, so a later change shows */
    if (entry)
        photo->earlier = journal_read(setup->journal, entry);
    if (setup->index && inspect_file(input->path, &photo->info) &&
        !index_knows(setup->index, input->path, &photo->info))
        return false;
    if (!record_is_current(photo->earlier, photo->stamp, setup->arguments, input))
        return false;
    record_set_path(photo->earlier, input->path);
    outcome->record = photo->earlier;
    photo->earlier = NULL;
    return true;
}

static void free_photo(photo *photo) {
    if (!photo->video) {
        caption_result_free(photo->result);
        caption_image_free(photo->image);
    }
    described_video_free(photo->video);
    for (int i = 0; i < MOST_SCENES; i++)
        caption_result_free(photo->translated_scenes[i]);
    caption_result_free(photo->translation);
    caption_grid_free(photo->grid);
    cJSON_Delete(photo->earlier);
    free(photo->piped_bytes);
    free(photo->stamp);
}

void caption_batch(const batch_setup *setup, caption_context *context, caption_context *translating,
                   const input *inputs, int count, outcome *outcomes) {
    photo photos[BATCH_PHOTOS] = {0};
    for (int i = 0; i < count; i++) {
        photos[i].input = &inputs[i];
        outcomes[i] = (outcome){0};
        outcomes[i].is_reused = reuse_earlier(setup, &photos[i], &outcomes[i]);
        if (!outcomes[i].is_reused)
            read_input(setup, context, &photos[i]);
    }
    describe(setup, context, photos, count);
    for (int i = 0; i < count; i++) {
        if (translating && photos[i].result)
            translate(setup->arguments, translating, &photos[i]);
        if (!outcomes[i].is_reused)
            outcomes[i] = finish(setup, context, &photos[i]);
        free_photo(&photos[i]);
    }
}
