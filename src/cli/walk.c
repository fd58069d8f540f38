#include "cli/walk.h"

#include "report/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <search.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char PHOTO_EXTENSIONS[] =
    " .jpg .jpeg .jpe .jfif .png .gif .bmp .webp .heic .heif .hif .avif .avifs .tif .tiff ";
/* These start like a TIFF or a JPEG, but are raw sensor data or a video's thumbnail. */
static const char LOOKALIKES[] =
    " .dng .cr2 .nef .nrw .arw .sr2 .srf .pef .srw .3fr .erf .kdc .dcr .mos .iiq .thm ";

bool has_photo_extension(const char *path) {
    return extension_is_among(path_extension(path), PHOTO_EXTENSIONS);
}

static bool starts_like_a_photo(const char *path) {
    uint8_t start[CAPTION_SIGNATURE_BYTES];
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    ssize_t size = read(file, start, sizeof start);
    close(file);
    return size > 0 && caption_image_format(start, size);
}

/* What editors and exiftool leave beside a file that they change. */
static bool is_backup(const char *name) {
    static const char *const PATTERNS[] = {"*~", "*.*_original", "*.bak", "*.orig", "*.old", "#*#"};
    for (int i = 0; i < COUNT_OF(PATTERNS); i++)
        if (fnmatch(PATTERNS[i], name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static bool is_wanted(const walk *walk, const FTSENT *entry) {
    const char *extension = path_extension(entry->fts_name);
    if (walk->wants_grids)
        return extension_is_among(extension, " .npy ");
    return has_photo_extension(entry->fts_name) ||
           (entry->fts_info == FTS_F && !extension_is_among(extension, LOOKALIKES) &&
            !is_backup(entry->fts_name) && starts_like_a_photo(entry->fts_path));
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
        walk->found(walk->user, root, errno);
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
            walk->found(walk->user, entry->fts_path, entry->fts_errno);
        } else if (kind != FTS_DP && kind != FTS_DC) {
            if (is_wanted(walk, entry))
                walk->found(walk->user, entry->fts_path, 0);
            else
                walk->skipped++;
        }
    }
    if (tree)
        fts_close(tree);
    tdestroy(visited, free);
}
