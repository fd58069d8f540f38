#include "cli/caption/arguments.h"

#include "cli/common/operands.h"
#include "platform/embed.h"
#include "platform/files.h"
#include "report/paths.h"
#include "report/tags.h"

#include <limits.h>
#include <string.h>

enum { DEFAULT_HEATMAP = 512, LARGEST_HEATMAP = 4096 };

EMBED(usage_text, "cli/caption/usage.txt");

/* Flags that are not yet in the form that `arguments` has. */
typedef struct {
    const char *format, *shard, *min_confidence, *min_tag;
    bool json;
} raw_flags;

/* Exactly `count` numbers with `separator` between them. */
static bool parse_numbers(const char *text, char separator, int count, double *numbers) {
    for (int i = 0; i < count; i++) {
        char *end;
        numbers[i] = strtod(text, &end);
        if (end == text || *end != (i + 1 < count ? separator : '\0'))
            return false;
        text = end + 1;
    }
    return true;
}

/* Leaves `value` as it is if the flag was not given. */
static bool parse_probability(const char *flag, const char *text, double *value) {
    if (text && !read_probability(text, value))
        return complain(NULL, "--%s needs a number from 0 to 1, not \"%s\"", flag, text);
    return true;
}

static bool parse_numeric_texts(arguments *parsed, const raw_flags *raw) {
    double n[2] = {1, 1};
    if (raw->shard && !(parse_numbers(raw->shard, '/', 2, n) && n[0] >= 1 && n[0] <= n[1] &&
                        n[1] <= INT_MAX && n[0] == (int)n[0] && n[1] == (int)n[1]))
        return complain(NULL, "--shard needs I/N with I from 1 to N, not \"%s\"", raw->shard);
    parsed->shard = (int)n[0];
    parsed->shard_count = (int)n[1];
    return parse_probability("min-confidence", raw->min_confidence, &parsed->min_confidence) &&
           parse_probability("min-tag", raw->min_tag, &parsed->min_tag);
}

/* NULL for a file whose name does not tell. */
static const char *format_of_output(const char *output) {
    static const char *const BY_EXTENSION[][2] = {{" .txt .tsv ", "text"},
                                                  {" .json ", "json"},
                                                  {" .jsonl .ndjson ", "jsonl"},
                                                  {" .csv ", "csv"}};
    if (!output)
        return "text";
    if (strcmp(path_name(output), "metadata.jsonl") == 0)
        return "hf";
    for (int i = 0; i < COUNT_OF(BY_EXTENSION); i++)
        if (extension_is_among(path_extension(output), BY_EXTENSION[i][0]))
            return BY_EXTENSION[i][1];
    file_info info;
    bool is_device_or_pipe = inspect_file(output, &info) && !info.is_regular && !info.is_folder;
    return is_device_or_pipe ? "json" : NULL;
}

static bool choose_format(arguments *parsed, const char *name) {
    static const char *const NAMES[] = {"text", "json", "jsonl", "csv", "coco", "hf"};
    if (!name)
        name = format_of_output(parsed->output);
    if (!name)
        return complain(parsed->output,
                        "name the output .json, .jsonl, .csv or .txt, or give --format");
    for (int i = 0; i < COUNT_OF(NAMES); i++)
        if (strcmp(name, NAMES[i]) == 0) {
            parsed->format = (table_format)i;
            return true;
        }
    return complain(NULL, "--format must be text, json, jsonl, csv, coco or hf, not \"%s\"", name);
}

static bool settle_sidecars(arguments *parsed) {
    const char *given = parsed->sidecar_extension;
    parsed->xmp_sidecars |= parsed->undo || parsed->short_xmp_names;
    if (!parsed->check) /* there, these two flags only say where to read */
        parsed->text_sidecars |= given || (parsed->sidecar_folder && !parsed->xmp_sidecars);
    parsed->sidecar_extension = given ? given + (*given == '.') : "txt";
    SCOPED char *example = format("a.%s", parsed->sidecar_extension);
    if (!*parsed->sidecar_extension || path_name(example) != example ||
        has_photo_extension(example) || has_optional_extension(example) ||
        extension_is_among(path_extension(example), " .xmp "))
        return complain(NULL, "--sidecar-ext cannot be \"%s\"", given);
    const char *prefix = parsed->sidecar.prefix;
    SCOPED char *valid_prefix = as_utf8(prefix ? prefix : "");
    if (prefix && (strcmp(prefix, valid_prefix) != 0 || strpbrk(prefix, "\r\n")))
        return complain(NULL, "--prefix must be one line of UTF-8");
    return true;
}

static bool reads_stdin(const arguments *parsed) {
    for (int i = 0; i < parsed->path_count; i++)
        if (strcmp(parsed->paths[i], "-") == 0)
            return true;
    return false;
}

static bool is_same_file(const char *one, const char *other) {
    file_info info;
    if (!one || !other || !inspect_file(one, &info) || !info.is_regular)
        return false;
    SCOPED char *first = file_identity(one);
    SCOPED char *second = file_identity(other);
    return first && second && strcmp(first, second) == 0;
}

bool beam_is_chosen(const arguments *a) {
    return settings_changes(&a->settings, "beam") || settings_changes(&a->settings, "top");
}

int beam_of(const arguments *a) {
    int beam = settings_number(&a->settings, "beam");
    return beam > 0 ? beam : MAX(CAPTION_DEFAULT_BEAM, settings_number(&a->settings, "top"));
}

bool asks_for_language_model(const arguments *a) {
    return settings_need_language_model(&a->settings);
}

static bool check_question(const arguments *a) {
    enum { LONGEST_QUESTION = 8191 };
    const char *question = settings_text(&a->settings, "ask");
    if (question && strlen(question) > LONGEST_QUESTION)
        return complain(NULL, "--ask is over the limit of %d bytes", LONGEST_QUESTION);
    return true;
}

static bool check_finding(const arguments *a) {
    bool has_no_files = a->features || reads_stdin(a);
    if (a->videos && (has_no_files || a->check))
        return complain(NULL, "--videos cannot be used with stdin, --features or --check");
    if (!a->fills_index)
        return true;
    if (has_no_files || a->check || a->undo || a->pull || a->list_models)
        return complain(NULL, "--index needs a run that captions photos' files");
    const settings *given = &a->settings;
    if (settings_changes(given, "ask") || settings_changes(given, "region") ||
        settings_changes(given, "explain"))
        return complain(NULL, "--index keeps a caption of each whole photo, so it cannot take "
                              "--ask, --region or --explain");
    return true;
}

static bool check_conflicts(const arguments *a) {
    bool sidecars = a->text_sidecars || a->xmp_sidecars, hugging_face = a->format == FORMAT_HF;
    const settings *given = &a->settings;
    bool asks = settings_changes(given, "ask") || settings_changes(given, "schema");
    bool is_long = settings_changes(given, "style");
    bool writes_files = a->output || sidecars || a->html || a->heatmaps || a->saved_features;
    bool shapes_captions = settings_change_any(given) || a->record.language || a->record.raw ||
                           a->record.attention || a->tags || a->min_confidence > 0;
    const struct {
        bool holds;
        const char *message;
    } conflicts[] = {
        {a->list_models && (a->path_count > 0 || a->files_from || writes_files),
         "--list-models takes no photos, and writes to stdout"},
        {a->pull && (a->path_count > 0 || a->files_from || writes_files || a->list_models),
         "--pull takes a model's name, and nothing else to do"},
        {a->pull && a->dry_run, "--dry-run cannot be used with --pull; see --list-models"},
        {a->undo && (a->text_sidecars || a->output || a->html || a->heatmaps || a->saved_features ||
                     a->resume || a->sidecar.overwrite),
         "--undo takes our values out of XMP sidecars, and does nothing else"},
        {a->check && (sidecars || a->html || a->heatmaps || a->saved_features || a->resume ||
                      a->dry_run || a->pull || a->list_models),
         "--check lists the captions that photos have, and does nothing else"},
        {a->check && shapes_captions,
         "--check writes no captions, so it takes no flag that shapes them"},
        {a->check && (a->features || reads_stdin(a)),
         "--check needs photos' files, and not stdin or --features"},
        {a->check && (hugging_face || a->format == FORMAT_COCO),
         "--check writes text, json, jsonl or csv"},
        {a->pull_folder && !a->pull, "--from needs --pull"},
        {a->path_count == 0 && !a->files_from && !a->list_models && !a->pull,
         "no photo was given; see caption --help"},
        {a->nul_separated && !a->files_from, "-0 needs --files-from"},
        {reads_stdin(a) && a->files_from && strcmp(a->files_from, "-") == 0,
         "stdin cannot be both a photo and the list of files"},
        {reads_stdin(a) && (sidecars || hugging_face || a->features || a->resume),
         "stdin cannot be used with sidecars, hf output, --features or --resume"},
        {a->features && (a->heatmaps || a->html || a->saved_features),
         "--heatmaps, --html and --save-features need photos, and --features gives none"},
        {settings_text(given, "prompt") && settings_text(given, "explain"),
         "give either --prompt or --explain"},
        {asks && is_long, "give either --ask or --style long"},
        {(asks || is_long) && a->record.language,
         "--language translates short captions only, so not with --ask or --style long"},
        {asks_for_language_model(a) && beam_is_chosen(a) && beam_of(a) > 1,
         "a language model writes one text, with no beam; dinov2-transformer has one"},
        {a->features && settings_changes(given, "tiles"),
         "--tiles needs photos, and --features gives none"},
        {settings_changes(given, "read") && a->features,
         "--read needs photos, and --features gives none"},
        {settings_changes(given, "read") && (hugging_face || a->format == FORMAT_COCO),
         "--read needs text, JSON or CSV output"},
        {a->record.top > beam_of(a), "--top cannot be more than --beam"},
        {a->record.attention && a->format != FORMAT_JSON && a->format != FORMAT_JSONL,
         "--attention needs JSON or JSON Lines output, such as --json"},
        {a->sidecar.append && a->sidecar.overwrite, "give either --append or --overwrite"},
        {a->sidecar.append && !a->text_sidecars, "--append needs --sidecars"},
        {a->sidecar.overwrite && !sidecars, "--overwrite needs --sidecars or --xmp"},
        {a->sidecar.prefix && !a->text_sidecars && !hugging_face,
         "--prefix needs --sidecars or hf output"},
        {a->resume && !writes_files, "--resume needs files to continue, such as -o FILE"},
        {a->output && (has_photo_extension(a->output) || has_optional_extension(a->output)),
         "the output cannot be named like a photo"},
        {is_same_file(a->output, a->files_from), "the output would replace the list of files"},
        {a->html && a->shard_count > 1, "--html makes one page, so it cannot take --shard"},
    };
    for (int i = 0; i < COUNT_OF(conflicts); i++)
        if (conflicts[i].holds)
            return complain(NULL, "%s", conflicts[i].message);
    return true;
}

/* Writes a flag for each of the library's options, and returns how many. */
static int list_option_flags(arguments *a, flag *flags) {
    int count = 0;
    for (; caption_option_at(count); count++) {
        const caption_option *option = caption_option_at(count);
        flag *own = &flags[count];
        *own = (flag){option->name, .may_be_empty = option->usual && !*option->usual};
        if (strcmp(option->name, "beam") == 0)
            own->letter = 'b';
        if (option->type == CAPTION_OPTION_LIST)
            own->list = &a->lists[count];
        else if (option->type == CAPTION_OPTION_SWITCH)
            own->on = &a->switches[count];
        else
            own->text = &a->settings.texts[count];
    }
    return count;
}

static bool check_options(arguments *a) {
    for (int i = 0; caption_option_at(i); i++) {
        const char *text = a->lists[i] ? a->lists[i] : a->settings.texts[i];
        if (a->switches[i])
            text = "1";
        caption_error error;
        if (!settings_put(&a->settings, caption_option_at(i)->name, text, &error))
            return complain(NULL, "--%s", error.message);
    }
    return true;
}

static bool settle(arguments *a, const raw_flags *raw) {
    if (!check_options(a))
        return false;
    a->record.top = settings_number(&a->settings, "top");
    if (a->output && strcmp(a->output, "-") == 0)
        a->output = NULL;
    if (a->record.language && strcmp(a->record.language, "en") == 0)
        a->record.language = NULL;
    a->sidecar.has_tags = a->tags;
    if (raw->json && raw->format && strcmp(raw->format, "json") != 0)
        return complain(NULL, "give either --json or --format");
    if (!choose_format(a, raw->json ? "json" : raw->format))
        return false;
    if (!parse_numeric_texts(a, raw))
        return false;
    if (!settle_sidecars(a))
        return false;
    a->fills_index |= a->index_file != NULL;
    return check_question(a) && check_finding(a) && check_conflicts(a);
}

int parse_arguments(int argc, char **argv, arguments *a) {
    raw_flags raw = {0};
    *a = (arguments){.heatmap_size = DEFAULT_HEATMAP, .min_tag = LIKELY_TAG};
    const flag own_flags[] = {
        {"files-from", .path = &a->files_from},
        {"null", '0', .on = &a->nul_separated},
        {"features", .on = &a->features},
        {"videos", .on = &a->videos},
        {"shard", .text = &raw.shard},
        {"output", 'o', .path = &a->output},
        {"format", .text = &raw.format},
        {"json", .on = &raw.json},
        {"attention", .on = &a->record.attention},
        {"tags", .on = &a->tags},
        {"raw", .on = &a->record.raw},
        {"heatmaps", .path = &a->heatmaps},
        {"heatmap-size", .number = &a->heatmap_size, 16, LARGEST_HEATMAP},
        {"html", .path = &a->html},
        {"save-features", .path = &a->saved_features},
        {"index", .on = &a->fills_index},
        {"index-file", .path = &a->index_file},
        {"resume", .on = &a->resume},
        {"sidecars", .on = &a->text_sidecars},
        {"sidecar-ext", .text = &a->sidecar_extension},
        {"xmp", .on = &a->xmp_sidecars},
        {"xmp-short", .on = &a->short_xmp_names},
        {"sidecar-dir", .path = &a->sidecar_folder},
        {"prefix", .text = &a->sidecar.prefix, .may_be_empty = true},
        {"append", .on = &a->sidecar.append},
        {"overwrite", .on = &a->sidecar.overwrite},
        {"check", .on = &a->check},
        {"undo", .on = &a->undo},
        {"dry-run", .on = &a->dry_run},
        {"min-confidence", .text = &raw.min_confidence},
        {"min-tag", .text = &raw.min_tag},
        {"model", 'm', .path = &a->model},
        {"list-models", .on = &a->list_models},
        {"pull", .text = &a->pull},
        {"from", .path = &a->pull_folder},
        {"language", .text = &a->record.language},
        {"threads", 'j', .number = &a->threads, 1, CAPTION_MAX_THREADS},
        {"quiet", 'q', .on = &a->quiet},
    };
    flag flags[COUNT_OF(own_flags) + MOST_SETTINGS];
    memcpy(flags, own_flags, sizeof own_flags);
    int count = COUNT_OF(own_flags) + list_option_flags(a, flags + COUNT_OF(own_flags));
    int first_path;
    int status = read_flags(argc, argv, flags, count, usage_text, &first_path);
    if (status != KEEP_GOING)
        return status;
    a->path_count = argc - first_path;
    a->paths = path_operands(argv + first_path, &a->path_count);
    return settle(a, &raw) ? KEEP_GOING : EXIT_BAD_USAGE;
}

void arguments_free(arguments *a) {
    for (int i = 0; i < MOST_SETTINGS; i++)
        free(a->lists[i]);
}
