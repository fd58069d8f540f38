#include "cli/caption/resume.h"

#include "cli/caption/doubts.h"
#include "cli/caption/photo_files.h"
#include "cli/common/files.h"
#include "platform/files.h"
#include "report/tags.h"
#include "report/viewer.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static const char AUTO_NAME[] = "auto";

bool output_is_file(const arguments *arguments) {
    file_info info;
    const char *output = arguments->output;
    if (!output || names_open_stream(output)) /* it may lead to a file that the shell holds open */
        return false;
    return !inspect_file(output, &info) || info.is_regular;
}

static char *identity_of(const caption_model *model) {
    return format("%s %016" PRIx64, caption_model_name(model), caption_model_checksum(model));
}

/* The first release listed these options even where they were unset. Later ones are listed only
 * where they are set, so that its journals still match. */
static bool is_always_listed(const char *name) {
    static const char *const NAMES[] = {"prompt", "explain", "region",    "ban",
                                        "top",    "beam",    "min-words", "max-words"};
    for (int i = 0; i < COUNT_OF(NAMES); i++)
        if (strcmp(name, NAMES[i]) == 0)
            return true;
    return false;
}

static void list_option(cJSON *list, const arguments *a, const caption_option *option) {
    const char *name = option->name, *text = settings_text(&a->settings, name);
    if (!is_always_listed(name) && !settings_changes(&a->settings, name))
        return;
    SCOPED char *key = format("--%s", name);
    if (strcmp(name, "beam") == 0)
        cJSON_AddNumberToObject(list, key, beam_of(a));
    else if (option->type == CAPTION_OPTION_NUMBER)
        cJSON_AddNumberToObject(list, key, settings_number(&a->settings, name));
    else
        json_add_text(list, key, text ? text : "");
}

/* Everything that changes a record. */
static cJSON *list_settings(const arguments *a, const caption_model *model,
                            const caption_model *translator) {
    SCOPED char *own = identity_of(model);
    SCOPED char *then = translator ? identity_of(translator) : NULL;
    SCOPED char *identity = then ? format("%s and %s", own, then) : format("%s", own);
    cJSON *settings = cJSON_CreateObject();
    json_add_text(settings, "the model", identity);
    for (int i = 0; caption_option_at(i); i++)
        list_option(settings, a, caption_option_at(i));
    cJSON_AddBoolToObject(settings, "--raw", a->record.raw);
    cJSON_AddBoolToObject(settings, "--attention", a->record.attention);
    if (beam_is_chosen(a) && strcmp(caption_model_name(model), AUTO_NAME) == 0)
        cJSON_AddTrueToObject(settings, "keeping to the quick model for --beam");
    return settings;
}

/* Hidden, beside the main output. Only --resume puts one among sidecars or pictures. */
static char *journal_path(const arguments *a, const inputs *inputs) {
    if (output_is_file(a)) {
        SCOPED char *folder = path_folder(a->output);
        SCOPED char *name = format(".%.200s.resume", path_name(a->output));
        make_name_legal(name);
        return path_join(folder, name);
    }
    if (!a->html && !a->resume)
        return NULL;
    const char *folders[] = {a->html, a->sidecar_folder, a->heatmaps, a->saved_features,
                             inputs->home};
    const char **folder = folders;
    while (!*folder)
        folder++;
    SCOPED char *name = a->shard_count > 1
                            ? format(".caption-%d-of-%d.resume", a->shard, a->shard_count)
                            : format(".caption.resume");
    return path_join(*folder, name);
}

/* Whether a journal's "the model" starts with this one's name and checksum. */
static bool is_identity_of(const char *identity, const caption_model *model) {
    SCOPED char *own = identity_of(model);
    return strncmp(identity, own, strlen(own)) == 0;
}

typedef struct {
    const char *identity;
    caption_model *found;
    const char *quick; /* the first of a pair */
} model_search;

static void try_model(const char *name, const char *path, void *argument) {
    (void)name;
    model_search *search = argument;
    caption_model *model = search->found ? NULL : caption_model_open(path, NULL);
    if (model && is_identity_of(search->identity, model))
        search->found = model;
    else
        caption_model_free(model);
}

static void try_second(const char *name, const char *path, void *argument) {
    (void)path;
    SCOPED char *pair = format("%s:%s+%s", AUTO_NAME, ((model_search *)argument)->quick, name);
    try_model(pair, pair, argument);
}

static void try_pairs(const char *name, const char *path, void *argument) {
    (void)path;
    ((model_search *)argument)->quick = name;
    caption_list_models(try_second, argument);
}

caption_model *resumed_model(const arguments *arguments, const inputs *inputs,
                             caption_model *usual) {
    if (!arguments->resume || inputs->count == 0)
        return usual;
    SCOPED char *path = journal_path(arguments, inputs);
    cJSON *header = journal_header(path);
    model_search search = {json_text(json_member(header, "settings"), "the model"), NULL, NULL};
    if (search.identity && !is_identity_of(search.identity, usual)) {
        caption_list_models(try_model, &search);
        if (strncmp(search.identity, AUTO_NAME, strlen(AUTO_NAME)) == 0)
            caption_list_models(try_pairs, &search);
    }
    cJSON_Delete(header);
    if (!search.found)
        return usual;
    caption_model_free(usual);
    return search.found;
}

int resume_open(journal *journal, const arguments *arguments, const caption_model *model,
                const caption_model *translator, const inputs *inputs) {
    SCOPED char *path = journal_path(arguments, inputs);
    if (!path || (arguments->dry_run && !arguments->resume))
        return EXIT_SUCCESS;
    file_info info;
    if (arguments->resume && output_is_file(arguments) && inspect_file(arguments->output, &info) &&
        info.size > 0 && !file_exists(path)) {
        complain(arguments->output,
                 "cannot be resumed without %s, which says how it was made; to start again, leave "
                 "out --resume",
                 path_name(path));
        return EXIT_BAD_USAGE;
    }
    SCOPED char *folder = path_folder(path);
    if (!arguments->dry_run && !make_folders(folder))
        return EXIT_SOME_FAILED;
    cJSON *settings = list_settings(arguments, model, translator);
    int status = arguments->dry_run ? journal_open_to_read(journal, path, settings)
                                    : journal_open(journal, path, settings, arguments->resume);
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
    if (!stamp || !journal->output_stamp || stamps_agree(stamp, journal->output_stamp))
        return true;
    for (int number = 1;; number++) {
        SCOPED char *copy = format("%s.edited-%d", output, number);
        if (file_exists(copy))
            continue;
        if (!move_file(output, copy))
            return write_failed(errno == EBUSY ? output : copy);
        complain(output, "had changed since the last run; that version is kept as %s", copy);
        return true;
    }
}

/* Files that the record's own run did not write may be those of an older caption. */
static bool has_its_files(const cJSON *record, const arguments *a, const input *input) {
    file_info photo;
    if (!inspect_file(input->path, &photo))
        return false;
    time_t since = MIN(photo.modified, photo.changed); /* the first may be set in the future */
    const cJSON *wrote = json_member(json_member(record, RECORD_NOTES), "wrote");
    bool wrote_grid = !cJSON_IsFalse(json_member(wrote, "grid"));
    bool wrote_heatmaps = !cJSON_IsFalse(json_member(wrote, "heatmaps"));
    bool wrote_viewer = !cJSON_IsFalse(json_member(wrote, "viewer"));
    if (a->saved_features && !(wrote_grid && has_grid(a, input, since)))
        return false;
    if (is_left_out(record, a))
        return true;
    if (a->heatmaps && !(wrote_heatmaps && has_heatmaps(a, input, record, since)))
        return false;
    return !a->html || (wrote_viewer && has_viewer_photo(a, input, since));
}

bool record_is_current(const cJSON *record, const char *stamp, const arguments *a,
                       const input *input) {
    const char *earlier = json_text(json_member(record, RECORD_NOTES), "stamp");
    if (!json_text(record, "caption") || !stamp || !earlier || !stamps_agree(stamp, earlier))
        return false;
    if (a->tags && !tags_noted(record)) /* an earlier release made it */
        return false;
    return has_its_files(record, a, input);
}

static cJSON *notes_of(cJSON *record) {
    cJSON *notes = cJSON_GetObjectItemCaseSensitive(record, RECORD_NOTES);
    return notes ? notes : cJSON_AddObjectToObject(record, RECORD_NOTES);
}

void note_origin(cJSON *record, const char *stamp, const cJSON *earlier) {
    cJSON *notes = notes_of(record);
    if (stamp)
        cJSON_AddStringToObject(notes, "stamp", stamp);
    /* A failure hands on what it replaced, since the sidecars still hold that. */
    const cJSON *handed_on = json_member(earlier, RECORD_NOTES);
    const char *caption = json_text(earlier, "caption");
    SCOPED char *tags = tags_joined_then(earlier);
    cJSON_AddStringToObject(notes, "replaces",
                            caption ? caption : json_text(handed_on, "replaces"));
    cJSON_AddStringToObject(notes, "replaces_tags",
                            caption ? tags : json_text(handed_on, "replaces_tags"));
}

void note_files(cJSON *record, const cJSON *earlier, const arguments *a) {
    const char *then = json_text(json_member(earlier, RECORD_NOTES), "stamp");
    const char *now = json_text(json_member(record, RECORD_NOTES), "stamp");
    bool is_same = json_text(earlier, "caption") && then && now && stamps_agree(then, now);
    const cJSON *before = json_member(json_member(earlier, RECORD_NOTES), "wrote");
    bool is_drawn = !is_left_out(record, a);
    const struct {
        const char *name;
        bool is_written;
    } files[] = {{"grid", a->saved_features != NULL},
                 {"heatmaps", a->heatmaps && is_drawn},
                 {"viewer", a->html && is_drawn}};
    cJSON *wrote = cJSON_AddObjectToObject(notes_of(record), "wrote");
    for (int i = 0; i < COUNT_OF(files); i++) {
        bool still_holds = is_same && !cJSON_IsFalse(json_member(before, files[i].name));
        cJSON_AddBoolToObject(wrote, files[i].name, files[i].is_written || still_holds);
    }
}

void rebase_record(cJSON *record, const char *absolute) {
    SCOPED char *path = record_path(record);
    SCOPED char *from_here = path_absolute(path);
    if (strcmp(from_here, absolute) == 0)
        return;
    SCOPED char *relative = path_relative(absolute, ".");
    cJSON_AddStringToObject(notes_of(record), VIEWED_AS, path);
    record_set_path(record, relative);
}
