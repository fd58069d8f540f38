#include "cli/caption/inputs.h"

#include "catalogue/walk.h"
#include "cli/common/files.h"
#include "platform/files.h"

#include <string.h>

typedef struct {
    inputs *inputs;
    walk walk;
    char *common_folder; /* of every argument that exists, with a closing slash */
} collector;

typedef struct {
    char *key;
    size_t index;
    bool is_optional;
} keyed;

bool is_stdin(const input *input) {
    return strcmp(input->path, "-") == 0;
}

static input *add_input(inputs *inputs, const char *path, bool is_optional) {
    inputs->all = with_room(inputs->all, inputs->count, &inputs->room, sizeof *inputs->all);
    input *added = &inputs->all[inputs->count++];
    *added = (input){format("%s", path), path_absolute(path), .is_optional = is_optional};
    return added;
}

static void add_walked(void *inputs, const walk_find *find) {
    input *added = add_input(inputs, find->path, find->kind != FOUND_PHOTO);
    added->is_walked = true;
    added->failure = find->failure;
}

/* A folder for sidecars may hold those of other runs too, so --undo does not search that. */
static walk walk_for(inputs *inputs, const arguments *a) {
    return (walk){.wants_grids = a->features,
                  .wants_xmp = a->undo && !a->sidecar_folder,
                  .wants_videos = a->videos,
                  .found = add_walked,
                  .user = inputs};
}

static void widen_common_folder(collector *collector, const char *path, bool is_folder) {
    SCOPED char *absolute = path_absolute(path);
    char *inside = is_folder ? path_join(absolute, "") : format("%s", absolute);
    inside[shared_folder_length(inside, collector->common_folder ? collector->common_folder
                                                                 : inside)] = '\0';
    free(collector->common_folder);
    collector->common_folder = inside;
}

static void add_argument(collector *collector, const char *path) {
    inputs *inputs = collector->inputs;
    size_t count_before = inputs->count;
    file_info info;
    bool from_stdin = strcmp(path, "-") == 0, exists = !from_stdin && inspect_file(path, &info);
    bool is_folder = exists && info.is_folder;
    if (is_folder)
        walk_folder(&collector->walk, path);
    else
        add_input(inputs, path, has_optional_extension(path));
    if (inputs->count == count_before) {
        complain(path, "there are no %s in this folder",
                 collector->walk.wants_grids ? ".npy grids" : "photos");
        inputs->has_empty_folder = true;
        return;
    }
    inputs->any_exists |= exists || from_stdin;
    inputs->is_one_photo &= !is_folder;
    if (exists)
        widen_common_folder(collector, path, is_folder);
}

/* Blanks at the end of a line belong to the name only if there is such a file. */
static void drop_stray_blanks(char *path) {
    for (char *end = strchr(path, '\0');
         end > path && strchr(" \t", end[-1]) && !file_exists(path);)
        *--end = '\0';
}

static bool add_listed(collector *collector, const arguments *a) {
    inputs *inputs = collector->inputs;
    const char *source = a->files_from;
    bool nul_separated = a->nul_separated, is_start = !inputs->feed.has_begun;
    size_t size = 0;
    SCOPED char *list = can_answer_as_fed(a) ? feed_take(&inputs->feed, nul_separated, &size)
                                             : read_input(source, &size);
    if (!list)
        return false;
    if (!nul_separated && strlen(list) < size)
        return complain(source,
                        "the list holds NUL bytes: give -0, or save it as UTF-8, not UTF-16");
    char *path = list + mark_length(list);
    for (size_t length; path < list + size; path += length + 1) {
        length = strcspn(path, nul_separated ? "" : "\r\n");
        path[length] = '\0';
        use_slashes(path);
        if (!nul_separated)
            drop_stray_blanks(path);
        if (*path)
            add_argument(collector, strcmp(path, "-") == 0 ? "./-" : path);
    }
    if (is_start && !inputs->feed.is_open && inputs->count == 0 && !inputs->has_empty_folder)
        complain(source, "the list names no files");
    return true;
}

static int compare_keyed(const void *one, const void *other) {
    const keyed *a = one, *b = other;
    int order = strcmp(a->key, b->key);
    if (order == 0)
        order = a->is_optional - b->is_optional;
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

/* Calls `mark` on each two inputs that have the same key, in order but with the optional ones last.
 * A NULL key matches nothing. */
static void find_equal_keys(inputs *inputs, char *(*key_of)(const input *),
                            void (*mark)(input *earlier, input *later)) {
    SCOPED keyed *keys = must(calloc(inputs->count + 1, sizeof *keys));
    size_t count = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        keys[count] = (keyed){key_of(&inputs->all[i]), i, inputs->all[i].is_optional};
        count += keys[count].key != NULL;
    }
    qsort(keys, count, sizeof *keys, compare_keyed);
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && strcmp(keys[i].key, keys[i + 1].key) == 0)
            mark(&inputs->all[keys[i].index], &inputs->all[keys[i + 1].index]);
        free(keys[i].key);
    }
}

static char *absolute_key(const input *input) {
    return is_stdin(input) ? format("-") : format("%s", input->absolute);
}

static void drop_later(input *earlier, input *later) {
    earlier->is_walked &= later->is_walked;
    free(later->path);
    free(later->absolute);
    *later = (input){0};
}

/* Where names ignore case, a.jpg and A.png would have one sidecar. */
static char *stem_key(const input *input) {
    SCOPED char *stem = path_stem(input->absolute);
    return NAMES_IGNORE_CASE ? folded_name(stem) : format("%s", stem);
}

static void mark_stems(input *earlier, input *later) {
    earlier->shares_stem |= !later->is_optional;
    later->shares_stem = true;
}

static char *number_key(const input *input) {
    return coco_number(input->path);
}

static void mark_numbers(input *earlier, input *later) {
    earlier->shares_number |= !later->is_optional;
    later->shares_number = true;
}

static void drop_repeats(inputs *inputs) {
    find_equal_keys(inputs, absolute_key, drop_later);
    size_t kept = 0;
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->all[i].path)
            inputs->all[kept++] = inputs->all[i];
    inputs->count = kept;
}

/* Inputs on two drives or shares have no folder in common, and then "C:/a.jpg" is "C/a.jpg". */
static char *name_below(const char *absolute, size_t shared) {
    if (shared >= root_length(absolute))
        return format("%s", absolute + shared);
    if (*absolute == '/')
        return format("%s", absolute + strspn(absolute, "/"));
    return format("%c%s", *absolute, absolute + 2);
}

static char *home_of(const input *first, size_t shared) {
    if (is_stdin(first))
        return format("%s", "");
    if (shared < root_length(first->absolute))
        return path_folder(first->absolute);
    return format("%.*s", (int)shared, first->absolute);
}

bool inputs_collect(inputs *inputs, const arguments *arguments) {
    *inputs = (struct inputs){.is_one_photo = arguments->path_count == 1 && !arguments->files_from};
    SCOPED char *thumbnails = arguments->html ? path_join(arguments->html, "thumbnails") : NULL;
    const char *excluded[] = {arguments->heatmaps, thumbnails};
    collector collector = {inputs, walk_for(inputs, arguments), NULL};
    collector.walk.excluded = excluded;
    collector.walk.excluded_count = COUNT_OF(excluded);
    for (int i = 0; i < arguments->path_count; i++)
        add_argument(&collector, arguments->paths[i]);
    bool listed = !arguments->files_from || add_listed(&collector, arguments);
    SCOPED char *common_folder = collector.common_folder;

    if (!inputs->feed.is_open)
        drop_repeats(inputs);
    for (size_t i = 0; i < inputs->count; i++) {
        input *input = &inputs->all[i];
        size_t shared = common_folder ? shared_folder_length(input->absolute, common_folder) : 0;
        input->name = is_stdin(input) ? format("-") : name_below(input->absolute, shared);
        if (i == 0)
            inputs->home = home_of(input, shared);
        if (arguments->sidecar_folder)
            input->among_sidecars = path_join(arguments->sidecar_folder, input->name);
    }
    if (arguments->text_sidecars || arguments->xmp_sidecars)
        find_equal_keys(inputs, stem_key, mark_stems);
    if (arguments->format == FORMAT_COCO)
        find_equal_keys(inputs, number_key, mark_numbers);
    inputs->skipped = collector.walk.skipped;
    inputs->first = inputs->count * (arguments->shard - 1) / arguments->shard_count;
    inputs->end = inputs->count * arguments->shard / arguments->shard_count;
    return listed;
}

static void clear(inputs *inputs) {
    for (size_t i = 0; i < inputs->count; i++) {
        free(inputs->all[i].path);
        free(inputs->all[i].absolute);
        free(inputs->all[i].name);
        free(inputs->all[i].among_sidecars);
    }
    inputs->count = 0;
}

bool inputs_refill(inputs *inputs, const arguments *arguments) {
    clear(inputs);
    collector collector = {inputs, walk_for(inputs, arguments), NULL};
    bool listed = add_listed(&collector, arguments);
    free(collector.common_folder);
    inputs->skipped += collector.walk.skipped;
    inputs->end = inputs->count;
    return listed;
}

void inputs_free(inputs *inputs) {
    clear(inputs);
    free(inputs->all);
    free(inputs->home);
    free(inputs->feed.bytes);
}
