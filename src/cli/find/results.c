#include "cli/find/results.h"

#include "cli/common/files.h"
#include "cli/common/folder_sink.h"
#include "platform/streams.h"
#include "report/heatmaps.h"
#include "report/record.h"

#include <math.h>
#include <string.h>

/* The rank keeps two photos of one name apart, and sorts the best first. */
static char *heatmap_path(const request *r, const caption_entry *entry, size_t position) {
    SCOPED char *name = format("%02zu-%.200s.png", position + 1, path_name(entry->path));
    make_name_legal(name);
    return path_join(r->heatmaps, name);
}

static cJSON *record_of(const request *r, const caption_entry *entry, size_t position) {
    cJSON *record = cJSON_CreateObject();
    cJSON_AddNullToObject(record, "file");
    record_set_path(record, entry->path);
    cJSON_AddNumberToObject(record, "score", round(entry->score * 1e4) / 1e4);
    json_add_text(record, "caption", entry->caption);
    if (entry->moment >= 0)
        cJSON_AddNumberToObject(record, "time", entry->moment);
    json_add_text(record, "taken", entry->taken);
    SCOPED char *heatmap = r->heatmaps ? heatmap_path(r, entry, position) : NULL;
    if (heatmap)
        json_add_text(record, "heatmap", heatmap);
    return record;
}

static void print_json(const request *r, const caption_entries *entries) {
    size_t count = 0;
    putchar('[');
    for (; caption_entries_at(entries, count); count++) {
        cJSON *record = record_of(r, caption_entries_at(entries, count), count);
        fputs(count > 0 ? ",\n" : "\n", stdout);
        json_print(stdout, record);
        cJSON_Delete(record);
    }
    puts(count > 0 ? "\n]" : "]");
}

/* A pipe gets a name's own bytes, unless they would make it two lines. */
static void print_line(const caption_entry *entry) {
    if (is_terminal(stdout) || strchr(entry->path, '\n'))
        print_escaped(stdout, entry->path);
    else
        fputs(entry->path, stdout);
    long tenths = lround(entry->moment * 10);
    if (entry->moment >= 0)
        printf("\t%ld:%02ld:%02ld.%ld", tenths / 36000, tenths / 600 % 60, tenths / 10 % 60,
               tenths % 10);
    putchar('\n');
}

bool print_results(const request *r, const caption_entries *entries) {
    if (r->json)
        print_json(r, entries);
    for (size_t i = 0; !r->json && caption_entries_at(entries, i); i++) {
        const caption_entry *entry = caption_entries_at(entries, i);
        if (r->nul_separated)
            fwrite(entry->path, 1, strlen(entry->path) + 1, stdout);
        else
            print_line(entry);
    }
    return flush_stream(stdout, "stdout");
}

static bool draw_result(const request *r, caption_context *context, const caption_entry *entry,
                        const char *path) {
    caption_error error;
    caption_image *image = caption_entry_image(entry, r->heatmap_size, &error);
    caption_result *map = image ? caption_locate(context, image, r->query.text, &error) : NULL;
    folder_sink sink = folder_sink_at(NULL);
    bool is_drawn = map && write_word_map(&sink.base, path, image, caption_result_sentence(map, 0),
                                          r->heatmap_size, &error);
    if (!is_drawn && !sink.has_complained)
        complain(entry->path, "%s", error.message);
    caption_result_free(map);
    caption_image_free(image);
    return is_drawn;
}

bool draw_results(const request *r, const caption_model *model, const caption_entries *entries) {
    caption_error error;
    caption_context *context = caption_context_new(model, r->setup.threads, &error);
    if (!context)
        return complain(NULL, "%s", error.message);
    bool are_drawn = true;
    for (size_t i = 0; caption_entries_at(entries, i) && !disk_is_full(); i++) {
        const caption_entry *entry = caption_entries_at(entries, i);
        SCOPED char *path = heatmap_path(r, entry, i);
        are_drawn &= draw_result(r, context, entry, path);
    }
    caption_context_free(context);
    return are_drawn;
}
