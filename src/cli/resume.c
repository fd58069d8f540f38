#include "cli/resume.h"

#include "cli/doubts.h"
#include "report/heatmaps.h"
#include "report/tags.h"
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

static char *identity_of(const caption_model *model) {
    return format("%s %016" PRIx64, caption_model_name(model), caption_model_checksum(model));
}

/* Everything that changes a record. */
static cJSON *list_settings(const arguments *a, const caption_model *model,
                            const caption_model *translator) {
    SCOPED char *own = identity_of(model);
    SCOPED char *then = translator ? identity_of(translator) : NULL;
    SCOPED char *identity = then ? format("%s and %s", own, then) : format("%s", own);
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

/* Whether a journal's "the model" starts with this one's name and checksum. */
static bool is_identity_of(const char *identity, const caption_model *model) {
    SCOPED char *own = identity_of(model);
    return strncmp(identity, own, strlen(own)) == 0;
}

typedef struct {
    const char *identity;
    caption_model *found;
} maker_search;

static void try_model(const char *name, const char *path, void *argument) {
    (void)name;
    maker_search *search = argument;
    caption_model *model = search->found ? NULL : caption_model_open(path, NULL);
    if (model && is_identity_of(search->identity, model))
        search->found = model;
    else
        caption_model_free(model);
}

caption_model *resumed_model(const arguments *arguments, const inputs *inputs,
                             const caption_model *usual) {
    SCOPED char *path = arguments->resume && inputs->count ? journal_path(arguments, inputs) : NULL;
    cJSON *header = path ? journal_header(path) : NULL;
    maker_search search = {json_text(json_member(header, "settings"), "the model"), NULL};
    if (search.identity && !is_identity_of(search.identity, usual))
        caption_list_models(try_model, &search);
    cJSON_Delete(header);
    return search.found;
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
    if (a->tags && !tags_noted(record)) /* an earlier release made it */
        return false;
    bool is_drawn = !is_left_out(record, a);
    SCOPED char *sheet =
        a->heatmaps && is_drawn ? format("%s/%s/" CONTACT_SHEET, a->heatmaps, input->name) : NULL;
    SCOPED char *grid =
        a->saved_features ? format("%s/%s.npy", a->saved_features, input->name) : NULL;
    SCOPED char *detail = a->html && is_drawn ? viewer_detail_path(a->html, input->path) : NULL;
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
    if (!notes || !json_text(earlier, "caption"))
        return;
    SCOPED char *tags = tags_joined(earlier);
    cJSON_AddStringToObject(notes, "replaces", json_text(earlier, "caption"));
    cJSON_AddStringToObject(notes, "replaces_tags", tags);
}
