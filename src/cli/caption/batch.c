/* A photo's way: read, encode, decode, translate, and then its record and pictures. */
#include "cli/caption/batch.h"

#include "cli/caption/doubts.h"
#include "cli/caption/photo_files.h"
#include "cli/caption/piped.h"

#include <string.h>
#include <sys/stat.h>

/* A photo that was read small for the model is enlarged this far under its heatmaps. */
enum { MOST_ENLARGEMENT = 2 };

typedef struct {
    const input *input;
    char *stamp;
    cJSON *earlier;
    char *piped_bytes;
    size_t piped_size;
    caption_image *image;
    const char *warning;
    caption_grid *grid;
    caption_grid
        *whole_grid; /* to save, where a language model may have been shown only a region */
    caption_result *result;
    caption_error error;
} photo;

/* A pipe that is named, as by the shell's <(...), is read; one that the walk met could hang it. */
static bool is_piped(const input *input) {
    struct stat info;
    if (is_stdin(input))
        return true;
    return !input->is_walked && stat(input->path, &info) == 0 && S_ISFIFO(info.st_mode);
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

static void make_grid(const batch_setup *setup, caption_context *context, photo *photo) {
    const arguments *a = setup->arguments;
    if (photo->input->failure) {
        error_set(&photo->error, CAPTION_BAD_INPUT, "%s", strerror(photo->input->failure));
        return;
    }
    if (a->features) {
        photo->grid = caption_grid_open(setup->model, photo->input->path, &photo->error);
        return;
    }
    photo->image = read_image(photo, caption_model_input_side(setup->model) * MAX(a->tiles, 1));
    if (!photo->image)
        return;
    photo->warning = caption_image_note(photo->image);
    photo->grid = caption_encode_for(context, photo->image, setup->options, &photo->error);
    if (photo->grid && a->saved_features && a->region)
        photo->whole_grid = caption_encode(context, photo->image, NULL);
    if (!a->html && !a->heatmaps) {
        caption_image_free(photo->image);
        photo->image = NULL;
    }
}

static void decode_grids(const batch_setup *setup, caption_context *context, photo *photos,
                         int count) {
    photo *ready[BATCH_PHOTOS];
    const caption_grid *grids[BATCH_PHOTOS];
    caption_result *results[BATCH_PHOTOS];
    int ready_count = 0;
    for (int i = 0; i < count; i++)
        if (photos[i].grid) {
            ready[ready_count] = &photos[i];
            grids[ready_count++] = photos[i].grid;
        }
    if (ready_count == 0)
        return;
    caption_error error;
    caption_status status =
        caption_decode_batch(context, grids, ready_count, setup->options, results, &error);
    for (int i = 0; i < ready_count; i++) {
        ready[i]->result = results[i];
        if (status != CAPTION_OK && ready_count == 1)
            ready[i]->error = error;
        else if (status != CAPTION_OK) /* going one by one finds whose failure it was */
            ready[i]->result = caption_decode(context, grids[i], setup->options, &ready[i]->error);
    }
}

static void translate(const arguments *a, caption_context *context, photo *photo) {
    int shown = a->html ? CAPTION_MAX_BEAM : a->record.top;
    caption_result *english = photo->result;
    photo->result = caption_translate_result(context, english, shown, &photo->error);
    caption_result_free(english);
}

/* Only a large --heatmap-size needs more pixels than the model was given. Reading those at the
 * start would make the caption depend on which pictures are asked for. */
static bool draw_heatmaps(const arguments *a, photo *photo) {
    int length = MAX(caption_image_width(photo->image), caption_image_height(photo->image));
    caption_image *sharper = NULL;
    if (caption_image_is_reduced(photo->image) && length * MOST_ENLARGEMENT < a->heatmap_size)
        sharper = read_image(photo, a->heatmap_size);
    bool saved = save_heatmaps(a, photo->input, sharper ? sharper : photo->image, photo->result);
    caption_image_free(sharper);
    return saved;
}

static bool save_files(const arguments *a, photo *photo, bool is_drawn) {
    bool saved = true;
    if (a->saved_features)
        saved &= save_grid(a, photo->input, photo->whole_grid ? photo->whole_grid : photo->grid);
    if (a->heatmaps && is_drawn)
        saved &= draw_heatmaps(a, photo);
    if (a->html && is_drawn)
        saved &= save_viewer_photo(a, photo->input, photo->image, photo->result);
    return saved;
}

static outcome finish(const batch_setup *setup, photo *photo) {
    const arguments *a = setup->arguments;
    outcome outcome = {0};
    if (!photo->result) {
        outcome.record = record_new_error(photo->input->path, photo->error.message);
        note_origin(outcome.record, NULL, photo->earlier);
        return outcome;
    }
    record_style style = a->record;
    style.model = caption_grid_model(photo->grid, setup->model);
    outcome.record = record_new(photo->input->path, photo->result, &style);
    if (photo->warning)
        json_add_text(outcome.record, "warning", photo->warning);
    note_origin(outcome.record, photo->stamp, photo->earlier);
    note_files(outcome.record, photo->earlier, a);
    if (!a->dry_run)
        outcome.write_failed = !save_files(a, photo, !is_left_out(outcome.record, a));
    return outcome;
}

/* Says whether an earlier run's record still stands for the photo, and if so hands it on. */
static bool reuse_earlier(const batch_setup *setup, photo *photo, outcome *outcome) {
    const input *input = photo->input;
    const journal_entry *entry = journal_find(setup->journal, input->absolute);
    photo->stamp = file_stamp(input->path); /* before reading, so a later change shows */
    if (entry)
        photo->earlier = journal_read(setup->journal, entry);
    if (!record_is_current(photo->earlier, photo->stamp, setup->arguments, input))
        return false;
    record_set_path(photo->earlier, input->path);
    outcome->record = photo->earlier;
    photo->earlier = NULL;
    return true;
}

static void free_photo(photo *photo) {
    caption_result_free(photo->result);
    caption_grid_free(photo->grid);
    caption_grid_free(photo->whole_grid);
    caption_image_free(photo->image);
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
            make_grid(setup, context, &photos[i]);
    }
    decode_grids(setup, context, photos, count);
    for (int i = 0; i < count; i++) {
        if (translating && photos[i].result)
            translate(setup->arguments, translating, &photos[i]);
        if (!outcomes[i].is_reused)
            outcomes[i] = finish(setup, &photos[i]);
        free_photo(&photos[i]);
    }
}
