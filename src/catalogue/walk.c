#include "catalogue/walk.h"

#include "base/folder.h"
#include "base/strings.h"
#include "catalogue/video.h"
#include "image/identify.h"
#include "platform/files.h"
#include "report/paths.h"
#include "report/text_map.h"

#include <errno.h>
#include <string.h>

enum { SNIFFED_BYTES = 256 };

static const char PHOTO_FORMATS[] = " jpeg png gif bmp webp heic avif tiff ";

static find_kind judge_content(const char *path) {
    uint8_t start[SNIFFED_BYTES];
    FILE *file = open_without_hanging(path, 0);
    if (!file)
        return FOUND_NOTHING;
    size_t size = fread(start, 1, sizeof start, file);
    fclose(file);
    const char *format = size > 0 ? identify_image(start, size, path).name : NULL;
    if (!format)
        return FOUND_NOTHING;
    return extension_is_among(format, PHOTO_FORMATS) ? FOUND_PHOTO : FOUND_OPTIONAL;
}

/* Pictures that only go with another file: the backups that editors and exiftool leave, a video's
 * thumbnail, and OneTrainer's masks and conditioning images. */
static bool is_companion(const char *name) {
    static const char *const PATTERNS[] = {"*~",     "*.*_original",    "*.bak",
                                           "*.orig", "*.old",           "#*#",
                                           "*.thm",  "*-masklabel.png", "*-condlabel.png"};
    for (int i = 0; i < COUNT_OF(PATTERNS); i++)
        if (matches_pattern(name, PATTERNS[i]))
            return true;
    return false;
}

static find_kind judge_file(const walk *walk, const char *path, bool is_regular) {
    const char *name = path_name(path);
    if (walk->wants_xmp && has_xmp_extension(name))
        return FOUND_OPTIONAL;
    if (walk->wants_grids)
        return extension_is_among(path_extension(name), " .npy ") ? FOUND_PHOTO : FOUND_NOTHING;
    if (walk->wants_sidecars && extension_is_among(path_extension(name), " .txt .xmp .json "))
        return FOUND_SIDECAR;
    if (is_companion(name))
        return FOUND_NOTHING;
    if (has_photo_extension(name))
        return FOUND_PHOTO;
    if (!is_regular)
        return FOUND_NOTHING;
    if (walk->wants_videos && has_video_extension(name))
        return FOUND_VIDEO;
    return has_optional_extension(name) ? FOUND_OPTIONAL : judge_content(path);
}

/* Besides hidden files: what Synology, QNAP, NetApp, macOS and Windows keep for themselves. */
static bool is_hidden(const folder_entry *entry) {
    static const char *const NAMES[] = {
        "@eaDir",     "#recycle",  "#snapshot", "@Recycle",     "@Recently-Snapshot",
        "@sharesnap", "~snapshot", "__MACOSX",  "$RECYCLE.BIN", "System Volume Information",
        "lost+found"};
    for (int i = 0; i < COUNT_OF(NAMES); i++)
        if (strcmp(entry->name, NAMES[i]) == 0)
            return true;
    return entry->is_hidden;
}

/* Adds a folder to the set, and says whether it is new there. */
static bool first_visit(text_map *visited, const char *path) {
    SCOPED char *identity = file_identity(path);
    return !identity || text_map_add(visited, identity);
}

/* A link to a folder that the walk reaches anyway would repeat its photos under another name. One
 * to a folder above the root is a loop too, and would pull in all that lies beside the root. */
static bool is_needless_link(const char *path, const char *root) {
    if (!is_link(path))
        return false;
    SCOPED char *real_target = real_path(path);
    SCOPED char *real_root = real_path(root);
    if (!real_target || !real_root)
        return false;
    SCOPED char *target = path_join(real_target, "");
    SCOPED char *top = path_join(real_root, "");
    size_t shared = shared_folder_length(target, top);
    return !target[shared] || (!top[shared] && !strstr(target + shared - 1, "/."));
}

typedef struct {
    walk *walk;
    const char *root;
    text_map visited;
} journey;

static void visit(journey *self, const char *path);

// NOLINTNEXTLINE(misc-no-recursion): the limit on a path's length bounds it
static void enter_folder(journey *self, const char *path) {
    folder_list list;
    if (!folder_list_read(&list, path))
        self->walk->found(self->walk->user, &(walk_find){path, FOUND_PHOTO, errno, NULL});
    for (size_t i = 0; i < list.count; i++) {
        SCOPED char *below = path_join(path, list.entries[i].name);
        if (!is_hidden(&list.entries[i]))
            visit(self, below);
    }
    folder_list_free(&list);
}

static void visit(journey *self, const char *path) { // NOLINT(misc-no-recursion)
    walk *walk = self->walk;
    file_info info;
    bool is_known = inspect_file(path, &info);
    if (info.is_folder) {
        bool is_new = !is_needless_link(path, self->root) && first_visit(&self->visited, path);
        if (is_new || path == self->root)
            enter_folder(self, path);
        return;
    }
    find_kind kind = judge_file(walk, path, info.is_regular);
    if (kind == FOUND_NOTHING)
        walk->skipped++;
    else
        walk->found(walk->user, &(walk_find){path, kind, 0, is_known ? &info : NULL});
}

void walk_folder(walk *walk, const char *root) {
    journey self = {walk, root, {0}};
    for (int i = 0; i < walk->excluded_count; i++)
        if (walk->excluded[i])
            first_visit(&self.visited, walk->excluded[i]);
    visit(&self, root);
    text_map_free(&self.visited, NULL);
}
