#include "report/sidecar_files.h"

#include "platform/files.h"
#include "report/files.h"
#include "report/paths.h"
#include "report/takeout.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

enum { LARGEST_SIDECAR = 16 << 20 };

bool read_sidecar(const char *path, sidecar_content *content, caption_error *error) {
    file_info info;
    *content = (sidecar_content){0};
    if (!inspect_file(path, &info)) {
        content->bytes = format("%s", "");
        return true;
    }
    if (!info.is_regular || info.size > LARGEST_SIDECAR)
        return BAD_INPUT(error,
                         "is in the way of a sidecar: it is not a regular file under 16 MiB");
    FILE *stream = open_file(path, TO_READ);
    if (stream)
        content->bytes = read_stream(stream, LARGEST_SIDECAR, &content->size);
    if (!content->bytes)
        error_set(error, CAPTION_BAD_INPUT, "cannot be read: %s", failure_text(errno));
    if (stream)
        fclose(stream);
    return content->bytes != NULL;
}

static const char *among_sidecars(const photo_place *place) {
    return place->moved_to ? place->moved_to : place->photo;
}

/* "a.EXTENSION", or with `is_long` "a.jpg.EXTENSION". */
static char *sidecar_path(const char *photo, const char *extension, bool is_long) {
    SCOPED char *stem = path_stem(photo);
    return format("%s.%s", is_long ? photo : stem, extension);
}

char *text_sidecar_path(const photo_place *place, bool is_long) {
    const char *extension = place->text_extension ? place->text_extension : "txt";
    SCOPED char *path = sidecar_path(among_sidecars(place), extension, is_long);
    neighbours found = sidecars_named(place->listings, path, place->photo);
    return path_beside(path, found.count > 0 ? found.names[0] : path_name(path));
}

bool may_have_xmp_sidecar(const photo_place *place) {
    SCOPED char *long_name = sidecar_path(among_sidecars(place), "xmp", true);
    SCOPED char *short_name = sidecar_path(among_sidecars(place), "xmp", false);
    return spellings_of(place->listings, long_name).count > 0 ||
           spellings_of(place->listings, short_name).count > 0;
}

/* The lower, the better the claim to "a.xmp". Lightroom reads one only for a raw file. */
static int short_name_rank(const char *picture, bool is_new) {
    return is_new ? !has_raw_extension(picture) : has_optional_extension(picture);
}

/* `extension` is the one that the file says it is for, or NULL. */
static bool owns_short_name(const photo_place *place, const char *extension, bool is_new) {
    const char *photo = place->photo;
    SCOPED char *named = format(".%s", extension ? extension : "");
    if (strcasecmp(path_extension(photo), named) == 0)
        return true;
    neighbours others = namesakes_of(place->listings, photo);
    for (int i = 0; i < others.count; i++)
        if (strcasecmp(path_extension(others.names[i]), named) == 0 ||
            short_name_rank(others.names[i], is_new) <= short_name_rank(photo, is_new))
            return false;
    return true;
}

static void drop_last(xmp_files *files) {
    int last = --files->sources.count;
    free(files->sources.files[last].old.bytes);
    xmp_close(files->sources.files[last].packet);
    free(files->sources.files[last].change.text);
    free(files->sources.files[last].change.summary);
    free(files->paths[last]);
}

static xmp_file *add_file(xmp_files *files, const photo_place *place, const char *path,
                          caption_error *error) {
    if (files->sources.count == MOST_XMP_FILES) {
        error_set(error, CAPTION_BAD_INPUT, "is left alone: it has over %d sidecars",
                  MOST_XMP_FILES);
        return NULL;
    }
    files->paths[files->sources.count] = format("%s", path);
    xmp_file *file = &files->sources.files[files->sources.count++];
    *file = (xmp_file){0};
    if (!listings_admit(place->listings, path, error) || !read_sidecar(path, &file->old, error))
        return NULL;
    caption_error cause;
    file->packet = xmp_open(file->old.bytes, file->old.size, &cause);
    if (file->packet)
        return file;
    error_set(error, cause.status, "is left alone: %s", cause.message);
    return NULL;
}

static bool is_for_video(const char *extension, const char *photo) {
    SCOPED char *example = format("a.%s", extension ? extension : "");
    return extension && *extension && !has_picture_extension(example) &&
           strcasecmp(path_extension(example), path_extension(photo)) != 0;
}

/* Adds the files that are there under this name. Those that are not written lie by the photo. */
static bool add_named(xmp_files *files, const photo_place *place, bool is_long, bool are_written,
                      caption_error *error) {
    const char *photo = place->photo;
    SCOPED char *wanted = sidecar_path(are_written ? among_sidecars(place) : photo, "xmp", is_long);
    neighbours found = sidecars_named(place->listings, wanted, photo);
    /* This run may have made it since the folder was listed. */
    if (spellings_of(place->listings, wanted).count == 0)
        found.names[found.count++] = path_name(wanted);
    for (int i = 0; i < found.count; i++) {
        SCOPED char *path = path_beside(wanted, found.names[i]);
        xmp_file *file = add_file(files, place, path, error);
        if (!file)
            return false;
        const char *extension = is_long ? NULL : xmp_text(file->packet, XMP_FOR_EXTENSION);
        bool is_videos = is_for_video(extension, photo);
        file->is_written = are_written && (is_long || owns_short_name(place, extension, false));
        if (is_videos && are_written && !files->of_video)
            files->of_video = format("%s", path);
        if (is_videos || file->old.size == 0)
            drop_last(files);
    }
    return true;
}

static bool add_new(xmp_files *files, const photo_place *place, bool is_long,
                    caption_error *error) {
    SCOPED char *path = sidecar_path(among_sidecars(place), "xmp", is_long);
    xmp_file *file = add_file(files, place, path, error);
    if (!file)
        return false;
    file->is_written = true;
    if (file->old.size > 0) /* it is another picture's */
        drop_last(files);
    return true;
}

/* Immich reads "a.jpg.xmp" before "a.xmp", and digiKam the other way round, so both are kept up. */
static bool add_own_files(xmp_files *files, const photo_place *place, caption_error *error) {
    const char *photo = place->photo;
    bool wants_short = place->wants_short_name;
    xmp_sources *sources = &files->sources;
    if (!add_named(files, place, true, true, error))
        return false;
    int long_count = sources->count;
    if (!*path_extension(photo))
        return long_count > 0 || add_new(files, place, true, error);
    if (!add_named(files, place, false, true, error))
        return false;
    bool is_free = sources->count == long_count && !files->of_video;
    if (wants_short && is_free && owns_short_name(place, NULL, true)) {
        if (!add_new(files, place, false, error))
            return false;
    }
    bool short_will_do = false, is_shared = namesakes_of(place->listings, photo).count > 0;
    for (int i = long_count; i < sources->count; i++) {
        xmp_file *file = &sources->files[i];
        short_will_do |= file->is_written && (wants_short || is_begun_by_us(file->packet));
        if (is_shared && (file->old.size == 0 || xmp_has(file->packet, XMP_FOR_EXTENSION)))
            file->for_extension = path_extension(photo) + 1;
    }
    return long_count > 0 || short_will_do || add_new(files, place, true, error);
}

static bool has_sidecars_elsewhere(const photo_place *place) {
    if (!place->moved_to)
        return false;
    SCOPED char *here = path_absolute(place->photo);
    SCOPED char *there = path_absolute(place->moved_to);
    return strcmp(here, there) != 0;
}

bool xmp_files_open(xmp_files *files, const photo_place *place, caption_error *error) {
    *files = (xmp_files){0};
    caption_error cause;
    if (!photo_metadata_read(&files->sources.photo, place->photo, &cause))
        return FAIL(error, cause.status, "is left alone: %s", cause.message);
    if (!takeout_description(place->listings, place->photo, &files->sources.exported_description,
                             error))
        return false;
    if (!add_own_files(files, place, error))
        return false;
    if (files->sources.count == 0)
        return BAD_INPUT(error, "is left alone: its sidecar's name is another picture's");
    if (!has_sidecars_elsewhere(place))
        return true;
    return add_named(files, place, true, false, error) &&
           add_named(files, place, false, false, error);
}

const char *xmp_files_culprit(const xmp_files *files, const photo_place *place) {
    int last = files->sources.count - 1;
    return last >= 0 && !files->sources.files[last].packet ? files->paths[last] : place->photo;
}

void xmp_files_close(xmp_files *files) {
    while (files->sources.count > 0)
        drop_last(files);
    free(files->sources.exported_description);
    photo_metadata_free(&files->sources.photo);
    free(files->of_video);
}
