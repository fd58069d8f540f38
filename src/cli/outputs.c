#include "cli/outputs.h"

#include "cli/doubts.h"

#include <string.h>
#include <unistd.h>

static const char *table_name(const outputs *outputs) {
    return outputs->arguments->output ? outputs->arguments->output : "stdout";
}

static FILE *open_table(outputs *outputs) {
    const char *path = outputs->arguments->output;
    if (output_is_file(outputs->arguments))
        return replacement_open(&outputs->table_file, path) ? outputs->table_file.stream : NULL;
    FILE *stream = path ? fopen(path, "ae") : stdout;
    if (!stream)
        write_failed(path);
    return stream;
}

bool outputs_open(outputs *outputs, const arguments *a, const inputs *inputs, progress *progress) {
    *outputs = (struct outputs){a, progress,
                                .table_folder = path_folder(output_is_file(a) ? a->output : "")};
    const char *folders[] = {a->heatmaps, a->saved_features, a->sidecar_folder};
    for (int i = 0; i < COUNT_OF(folders); i++)
        if (folders[i] && !make_folders(folders[i]))
            return false;
    if (a->html && !viewer_open(&outputs->gallery, a->html))
        return false;
    outputs->table = (table){.format = a->format,
                             .stream = open_table(outputs),
                             .bare = inputs->is_one_photo && !a->resume,
                             .list_words = a->explain != NULL,
                             .has_tags = a->tags,
                             .folder = outputs->table_folder,
                             .prefix = a->sidecar.prefix};
    if (outputs->table.stream)
        table_begin(&outputs->table);
    return outputs->table.stream != NULL;
}

static void count_sidecar(progress *progress, sidecar_outcome outcome) {
    progress->kept_sidecars += outcome == SIDECAR_KEPT;
    progress->failed_writes += outcome == SIDECAR_FAILED;
}

static void add_sidecars(const outputs *outputs, const cJSON *record, const input *input) {
    const arguments *a = outputs->arguments;
    SCOPED char *photo =
        a->sidecar_folder ? path_join(a->sidecar_folder, input->name) : format("%s", input->path);
    SCOPED char *text_path =
        format("%.*s.%s", (int)(path_extension(photo) - photo), photo, a->sidecar_extension);
    SCOPED char *xmp_path = format("%s.xmp", photo);
    bool is_own_name = strcmp(text_path, input->path) == 0;
    if (a->text_sidecars && (input->shares_stem || is_own_name)) {
        complain(input->path, "gets no sidecar: %s would also stand for another file", text_path);
        count_sidecar(outputs->progress, SIDECAR_FAILED);
    } else if (a->text_sidecars) {
        count_sidecar(outputs->progress, write_text_sidecar(text_path, record, &a->sidecar));
    }
    if (a->xmp_sidecars)
        count_sidecar(outputs->progress, write_xmp_sidecar(xmp_path, record, &a->sidecar));
}

bool outputs_add(outputs *outputs, cJSON *record, const input *input) {
    const arguments *a = outputs->arguments;
    bool has_caption = json_text(record, "caption") != NULL;
    bool is_held = is_held_back(record, a), is_out = is_left_out(record, a);
    outputs->progress->held_back += is_held;
    if (!a->output && isatty(STDOUT_FILENO))
        progress_clear(outputs->progress);
    if (!is_out && !(is_unconfident(record, a) && a->format == FORMAT_HF))
        outputs->progress->failed_writes +=
            !table_add(&outputs->table, record, input && input->shares_number);
    /* A reader of a pipe gets each record as soon as it is ready. */
    FILE *stream = outputs->table.stream;
    if ((!outputs->table_file.stream && fflush(stream) != 0) || ferror(stream))
        return write_failed(table_name(outputs));
    if (a->html && !is_out)
        viewer_add(outputs->gallery.list.stream, record);
    if (input)
        note_doubt(record, input->path, a, outputs->progress);
    if (input && has_caption && !is_held)
        add_sidecars(outputs, record, input);
    return !disk_is_full();
}

static bool close_table(outputs *outputs, bool complete, journal *journal) {
    FILE *stream = outputs->table.stream;
    const char *name = table_name(outputs);
    if (!stream)
        return false;
    bool failed_before = ferror(stream);
    table_end(&outputs->table);
    if (!outputs->table_file.stream)
        return (fclose(stream) == 0 || failed_before || write_failed(name)) && !failed_before;
    return complete && (fflush(stream) == 0 || write_failed(name)) &&
           resume_protect_edits(journal, name) && replacement_commit(&outputs->table_file, true) &&
           journal_note_output(journal, name);
}

bool outputs_close(outputs *outputs, bool complete, journal *journal) {
    bool written = close_table(outputs, complete, journal);
    if (complete && outputs->arguments->html)
        written &= viewer_commit(&outputs->gallery, outputs->arguments->html);
    if (complete && written)
        written = journal_drop_earlier(journal);
    replacement_discard(&outputs->table_file);
    viewer_close(&outputs->gallery);
    free(outputs->table_folder);
    return written;
}
