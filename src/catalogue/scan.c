#include "catalogue/scan.h"

#include "catalogue/video.h"
#include "catalogue/walk.h"
#include "report/paths.h"

#include <string.h>
#include <utf8proc.h>

/* So that another run never waits long for the index. */
enum { RETIRED_AT_ONCE = 2000 };

/* Files of one folder whose names agree up to the first dot, in any case or Unicode form. Any
 * sidecar of a photo is in its family, so no file has to be opened to see that none has changed. */
typedef struct {
    uint64_t family, stamp;
} sidecar;

typedef struct {
    chores *chores;
    sidecar *sidecars;
    size_t sidecar_count, sidecar_room;
    int64_t *stale; /* ids */
    size_t stale_count, stale_room;
} survey;

static uint64_t family_of(const char *path) {
    SCOPED char *folder = path_folder(path);
    SCOPED char *name = as_utf8(path_name(path));
    name[strcspn(name, ".")] = '\0';
    SCOPED char *folded = must(utf8proc_NFKC_Casefold((const uint8_t *)name));
    return 3 * path_hash(folder) + path_hash(folded);
}

static void note_file(void *user, const walk_find *find) {
    survey *self = user;
    int64_t stamp = find->info ? stamp_of(find->info) : 0;
    if (find->kind == FOUND_SIDECAR) {
        self->sidecars = with_room(self->sidecars, self->sidecar_count, &self->sidecar_room,
                                   sizeof *self->sidecars);
        self->sidecars[self->sidecar_count++] =
            (sidecar){family_of(find->path), (uint64_t)stamp ^ path_hash(find->path)};
        return;
    }
    chores *chores = self->chores;
    chores->all = with_room(chores->all, chores->count, &chores->room, sizeof *chores->all);
    chores->all[chores->count++] = (chore){.key = must(strdup(find->path)),
                                           .stamp = stamp,
                                           .modified = find->info ? find->info->modified : 0,
                                           .failure = find->failure,
                                           .is_video = find->kind == FOUND_VIDEO};
}

static int compare_families(const void *one, const void *other) {
    const sidecar *a = one, *b = other;
    return (a->family > b->family) - (a->family < b->family);
}

static int compare_keys(const void *one, const void *other) {
    return strcmp(((const chore *)one)->key, ((const chore *)other)->key);
}

static void stamp_sidecars(survey *self) {
    if (self->sidecar_count == 0)
        return;
    sidecar *all = self->sidecars;
    qsort(all, self->sidecar_count, sizeof *all, compare_families);
    size_t families = 1;
    for (size_t i = 1; i < self->sidecar_count; i++)
        if (all[i].family == all[families - 1].family)
            all[families - 1].stamp += all[i].stamp;
        else
            all[families++] = all[i];
    for (size_t i = 0; i < self->chores->count; i++) {
        chore *chore = &self->chores->all[i];
        sidecar wanted = {family_of(chore->key), 0};
        const sidecar *found = bsearch(&wanted, all, families, sizeof *all, compare_families);
        chore->sidecars = found ? (int64_t)found->stamp : 0;
    }
}

static void walk_root(caption_index *index, const index_root *root, survey *self) {
    const char *excluded = index->excluded;
    walk walk = {.wants_sidecars = true,
                 .wants_videos = index->has_videos,
                 .excluded = &excluded,
                 .excluded_count = 1,
                 .found = note_file,
                 .user = self};
    SCOPED char *inside = format("%s/", root->key);
    walk_folder(&walk, root_length(inside) == strlen(inside) ? inside : root->key);
}

static void compare_rows(caption_index *index, const index_root *root, survey *self) {
    const chores *chores = self->chores;
    db_rows *rows = db_query(
        index->db,
        "SELECT path, id, stamp, sidecars, ?3 IS NULL OR languages IS ?3"
        " FROM files WHERE" UNDER_ROOT "AND is_video <= ?2",
        WITH(db_path(root->key), db_integer(index->has_videos), db_text(index->languages)));
    while (db_next(index->db, rows)) {
        chore wanted = {.key = (char *)row_text(rows, 0)}, *chore = NULL;
        if (chores->count > 0)
            chore = bsearch(&wanted, chores->all, chores->count, sizeof wanted, compare_keys);
        if (!chore || chore->stamp != row_integer(rows, 2)) {
            self->stale =
                with_room(self->stale, self->stale_count, &self->stale_room, sizeof *self->stale);
            self->stale[self->stale_count++] = row_integer(rows, 1);
        } else if (row_integer(rows, 4)) {
            chore->id = row_integer(rows, 1);
            /* No walk sees the sidecars of a file that was named by itself. */
            bool is_walked = strcmp(chore->key, root->key) != 0;
            chore->is_current = is_walked && chore->sidecars == row_integer(rows, 3);
        }
    }
}

static void keep_what_needs_work(chores *chores) {
    size_t kept = 0;
    for (size_t i = 0; i < chores->count; i++)
        if (chores->all[i].is_current)
            free(chores->all[i].key);
        else
            chores->all[kept++] = chores->all[i];
    chores->count = kept;
}

static bool retire_stale(caption_index *index, const survey *self, caption_error *error) {
    for (size_t done = 0; done < self->stale_count;) {
        db_begin(index->db, DB_WRITE);
        for (size_t end = MIN(done + RETIRED_AT_ONCE, self->stale_count); done < end; done++)
            store_retire(index, self->stale[done]);
        if (!db_finish(index->db, error))
            return false;
    }
    return true;
}

bool scan(caption_index *index, chores *chores, caption_error *error) {
    *chores = (struct chores){0};
    survey self = {.chores = chores};
    for (int i = 0; i < index->root_count; i++)
        walk_root(index, &index->roots[i], &self);
    if (chores->count > 0)
        qsort(chores->all, chores->count, sizeof *chores->all, compare_keys);
    stamp_sidecars(&self);
    db_begin(index->db, DB_READ);
    for (int i = 0; i < index->root_count; i++)
        compare_rows(index, &index->roots[i], &self);
    bool is_done = db_finish(index->db, error) && retire_stale(index, &self, error);
    keep_what_needs_work(chores);
    free(self.sidecars);
    free(self.stale);
    return is_done;
}

void chores_free(chores *chores) {
    for (size_t i = 0; i < chores->count; i++)
        free(chores->all[i].key);
    free(chores->all);
}
