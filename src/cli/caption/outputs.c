#include "cli/caption/outputs.h"

#include "cli/caption/doubts.h"
#include "cli/caption/sidecars.h"
#include "cli/caption/streaming.h"
#include "platform/streams.h"
#include "report/hugging_face.h"
#include "report/tags.h"
#include "report/viewer.h"

#include <string.h>

static void list_outputs(const arguments *a) {
    const char *const outputs[][2] = {{a->output, "the captions"},
                                      {a->heatmaps, "heatmaps"},
                                      {a->saved_features, "grids"},
                                      {a->html, "the viewer"}};
    for (int i = 0; i < COUNT_OF(outputs); i++)
        if (outputs[i][0])
            complain(outputs[i][0], "would be written: %s", outputs[i][1]);
}

bool outputs_open(outputs *outputs, const arguments *a, const inputs *inputs, progress *progress) {
    *outputs = (struct outputs){a, progress, .listings = listings_new(),
                                .table_folder = path_folder(output_is_file(a) ? a->output : "")};
    const char *folders[] = {a->heatmaps, a->saved_features, a->sidecar_folder};
    if (a->dry_run)
        list_outputs(a);
    for (int i = 0; i < COUNT_OF(folders) && !a->dry_run; i++)
        if (folders[i] && !make_folders(folders[i]))
            return false;
    if (a->html && !a->dry_run && !gallery_open(&outputs->gallery, a->html))
        return false;
    if (!table_file_open(&outputs->output, a))
        return false;
    outputs->table = (table){.format = a->format,
                             .stream = outputs->output.stream,
                             .bare = inputs->is_one_photo && !a->resume,
                             .list_words = settings_changes(&a->settings, "explain"),
                             .has_tags = a->tags,
                             .has_print = settings_changes(&a->settings, "read"),
                             .folder = outputs->table_folder,
                             .prefix = a->sidecar.prefix};
    table_begin(&outputs->table);
    return true;
}

/* False if `datasets` would fail on the row. */
static bool suits_imagefolder(outputs *outputs, const cJSON *record) {
    SCOPED char *path = record_path(record);
    SCOPED char *name = path_relative(path, outputs->table_folder);
    if (!json_text(record, "caption"))
        return false;
    if (!imagefolder_can_open(name))
        return complain(path, "is left out of the metadata: imagefolder cannot open its format");
    if (!outputs->warned_of_splits && names_a_split(name)) {
        outputs->warned_of_splits = true;
        complain(path, "imagefolder will take this name for a split's, and drop the captions: pass "
                       "data_files=\"FOLDER/**\" to load_dataset, or give each split's folder its "
                       "own metadata.jsonl");
    }
    return true;
}

static bool belongs_in_table(outputs *outputs, const cJSON *record) {
    const arguments *a = outputs->arguments;
    if (a->format != FORMAT_HF)
        return !is_left_out(record, a);
    return !is_unconfident(record, a) && suits_imagefolder(outputs, record);
}

static void add_row(outputs *outputs, cJSON *record, const input *input) {
    caption_error error;
    if (table_add(&outputs->table, record, input && input->shares_number, &error))
        return;
    SCOPED char *path = record_path(record);
    complain(path, "%s", error.message);
    outputs->progress->failed_writes++;
}

bool outputs_add(outputs *outputs, cJSON *record, const input *input) {
    const arguments *a = outputs->arguments;
    bool has_caption = json_text(record, "caption") != NULL;
    bool is_out = is_left_out(record, a);
    outputs->progress->held_back += is_held_back(record, a);
    tags_set_least(record, a->min_tag);
    if (!a->output && is_terminal(stdout))
        progress_clear(outputs->progress);
    if (!end_streamed_line() && belongs_in_table(outputs, record))
        add_row(outputs, record, input);
    /* A reader of a pipe gets each record as soon as it is ready. */
    FILE *stream = outputs->table.stream;
    if ((!outputs->output.file.stream && fflush(stream) != 0) || ferror(stream))
        return write_failed(outputs->output.name);
    if (outputs->gallery.list.stream && !is_out)
        viewer_add(outputs->gallery.list.stream, record, a->html);
    if (input)
        note_doubt(record, input->path, a, outputs->progress);
    if (input && has_caption)
        write_sidecars(a, input, record, outputs->listings, outputs->progress);
    return !disk_is_full();
}

static bool close_table(outputs *outputs, bool complete, journal *journal) {
    table_file *output = &outputs->output;
    if (!output->stream)
        return false;
    table_end(&outputs->table);
    if (!output->file.stream)
        return table_file_close(output, true);
    bool replaces = complete && flush_stream(output->stream, output->name) &&
                    resume_protect_edits(journal, output->name);
    return table_file_close(output, replaces) && journal_note_output(journal, output->name);
}

bool outputs_close(outputs *outputs, bool complete, journal *journal) {
    bool written = close_table(outputs, complete, journal);
    if (complete && outputs->gallery.list.stream)
        written &= gallery_commit(&outputs->gallery, outputs->arguments->html);
    if (complete && written)
        written = journal_drop_earlier(journal);
    gallery_close(&outputs->gallery);
    listings_free(outputs->listings);
    free(outputs->table_folder);
    return written;
}
