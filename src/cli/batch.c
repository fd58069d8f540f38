#include "cli/batch.h"

#include "cli/doubts.h"
#include "cli/piped.h"
#include "report/grid_file.h"
#include "report/heatmaps.h"
#include "report/viewer.h"

#include <string.h>
#include <sys/stat.h>

typedef struct {
    const input *input;
    char *stamp;
    cJSON *earlier;
    char *piped_bytes;
    size_t piped_size;
    caption_image *image;
    const char *note;
    caption_grid *grid;
    caption_result *result;
    caption_error error;
} photo;

/* A pipe that is named, as by the shell's <(...), is read; one that the walk met could hang it. */
static bool is_piped(const input *input) {
    struct stat info;
    return is_stdin(input) ||
           (!input->is_walked && stat(input->path, &info) == 0 && S_ISFIFO(info.st_mode));
}

static caption_image *open_image(photo *photo, int min_side) {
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
    if (photo->input->failure)
        snprintf(photo->error.message, sizeof photo->error.message, "%s",
                 strerror(photo->input->failure));
    else if (setup->arguments->features)
        photo->grid = caption_grid_open(setup->model, photo->input->path, &photo->error);
    else if ((photo->image = open_image(photo, caption_model_input_side(setup->model))))
        photo->grid = caption_encode(context, photo->image, &photo->error);
    if (photo->image)
        photo->note = caption_image_note(photo->image);
    if (!setup->arguments->html && !setup->arguments->heatmaps) {
        caption_image_free(photo->image);
        photo->image = NULL;
    }
}

static void decode_grids(const batch_setup *setup, caption_context *context, photo *photos,
                         int count) {
    const caption_grid *grids[BATCH_PHOTOS];
    caption_result *results[BATCH_PHOTOS];
    int ready = 0;
    for (int i = 0; i < count; i++)
        if (photos[i].grid)
            grids[ready++] = photos[i].grid;
    if (ready == 0)
        return;
    bool together =
        caption_decode_batch(context, grids, ready, setup->options, results, NULL) == CAPTION_OK;
    /* After a failure, going one by one finds whose it was. */
    for (int i = 0, next = 0; i < count; i++)
        if (photos[i].grid)
            photos[i].result = together ? results[next++]
                                        : caption_decode(context, photos[i].grid, setup->options,
                                                         &photos[i].error);
}

static void translate(const arguments *a, caption_context *context, photo *photo) {
    int shown = a->html ? CAPTION_MAX_BEAM : a->record.top;
    caption_result *english = photo->result;
    photo->result = caption_translate_result(context, english, shown, &photo->error);
    caption_result_free(english);
}

/* The model's copy may be reduced, and a caption must not depend on which pictures are asked for.
 */
static bool draw_heatmaps(const arguments *a, photo *photo) {
    bool is_large_enough = MAX(caption_image_width(photo->image),
                               caption_image_height(photo->image)) >= a->heatmap_size;
    caption_image *sharper = is_large_enough ? NULL : open_image(photo, a->heatmap_size);
    SCOPED char *folder = path_join(a->heatmaps, photo->input->name);
    bool written = write_heatmaps(folder, sharper ? sharper : photo->image,
                                  caption_result_sentence(photo->result, 0), a->heatmap_size);
    caption_image_free(sharper);
    return written;
}

static bool write_photo_files(const arguments *a, photo *photo, bool is_drawn) {
    bool written = true;
    if (a->saved_features) {
        SCOPED char *path = format("%s/%s.npy", a->saved_features, photo->input->name);
        written &= write_grid_file(path, photo->grid);
    }
    if (a->heatmaps && is_drawn)
        written &= draw_heatmaps(a, photo);
    if (a->html && is_drawn)
        written &= viewer_write_photo(a->html, photo->input->path, photo->image, photo->result,
                                      &a->record);
    return written;
}

static outcome finish(const batch_setup *setup, photo *photo) {
    const arguments *a = setup->arguments;
    outcome outcome = {0};
    if (photo->result) {
        record_style style = a->record;
        style.model = caption_grid_model(photo->grid, setup->model);
        outcome.record = record_new(photo->input->path, photo->result, &style);
        if (photo->note)
            json_add_text(outcome.record, "warning", photo->note);
        note_origin(outcome.record, photo->stamp, photo->earlier);
        note_files(outcome.record, photo->earlier, a);
        if (!a->dry_run)
            outcome.write_failed = !write_photo_files(a, photo, !is_left_out(outcome.record, a));
    } else {
        outcome.record = record_new_error(photo->input->path, photo->error.message);
        note_origin(outcome.record, NULL, photo->earlier);
    }
    cJSON_Delete(photo->earlier);
    return outcome;
}

void caption_batch(const batch_setup *setup, caption_context *context, caption_context *translating,
                   const input *inputs, int count, outcome *outcomes) {
    photo photos[BATCH_PHOTOS] = {0};
    for (int i = 0; i < count; i++) {
        photo *photo = &photos[i];
        const journal_entry *entry = journal_find(setup->journal, inputs[i].absolute);
        photo->input = &inputs[i];
        photo->stamp = file_stamp(inputs[i].path); /* before reading, so a later change shows */
        photo->earlier = entry ? journal_read(setup->journal, entry) : NULL;
        outcomes[i] = (outcome){.record = photo->earlier};
        outcomes[i].is_reused =
            record_is_current(photo->earlier, photo->stamp, setup->arguments, photo->input);
        if (outcomes[i].is_reused)
            record_set_path(photo->earlier, inputs[i].path);
        else
            make_grid(setup, context, photo);
    }
    decode_grids(setup, context, photos, count);
    for (int i = 0; i < count; i++) {
        if (translating && photos[i].result)
            translate(setup->arguments, translating, &photos[i]);
        if (!outcomes[i].is_reused)
            outcomes[i] = finish(setup, &photos[i]);
        caption_result_free(photos[i].result);
        caption_grid_free(photos[i].grid);
        caption_image_free(photos[i].image);
        free(photos[i].piped_bytes);
        free(photos[i].stamp);
    }
}
