#include "catalogue/walk.h"

#include "catalogue/video.h"
#include "image/identify.h"
#include "report/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <search.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SNIFFED_BYTES = 256 };

static const char PHOTO_FORMATS[] = " jpeg png gif bmp webp heic avif tiff ";

static find_kind judge_content(const char *path) {
    uint8_t start[SNIFFED_BYTES];
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return FOUND_NOTHING;
    ssize_t size = read(file, start, sizeof start);
    close(file);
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
        if (fnmatch(PATTERNS[i], name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static find_kind judge_file(const walk *walk, const FTSENT *entry) {
    const char *name = entry->fts_name;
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
    if (entry->fts_info != FTS_F)
        return FOUND_NOTHING;
    if (walk->wants_videos && has_video_extension(name))
        return FOUND_VIDEO;
    return has_optional_extension(name) ? FOUND_OPTIONAL : judge_content(entry->fts_path);
}

/* Besides dot files: what Synology, QNAP, NetApp, macOS and Windows keep for themselves. */
static bool is_hidden(const char *name) {
    static const char *const NAMES[] = {
        "@eaDir",     "#recycle",  "#snapshot", "@Recycle",     "@Recently-Snapshot",
        "@sharesnap", "~snapshot", "__MACOSX",  "$RECYCLE.BIN", "System Volume Information",
        "lost+found"};
    for (int i = 0; i < COUNT_OF(NAMES); i++)
        if (strcmp(name, NAMES[i]) == 0)
            return true;
    return name[0] == '.';
}

static int compare_texts(const void *one, const void *other) {
    return strcmp(one, other);
}

/* Adds a folder to the set, and says whether it is new there. */
static bool first_visit(void **visited, const struct stat *info) {
    char *identity = format("%ju:%ju", (uintmax_t)info->st_dev, (uintmax_t)info->st_ino);
    bool is_new = *(char **)must(tsearch(identity, visited, compare_texts)) == identity;
    if (!is_new)
        free(identity);
    return is_new;
}

/* A link to a folder that the walk reaches anyway would repeat its photos under another name. One
 * to a folder above the root is a loop too, and would pull in all that lies beside the root. */
static bool is_needless_link(const char *path, const char *root) {
    struct stat info;
    if (lstat(path, &info) != 0 || !S_ISLNK(info.st_mode))
        return false;
    SCOPED char *real_path = realpath(path, NULL);
    SCOPED char *real_root = realpath(root, NULL);
    if (!real_path || !real_root)
        return false;
    SCOPED char *target = path_join(real_path, "");
    SCOPED char *top = path_join(real_root, "");
    size_t shared = shared_folder_length(target, top);
    return !target[shared] || (!top[shared] && !strstr(target + shared - 1, "/."));
}

static int compare_entries(const FTSENT **one, const FTSENT **other) {
    return strcmp((*one)->fts_name, (*other)->fts_name);
}

void walk_folder(walk *walk, const char *root) {
    void *visited = NULL;
    struct stat info;
    for (int i = 0; i < walk->excluded_count; i++)
        if (walk->excluded[i] && stat(walk->excluded[i], &info) == 0)
            first_visit(&visited, &info);
    FTS *tree = fts_open((char *[]){(char *)root, NULL}, FTS_LOGICAL, compare_entries);
    if (!tree)
        walk->found(walk->user, &(walk_find){root, FOUND_PHOTO, errno, NULL});
    for (FTSENT *entry; tree && (entry = fts_read(tree));) {
        bool is_root = entry->fts_level == FTS_ROOTLEVEL;
        int kind = entry->fts_info;
        if (!is_root && is_hidden(entry->fts_name)) {
            fts_set(tree, entry, FTS_SKIP);
        } else if (kind == FTS_D) {
            if (!is_root && (is_needless_link(entry->fts_path, root) ||
                             !first_visit(&visited, entry->fts_statp)))
                fts_set(tree, entry, FTS_SKIP);
        } else if (kind == FTS_DNR || kind == FTS_ERR) {
            walk->found(walk->user,
                        &(walk_find){entry->fts_path, FOUND_PHOTO, entry->fts_errno, NULL});
        } else if (kind != FTS_DP && kind != FTS_DC) {
            find_kind found = judge_file(walk, entry);
            if (found != FOUND_NOTHING)
                walk->found(walk->user, &(walk_find){entry->fts_path, found, 0,
                                                     kind == FTS_NS ? NULL : entry->fts_statp});
            else
                walk->skipped++;
        }
    }
    if (tree)
        fts_close(tree);
    tdestroy(visited, free);
}
