/* Arithmetic on paths. A `char *` result is the caller's to free. */
#ifndef PATHS_H
#define PATHS_H

#include "platform/names.h"
#include "report/text.h"

/* The last dot of the name and what follows, or the empty end of the path. */
const char *path_extension(const char *path);
/* `list` holds lower-case extensions between spaces, as in " .jpg .png ". */
bool extension_is_among(const char *extension, const char *list);
bool has_raw_extension(const char *path);
bool has_photo_extension(const char *path);
/* Of raw files, drawings and the like, which give way to a photo of the same name. */
bool has_optional_extension(const char *path);
/* Either of those. */
bool has_picture_extension(const char *path);
bool has_xmp_extension(const char *path);
/* Without its extension. */
char *path_stem(const char *path);
/* The path of another file in the same folder. */
char *path_beside(const char *path, const char *name);
char *path_folder(const char *path);
char *path_join(const char *folder, const char *name);
/* As absolute_path, but never NULL. */
char *path_absolute(const char *path);
/* The same for every spelling that differs only in capitals, or in how "é" is encoded. */
char *folded_name(const char *name);
/* How many bytes, up to and with a slash, two absolute paths share. */
size_t shared_folder_length(const char *one, const char *other);
/* Whether the file lies under the folder once links are followed, or would if it were made. The
 * folder is absolute, with no links in it. */
bool path_lies_in(const char *path, const char *real_folder);
/* Both give the absolute path where no way leads there, as from one drive to another. The second
 * takes two absolute paths, and looks at no file. */
char *path_relative(const char *path, const char *to_folder);
char *way_between(const char *folder, const char *target);
uint64_t path_hash(const char *path);
/* The number that COCO's tools know this file by, as digits, or NULL. */
char *coco_number(const char *path);

#endif
