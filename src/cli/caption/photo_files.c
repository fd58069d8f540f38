#include "cli/caption/photo_files.h"

#include "cli/common/files.h"
#include "cli/common/folder_sink.h"
#include "platform/files.h"
#include "report/grid_file.h"
#include "report/heatmaps.h"
#include "report/overview.h"
#include "report/viewer.h"

#include <string.h>

static char *grid_path(const arguments *a, const input *input) {
    return format("%s/%s.npy", a->saved_features, input->name);
}

bool save_grid(const arguments *a, const input *input, const caption_grid *grid) {
    SCOPED char *path = grid_path(a, input);
    replacement file;
    if (!replacement_open(&file, path))
        return false;
    write_grid(file.stream, grid);
    return replacement_commit(&file, false);
}

bool has_grid(const arguments *a, const input *input, time_t since) {
    SCOPED char *path = grid_path(a, input);
    return is_written_since(path, since);
}

/* An earlier caption of the photo had other words, whose maps would otherwise stay among ours. */
static void remove_earlier_maps(const char *folder) {
    folder_list list;
    folder_list_read(&list, folder);
    for (size_t i = 0; i < list.count; i++) {
        const char *name = list.entries[i].name;
        SCOPED char *path = path_join(folder, name);
        if (is_heatmap_name(name) || strcmp(name, CONTACT_SHEET) == 0 ||
            strcmp(name, OVERVIEW) == 0 || strcmp(name, PRINT_MAP) == 0)
            remove_file(path);
    }
    folder_list_free(&list);
}

bool save_heatmaps(const arguments *a, const input *input, const caption_image *image,
                   const caption_result *result) {
    SCOPED char *folder = path_join(a->heatmaps, input->name);
    remove_earlier_maps(folder);
    folder_sink sink = folder_sink_at(folder);
    caption_error error;
    const caption_reading *print = caption_result_reading(result);
    if (print && !write_print_map(&sink.base, image, print, a->heatmap_size, &error))
        return folder_sink_failed(&sink, &error);
    if (!write_heatmaps(&sink.base, image, caption_result_sentence(result, 0), a->heatmap_size,
                        &error))
        return folder_sink_failed(&sink, &error);
    return true;
}

static bool has_file(const char *folder, const char *name, time_t since) {
    SCOPED char *path = path_join(folder, name);
    return is_written_since(path, since);
}

bool has_heatmaps(const arguments *a, const input *input, const cJSON *record, time_t since) {
    SCOPED char *folder = path_join(a->heatmaps, input->name);
    int index = 0;
    const cJSON *word;
    cJSON_ArrayForEach(word, json_member(record, "words")) {
        SCOPED char *name = heatmap_name(index++, json_text(word, "word"));
        if (!has_file(folder, name, since))
            return false;
    }
    return has_file(folder, OVERVIEW, since) && has_file(folder, CONTACT_SHEET, since);
}

bool save_viewer_photo(const arguments *a, const input *input, const caption_image *image,
                       const caption_result *result) {
    folder_sink sink = folder_sink_at(a->html);
    caption_error error;
    if (!viewer_write_photo(&sink.base, input->path, image, result, &a->record, &error))
        return folder_sink_failed(&sink, &error);
    return true;
}

bool has_viewer_photo(const arguments *a, const input *input, time_t since) {
    SCOPED char *thumbnail = viewer_photo_file(input->path, ".jpg");
    SCOPED char *detail = viewer_photo_file(input->path, ".js");
    return has_file(a->html, thumbnail, since) && has_file(a->html, detail, since);
}
