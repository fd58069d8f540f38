#include "report/paths.h"

#include "base/strings.h"

#include <string.h>
#include <utf8proc.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MOST_EXACT_DIGITS = 15 };

static const char PHOTO_EXTENSIONS[] =
    " .jpg .jpeg .jpe .jfif .png .gif .bmp .webp .heic .heif .hif .avif .avifs .tif .tiff ";
static const char OPTIONAL_EXTENSIONS[] = " .jxl .svg .jp2 .j2k .jpf .jpx .psd .psb ";

const char *path_extension(const char *path) {
    const char *dot = strrchr(path_name(path), '.');
    return dot ? dot : path + strlen(path);
}

bool extension_is_among(const char *extension, const char *list) {
    SCOPED char *entry = format(" %s ", extension);
    return !strchr(extension, ' ') && holds_in_any_case(list, entry);
}

bool has_raw_extension(const char *path) {
    return extension_is_among(path_extension(path),
                              " .dng .cr2 .cr3 .crw .nef .nrw .arw .sr2 .srf .pef .srw .3fr .erf "
                              ".kdc .dcr .mos .iiq .raf .orf .rw2 .rwl .mrw .x3f ");
}

bool has_photo_extension(const char *path) {
    return extension_is_among(path_extension(path), PHOTO_EXTENSIONS);
}

bool has_optional_extension(const char *path) {
    return has_raw_extension(path) || extension_is_among(path_extension(path), OPTIONAL_EXTENSIONS);
}

bool has_picture_extension(const char *path) {
    return has_photo_extension(path) || has_optional_extension(path);
}

bool has_xmp_extension(const char *path) {
    return extension_is_among(path_extension(path), " .xmp ");
}

char *path_stem(const char *path) {
    return format("%.*s", (int)(path_extension(path) - path), path);
}

char *path_beside(const char *path, const char *name) {
    return format("%.*s%s", (int)(path_name(path) - path), path, name);
}

char *path_folder(const char *path) {
    int length = (int)(path_name(path) - path);
    if (length == 0)
        return format(".");
    return format("%.*s", length > (int)root_length(path) ? length - 1 : length, path);
}

char *path_join(const char *folder, const char *name) {
    bool has_slash = *folder && !*path_name(folder);
    return format("%s%s%s", folder, has_slash ? "" : "/", name);
}

char *path_absolute(const char *path) {
    char *absolute = absolute_path(path);
    return absolute ? absolute : format("%s", path);
}

char *folded_name(const char *name) {
    uint8_t *folded = NULL;
    utf8proc_map((const uint8_t *)name, 0, &folded,
                 UTF8PROC_NULLTERM | UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD);
    return folded ? (char *)folded : format("%s", name);
}

size_t shared_folder_length(const char *one, const char *other) {
    size_t shared = 0;
    for (size_t i = 0; one[i] && one[i] == other[i]; i++)
        if (one[i] == '/')
            shared = i + 1;
    return shared;
}

bool path_lies_in(const char *path, const char *real_folder) {
    SCOPED char *real = real_path(path);
    /* A link that leads nowhere is replaced by a write, and not followed. */
    SCOPED char *folder = path_folder(path);
    if (!real)
        real = real_path(folder);
    size_t length = strlen(real_folder) - !*path_name(real_folder);
    return real && strncmp(real, real_folder, length) == 0 &&
           (real[length] == '/' || !real[length]);
}

char *path_relative(const char *path, const char *to_folder) {
    SCOPED char *target = path_absolute(path);
    SCOPED char *folder = path_absolute(to_folder);
    return way_between(folder, target);
}

char *way_between(const char *folder, const char *target) {
    SCOPED char *base = path_join(folder, "");
    size_t shared = shared_folder_length(target, base);
    if (shared == 0 || shared < root_length(target))
        return format("%s", target);
    char *result = must(malloc(3 * strlen(base) + strlen(target) + 1)), *end = result;
    for (const char *slash = base + shared; (slash = strchr(slash, '/')); slash++)
        end = put_text(end, "../");
    put_text(end, target + shared);
    return result;
}

uint64_t path_hash(const char *path) {
    return XXH3_64bits(path, strlen(path));
}

char *coco_number(const char *path) {
    const char *digits = path_name(path);
    if (strncmp(digits, "COCO_", 5) == 0)
        digits = strrchr(digits, '_') + 1;
    const char *end = digits + strcspn(digits, ".");
    if (digits == end || digits + strspn(digits, "0123456789") != end)
        return NULL;
    digits += MIN(strspn(digits, "0"), (size_t)(end - digits - 1));
    return end - digits <= MOST_EXACT_DIGITS ? format("%.*s", (int)(end - digits), digits) : NULL;
}
