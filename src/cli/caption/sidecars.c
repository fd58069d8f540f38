#include "cli/caption/sidecars.h"

#include "cli/common/files.h"
#include "image/metadata.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_SIDECAR = 16 << 20 };

/* The worse, the later. */
typedef enum { SIDECAR_UNCHANGED, SIDECAR_CHANGED, SIDECAR_KEPT, SIDECAR_FAILED } sidecar_outcome;

/* "a.EXTENSION", or with `is_long` "a.jpg.EXTENSION". */
static char *sidecar_path(const arguments *a, const input *input, const char *extension,
                          bool is_long) {
    SCOPED char *photo =
        a->sidecar_folder ? path_join(a->sidecar_folder, input->name) : format("%s", input->path);
    size_t length = is_long ? strlen(photo) : (size_t)(path_extension(photo) - photo);
    return format("%.*s.%s", (int)length, photo, extension);
}

static bool read_sidecar(const char *path, sidecar_content *content) {
    struct stat info;
    *content = (sidecar_content){0};
    if (stat(path, &info) != 0) {
        content->bytes = format("%s", "");
        return true;
    }
    if (!S_ISREG(info.st_mode) || info.st_size > LARGEST_SIDECAR)
        return complain(path, "is in the way of a sidecar: it is not a regular file under 16 MiB");
    FILE *stream = fopen(path, "re");
    if (stream)
        content->bytes = read_stream(stream, LARGEST_SIDECAR, &content->size);
    if (!content->bytes)
        complain(path, "cannot be read: %s", strerror(errno));
    if (stream)
        fclose(stream);
    return content->bytes != NULL;
}

static bool change_file(const arguments *a, const char *path, const sidecar_change *change) {
    if (a->dry_run && change->is_removal)
        complain(path, "would be removed");
    else if (a->dry_run)
        complain(path, "would be written: %s", change->summary);
    else if (!change->is_removal)
        return write_file(path, change->text, strlen(change->text));
    else if (unlink(path) != 0)
        return complain(path, "cannot be removed: %s", strerror(errno));
    return true;
}

/* Frees the change. */
static sidecar_outcome apply(const arguments *a, const char *path, sidecar_change change) {
    sidecar_outcome outcome = SIDECAR_UNCHANGED;
    if (change.text || change.is_removal)
        outcome = change_file(a, path, &change) ? SIDECAR_CHANGED : SIDECAR_FAILED;
    if (change.keeps_theirs && a->dry_run)
        complain(path, "would not get the caption: a person's text is kept");
    if (change.keeps_theirs)
        outcome = MAX(outcome, SIDECAR_KEPT);
    free(change.text);
    free(change.summary);
    return outcome;
}

static sidecar_outcome left_alone(const char *path, const caption_error *error) {
    complain(path, "is left alone: %s", error->message);
    return SIDECAR_FAILED;
}

/* The short name goes to the JPEG, and a raw file or a drawing beside it takes the long one. */
static sidecar_outcome write_text(const arguments *a, const input *input, const cJSON *record) {
    bool takes_long_name = input->shares_stem && input->is_optional;
    SCOPED char *path = sidecar_path(a, input, a->sidecar_extension, takes_long_name);
    if ((input->shares_stem && !takes_long_name) || strcmp(path, input->path) == 0) {
        complain(input->path, "gets no sidecar: %s would also stand for another file", path);
        return SIDECAR_FAILED;
    }
    sidecar_content old;
    if (!read_sidecar(path, &old))
        return SIDECAR_FAILED;
    sidecar_change change = {0};
    caption_error error;
    bool planned = plan_text_sidecar(old, record, &a->sidecar, &change, &error);
    free(old.bytes);
    return planned ? apply(a, path, change) : left_alone(path, &error);
}

static sidecar_outcome update_xmp(const arguments *a, const char *path, const xmp_sources *sources,
                                  const cJSON *record) {
    sidecar_change change = {0};
    caption_error error;
    if (!plan_xmp_sidecar(sources, record, &a->sidecar, &change, &error))
        return left_alone(path, &error);
    return apply(a, path, change);
}

/* Immich reads "a.jpg.xmp" before "a.xmp", and digiKam the other way round, so both are kept up. */
static sidecar_outcome write_xmp(const arguments *a, const input *input, const cJSON *record) {
    SCOPED char *long_path = sidecar_path(a, input, "xmp", true);
    SCOPED char *short_path = sidecar_path(a, input, "xmp", false);
    caption_error error;
    xmp_sources sources = {.photo = photo_metadata(input->path, &error)};
    if (!sources.photo)
        return left_alone(long_path, &error);
    sidecar_outcome outcome = SIDECAR_FAILED;
    if (read_sidecar(long_path, &sources.old) && read_sidecar(short_path, &sources.sibling))
        outcome = update_xmp(a, long_path, &sources, record);
    bool owns_short =
        sources.sibling.size > 0 && !input->shares_stem && strcmp(short_path, long_path) != 0;
    if (outcome != SIDECAR_FAILED && owns_short) {
        xmp_sources short_sources = {.old = sources.sibling, .photo = sources.photo};
        sidecar_outcome short_outcome = update_xmp(a, short_path, &short_sources, record);
        outcome = MAX(outcome, short_outcome);
    }
    free(sources.old.bytes);
    free(sources.sibling.bytes);
    xmp_close(sources.photo);
    return outcome;
}

static void count(progress *progress, sidecar_outcome outcome) {
    progress->kept_sidecars += outcome == SIDECAR_KEPT;
    progress->failed_writes += outcome == SIDECAR_FAILED;
}

void write_sidecars(const arguments *a, const input *input, const cJSON *record,
                    progress *progress) {
    if (a->text_sidecars)
        count(progress, write_text(a, input, record));
    if (a->xmp_sidecars)
        count(progress, write_xmp(a, input, record));
}

static sidecar_outcome undo_xmp(const arguments *a, const input *input, bool is_long) {
    SCOPED char *path = sidecar_path(a, input, "xmp", is_long);
    sidecar_content old;
    if (!read_sidecar(path, &old))
        return SIDECAR_FAILED;
    sidecar_change change = {0};
    caption_error error;
    bool planned = old.size == 0 || plan_xmp_undo(old, &change, &error);
    free(old.bytes);
    return planned ? apply(a, path, change) : left_alone(path, &error);
}

int undo_sidecars(const arguments *a, const inputs *inputs) {
    size_t counts[SIDECAR_FAILED + 1] = {0};
    for (const input *input = inputs->all + inputs->first; input < inputs->all + inputs->end;
         input++) {
        if (input->failure || access(input->path, F_OK) != 0) {
            complain(input->path, "%s", strerror(input->failure ? input->failure : errno));
            counts[SIDECAR_FAILED]++;
            continue;
        }
        counts[undo_xmp(a, input, true)]++;
        if (!input->shares_stem || !input->is_optional)
            counts[undo_xmp(a, input, false)]++;
    }
    if (!a->quiet)
        complain(NULL, "%zu sidecars %s", counts[SIDECAR_CHANGED],
                 a->dry_run ? "would be undone" : "undone");
    bool all_done = inputs->count > 0 && !inputs->has_empty_folder && counts[SIDECAR_FAILED] == 0;
    return all_done ? EXIT_SUCCESS : EXIT_SOME_FAILED;
}
