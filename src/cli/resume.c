#include "cli/resume.h"

#include "report/heatmaps.h"
#include "report/viewer.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool output_is_file(const arguments *arguments) {
    struct stat info;
    const char *output = arguments->output;
    /* /dev/stdout may lead to a file that the shell holds open. */
    return output && strncmp(output, "/dev/std", 8) != 0 && strncmp(output, "/dev/fd/", 8) != 0 &&
           (stat(output, &info) != 0 || S_ISREG(info.st_mode));
}

/* Everything that changes a record. */
static cJSON *list_settings(const arguments *a, const caption_model *model,
                            const caption_model *translator) {
    SCOPED char *then = translator ? format(" and %s %016" PRIx64, caption_model_name(translator),
                                            caption_model_checksum(translator))
                                   : NULL;
    SCOPED char *identity = format("%s %016" PRIx64 "%s", a->record.model,
                                   caption_model_checksum(model), then ? then : "");
    const char *const texts[][2] = {{"the model", identity},
                                    {"--prompt", a->prompt},
                                    {"--explain", a->explain},
                                    {"--region", a->region},
                                    {"--ban", a->banned}};
    cJSON *settings = cJSON_CreateObject();
    for (int i = 0; i < COUNT_OF(texts); i++)
        json_add_text(settings, texts[i][0], texts[i][1] ? texts[i][1] : "");
    cJSON_AddNumberToObject(settings, "--top", a->record.top);
    cJSON_AddNumberToObject(settings, "--beam", a->beam);
    cJSON_AddNumberToObject(settings, "--min-words", a->min_words);
    cJSON_AddNumberToObject(settings, "--max-words", a->max_words);
    cJSON_AddBoolToObject(settings, "--raw", a->record.raw);
    cJSON_AddBoolToObject(settings, "--attention", a->record.attention);
    return settings;
}

/* Hidden, beside the main output. Only --resume puts one among sidecars or pictures. */
static char *journal_path(const arguments *a, const inputs *inputs) {
    if (output_is_file(a)) {
        SCOPED char *folder = path_folder(a->output);
        return format("%s/.%.200s.resume", folder, path_name(a->output));
    }
    if (!a->html && !a->resume)
        return NULL;
    const input *first = inputs->all;
    int common_length = is_stdin(first) ? 0 : (int)(first->name - first->absolute);
    SCOPED char *common = format("%.*s", common_length, first->absolute);
    const char *folders[] = {a->html, a->sidecar_folder, a->heatmaps, a->saved_features, common};
    const char **folder = folders;
    while (!*folder)
        folder++;
    return a->shard_count > 1
               ? format("%s/.caption-%d-of-%d.resume", *folder, a->shard, a->shard_count)
               : format("%s/.caption.resume", *folder);
}

bool resumes_model(const arguments *arguments, const inputs *inputs, const char *name) {
    SCOPED char *path = arguments->resume ? journal_path(arguments, inputs) : NULL;
    cJSON *header = path ? journal_header(path) : NULL;
    const char *identity = json_text(json_member(header, "settings"), "the model");
    SCOPED char *start = format("%s ", name);
    bool same = identity && strncmp(identity, start, strlen(start)) == 0;
    cJSON_Delete(header);
    return same;
}

int resume_open(journal *journal, const arguments *arguments, const caption_model *model,
                const caption_model *translator, const inputs *inputs) {
    SCOPED char *path = journal_path(arguments, inputs);
    if (!path)
        return EXIT_SUCCESS;
    struct stat info;
    if (arguments->resume && output_is_file(arguments) && stat(arguments->output, &info) == 0 &&
        info.st_size > 0 && access(path, F_OK) != 0) {
        complain(arguments->output,
                 "cannot be resumed without %s, which says how it was made; to start again, leave "
                 "out --resume",
                 path_name(path));
        return EXIT_BAD_USAGE;
    }
    SCOPED char *folder = path_folder(path);
    if (!make_folders(folder))
        return EXIT_SOME_FAILED;
    cJSON *settings = list_settings(arguments, model, translator);
    int status = journal_open(journal, path, settings, arguments->resume);
    cJSON_Delete(settings);
    for (size_t i = 0; status == EXIT_SUCCESS && i < inputs->count; i++) {
        journal_entry *entry = journal_find(journal, inputs->all[i].absolute);
        if (entry)
            entry->is_input = true;
    }
    return status;
}

bool resume_protect_edits(const journal *journal, const char *output) {
    SCOPED char *stamp = file_stamp(output);
    if (!stamp || !journal->output_stamp || strcmp(stamp, journal->output_stamp) == 0)
        return true;
    for (int number = 1;; number++) {
        SCOPED char *copy = format("%s.edited-%d", output, number);
        if (access(copy, F_OK) == 0)
            continue;
        if (rename(output, copy) != 0)
            return write_failed(copy);
        complain(output, "had changed since the last run; that version is kept as %s", copy);
        return true;
    }
}

bool record_is_current(const cJSON *record, const char *stamp, const arguments *a,
                       const input *input) {
    const char *earlier = json_text(json_member(record, RECORD_NOTES), "stamp");
    if (!json_text(record, "caption") || !stamp || !earlier || strcmp(stamp, earlier) != 0)
        return false;
    SCOPED char *sheet =
        a->heatmaps ? format("%s/%s/" CONTACT_SHEET, a->heatmaps, input->name) : NULL;
    SCOPED char *grid =
        a->saved_features ? format("%s/%s.npy", a->saved_features, input->name) : NULL;
    SCOPED char *detail = a->html ? viewer_detail_path(a->html, input->path) : NULL;
    const char *files[] = {sheet, grid, detail};
    struct stat photo, file;
    for (int i = 0; i < COUNT_OF(files); i++)
        if (files[i] && (stat(input->path, &photo) != 0 || stat(files[i], &file) != 0 ||
                         file.st_mtime < photo.st_mtime))
            return false;
    return true;
}

void note_origin(cJSON *record, const char *stamp, const cJSON *earlier) {
    cJSON *notes = cJSON_GetObjectItemCaseSensitive(record, RECORD_NOTES);
    if (notes && stamp)
        cJSON_AddStringToObject(notes, "stamp", stamp);
    if (notes && json_text(earlier, "caption"))
        cJSON_AddStringToObject(notes, "replaces", json_text(earlier, "caption"));
}
