#include "cli/caption/sidecars.h"

#include "cli/caption/doubts.h"
#include "cli/common/files.h"
#include "platform/files.h"
#include "report/photo_words.h"
#include "report/text_map.h"

#include <errno.h>
#include <string.h>

/* The worse, the later. */
typedef enum { SIDECAR_UNCHANGED, SIDECAR_CHANGED, SIDECAR_KEPT, SIDECAR_FAILED } sidecar_outcome;

static sidecar_outcome worse(sidecar_outcome one, sidecar_outcome other) {
    return MAX(one, other);
}

static bool change_file(const arguments *a, const char *path, const sidecar_change *change) {
    if (a->dry_run && change->is_removal)
        complain(path, "would be removed");
    else if (a->dry_run)
        complain(path, "would be written: %s", change->summary);
    else if (!change->is_removal)
        return write_file(path, change->text, strlen(change->text));
    else if (!remove_file(path))
        return complain(path, "cannot be removed: %s", failure_text(errno));
    return true;
}

static sidecar_outcome apply(const arguments *a, const char *path, const sidecar_change *change) {
    if (!change->text && !change->is_removal)
        return SIDECAR_UNCHANGED;
    if (is_read_only(path)) {
        complain(path, "is left alone: it is read-only");
        return SIDECAR_KEPT;
    }
    return change_file(a, path, change) ? SIDECAR_CHANGED : SIDECAR_FAILED;
}

static sidecar_outcome left_alone(const char *path, const caption_error *error) {
    complain(path, "is left alone: %s", error->message);
    return SIDECAR_FAILED;
}

static sidecar_outcome failed(const char *path, const caption_error *error) {
    complain(path, "%s", error->message);
    return SIDECAR_FAILED;
}

photo_place place_of(const arguments *a, const input *input, listings *listings) {
    return (photo_place){input->path, listings, input->among_sidecars, a->sidecar_extension,
                         a->short_xmp_names};
}

static void tell_of_kept(const photo_place *place, const char *where, const char *theirs) {
    complain(place->photo, "would not get the caption in %s: a person's text is kept: %s", where,
             theirs && *theirs ? theirs : "(none)");
}

static sidecar_outcome kept_in_xmp(const arguments *a, const photo_place *place) {
    if (!a->dry_run)
        return SIDECAR_KEPT;
    photo_words words;
    photo_words_read_xmp(&words, place, NULL);
    tell_of_kept(place, "XMP", words.description);
    photo_words_free(&words);
    return SIDECAR_KEPT;
}

static char *corrected_in_xmp(const photo_place *place) {
    if (!may_have_xmp_sidecar(place))
        return NULL;
    photo_words words;
    photo_words_read_xmp(&words, place, NULL);
    char *corrected = words.is_corrected ? format("%s", words.description) : NULL;
    photo_words_free(&words);
    return corrected;
}

/* The short name goes to the JPEG, and a raw file or a drawing beside it takes the long one. */
static sidecar_outcome write_text(const arguments *a, const input *input, const photo_place *place,
                                  const cJSON *record) {
    SCOPED char *path = text_sidecar_path(place, input->shares_stem && input->is_optional);
    if ((input->shares_stem && !input->is_optional) || strcmp(path, input->path) == 0) {
        complain(input->path, "gets no sidecar: %s would also stand for another file", path);
        return SIDECAR_FAILED;
    }
    sidecar_content old;
    caption_error error;
    if (!read_sidecar(path, &old, &error))
        return failed(path, &error);
    SCOPED char *corrected = a->sidecar.overwrite ? NULL : corrected_in_xmp(place);
    sidecar_change change = {0};
    bool keeps_theirs;
    bool planned =
        plan_text_sidecar(old, record, corrected, &a->sidecar, &change, &keeps_theirs, &error);
    sidecar_outcome outcome = planned ? apply(a, path, &change) : left_alone(path, &error);
    if (keeps_theirs && a->dry_run) {
        SCOPED char *text = sidecar_text(old);
        SCOPED char *theirs = as_utf8(text);
        tell_of_kept(place, "its text sidecar", theirs);
    }
    free(old.bytes);
    free(change.text);
    free(change.summary);
    return keeps_theirs ? SIDECAR_KEPT : outcome;
}

static sidecar_outcome undo_lone(const arguments *a, const char *path) {
    sidecar_content old;
    caption_error error;
    if (!read_sidecar(path, &old, &error))
        return failed(path, &error);
    sidecar_change change = {0};
    bool planned = plan_lone_xmp_undo(old, &change, &error);
    sidecar_outcome outcome = planned ? apply(a, path, &change) : left_alone(path, &error);
    free(old.bytes);
    free(change.text);
    free(change.summary);
    return outcome;
}

static sidecar_outcome update_xmp(const arguments *a, const photo_place *place, const cJSON *record,
                                  xmp_files *files) {
    if (files->sources.photo.has_broken_xmp && !a->sidecar.overwrite) {
        complain(place->photo, "gets no sidecar: its own XMP is not well-formed, and a sidecar "
                               "would hide it; --overwrite writes one all the same");
        return SIDECAR_FAILED;
    }
    caption_error error;
    bool keeps_theirs;
    if (!plan_xmp_sidecars(&files->sources, record, &a->sidecar, &keeps_theirs, &error))
        return left_alone(place->photo, &error);
    sidecar_outcome outcome = record && keeps_theirs ? kept_in_xmp(a, place) : SIDECAR_UNCHANGED;
    for (int i = 0; i < files->sources.count; i++)
        outcome = worse(outcome, apply(a, files->paths[i], &files->sources.files[i].change));
    if (files->of_video) /* release e2d3e5e took it for the photo's */
        outcome = worse(outcome, undo_lone(a, files->of_video));
    return outcome;
}

static sidecar_outcome write_xmp(const arguments *a, const photo_place *place,
                                 const cJSON *record) {
    xmp_files files;
    caption_error error;
    bool is_open = xmp_files_open(&files, place, &error);
    sidecar_outcome outcome = is_open ? update_xmp(a, place, record, &files)
                                      : failed(xmp_files_culprit(&files, place), &error);
    xmp_files_close(&files);
    return outcome;
}

static void count(progress *progress, sidecar_outcome outcome) {
    progress->kept_sidecars += outcome == SIDECAR_KEPT;
    progress->failed_writes += outcome == SIDECAR_FAILED;
}

void write_sidecars(const arguments *a, const input *input, const cJSON *record, listings *listings,
                    progress *progress) {
    photo_place place = place_of(a, input, listings);
    bool is_held = is_held_back(record, a);
    if (a->text_sidecars && !is_held)
        count(progress, write_text(a, input, &place, record));
    if (a->xmp_sidecars && (!is_held || may_have_xmp_sidecar(&place)))
        count(progress, write_xmp(a, &place, is_held ? NULL : record));
}

typedef struct {
    const arguments *arguments;
    listings *listings;
    size_t counts[SIDECAR_FAILED + 1];
    text_map seen; /* the absolute paths of sidecars */
} undoing;

static bool is_first_sight(undoing *undoing, const char *path) {
    SCOPED char *absolute = path_absolute(path);
    return text_map_add(&undoing->seen, absolute);
}

static void undo_if_unseen(undoing *undoing, const char *path) {
    if (is_first_sight(undoing, path))
        undoing->counts[undo_lone(undoing->arguments, path)]++;
}

static void undo_photo(undoing *undoing, const input *input) {
    int failure = input->failure;
    if (!failure && !file_exists(input->path))
        failure = errno;
    xmp_files files;
    caption_error error;
    photo_place place = place_of(undoing->arguments, input, undoing->listings);
    bool is_open = xmp_files_open(&files, &place, &error), has_sidecar = false;
    if (!is_open)
        failed(xmp_files_culprit(&files, &place), &error);
    bool is_planned = is_open && !failure && !files.sources.photo.has_broken_xmp &&
                      plan_xmp_undo(&files.sources, &error);
    for (int i = 0; i < files.sources.count; i++) {
        const xmp_file *file = &files.sources.files[i];
        has_sidecar |= file->old.size > 0;
        if (!file->packet) /* it has been complained of */
            is_first_sight(undoing, files.paths[i]);
        else if (file->is_written && !is_planned)
            undo_if_unseen(undoing, files.paths[i]);
        else if (file->is_written && is_first_sight(undoing, files.paths[i]))
            undoing->counts[apply(undoing->arguments, files.paths[i], &file->change)]++;
    }
    if (files.of_video)
        undo_if_unseen(undoing, files.of_video);
    bool is_missing = failure && !has_sidecar;
    if (is_missing)
        complain(input->path, "%s", failure_text(failure));
    undoing->counts[SIDECAR_FAILED] += !is_open || is_missing;
    xmp_files_close(&files);
}

/* Photos go first. The sidecars that are then left are those whose photo is gone. */
int undo_sidecars(const arguments *a, const inputs *inputs) {
    undoing undoing = {.arguments = a, .listings = listings_new()};
    for (size_t i = inputs->first; i < inputs->end; i++)
        if (!has_xmp_extension(inputs->all[i].path))
            undo_photo(&undoing, &inputs->all[i]);
    for (size_t i = inputs->first; i < inputs->end; i++) {
        const input *input = &inputs->all[i];
        if (!has_xmp_extension(input->path))
            continue;
        if (input->is_walked || file_exists(input->path)) {
            undo_if_unseen(&undoing, input->path);
        } else {
            complain(input->path, "%s", failure_text(errno));
            undoing.counts[SIDECAR_FAILED]++;
        }
    }
    text_map_free(&undoing.seen, NULL);
    listings_free(undoing.listings);
    if (!a->quiet)
        complain(NULL, "%zu sidecars %s", undoing.counts[SIDECAR_CHANGED],
                 a->dry_run ? "would be undone" : "undone");
    size_t left = undoing.counts[SIDECAR_KEPT] + undoing.counts[SIDECAR_FAILED];
    bool all_done = inputs->count > 0 && !inputs->has_empty_folder && left == 0;
    return all_done ? EXIT_SUCCESS : EXIT_SOME_FAILED;
}
