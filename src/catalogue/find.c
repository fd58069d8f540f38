/* Ranks an index's files for a query, in one pass over their vectors. */
#include "catalogue/entries.h"
#include "catalogue/terms.h"
#include "catalogue/vectors.h"
#include "image/taken.h"

#include <math.h>
#include <string.h>

enum { MOST_TERMS = 64, LONGEST_QUERY = 1 << 14, SPARE_HITS = 1024 };

/* What having all of a query's words adds to a file's log-odds. Exact words are a person's, those
 * that were read, and those of its name. */
static const float FOR_ANY_WORDS = 0.5f, FOR_EXACT_WORDS = 2;
/* Such a file always matches well. How unlike the query it looks then only orders it. */
static const float LOOKS_WHEN_WORDS_MATCH = 0.1f;

typedef struct {
    uint8_t any, exact;
} term_counts;

typedef struct {
    int64_t id;
    double moment;
    float merit;  /* log-odds for a text, and the score for a picture */
    size_t order; /* of its path, which breaks ties */
} hit;

typedef struct {
    caption_index *index;
    const caption_query *query;
    int64_t after, before;
    int16_t *vector; /* NULL to list everything */
    float gain, shift;
    int64_t example; /* the id of the photo that others should be like, or 0 */
    int term_count;
    term_counts *counts; /* by id */
    int64_t last_id;
    hit *hits;
    size_t count, room, seen;
} search;

static bool read_bound(const char *name, const char *text, int64_t *date, caption_error *error) {
    if (!text)
        return true;
    const char *end = text;
    *date = read_date(text, &end);
    if (*date && !*end)
        return true;
    return FAIL(error, CAPTION_BAD_OPTION,
                "%s needs a date such as 2024, 2024-05 or 2024-05-31, not \"%.40s\"", name, text);
}

static bool check_query(search *self, caption_error *error) {
    const caption_query *query = self->query;
    if ((query->text != NULL) + (query->like_file != NULL) + (query->like_id != 0) > 1)
        return FAIL(error, CAPTION_BAD_OPTION, "give either a text or one photo to be like");
    if (query->text && strlen(query->text) > LONGEST_QUERY)
        return FAIL(error, CAPTION_BAD_OPTION, "a query has at most %d bytes", LONGEST_QUERY);
    if (query->text && !query->text[strspn(query->text, " \t\r\n")])
        return FAIL(error, CAPTION_BAD_OPTION, "the query is empty");
    SCOPED char *valid = query->text ? as_utf8(query->text) : NULL;
    if (valid && strcmp(valid, query->text) != 0)
        return FAIL(error, CAPTION_BAD_OPTION, "the query is not UTF-8");
    return read_bound("after", query->after, &self->after, error) &&
           read_bound("before", query->before, &self->before, error);
}

static caption_image *open_example(const char *path, int min_side, caption_error *error) {
    caption_error failure;
    caption_image *image = caption_image_open(path, min_side, &failure);
    if (!image)
        error_set(error, failure.status, "%.100s: %.140s", path, failure.message);
    return image;
}

caption_status caption_query_check(const caption_query *query, caption_error *error) {
    caption_error failure = {0};
    if (check_query(&(search){.query = query}, &failure) && query->like_file)
        caption_image_free(open_example(query->like_file, 1, &failure));
    return pass_on(&failure, error);
}

static bool embed_text(search *self, float *vector, caption_error *error) {
    caption_context *context = index_context(self->index, error);
    if (!context || caption_embed_text(context, self->query->text, vector, error) != CAPTION_OK)
        return false;
    return caption_query_scale(context, &self->gain, &self->shift, error) == CAPTION_OK;
}

static bool embed_file(search *self, float *vector, caption_error *error) {
    caption_index *index = self->index;
    const char *path = self->query->like_file;
    caption_context *context = index_context(index, error);
    if (!context)
        return false;
    caption_image *image = open_example(path, caption_model_input_side(index->model), error);
    if (!image)
        return false;
    caption_status status = caption_embed_image(context, image, vector, error);
    caption_image_free(image);
    if (status != CAPTION_OK)
        return false;
    SCOPED char *key = key_of(path);
    db_begin(index->db, DB_READ);
    self->example = db_number(index->db, "SELECT id FROM files WHERE path = ?", WITH(db_path(key)));
    return db_finish(index->db, error);
}

static bool embed_entry(search *self, float *vector, caption_error *error) {
    self->example = self->query->like_id;
    db_begin(self->index->db, DB_READ);
    bool is_known = load_vector(self->index, self->example, vector);
    if (!db_finish(self->index->db, error))
        return false;
    return is_known || BAD_INPUT(error, "the index has no photo with that id");
}

static bool embed_query(search *self, caption_error *error) {
    const caption_query *query = self->query;
    if (!query->text && !query->like_file && !query->like_id)
        return true;
    int width = self->index->width;
    SCOPED float *vector = must(calloc(width, sizeof *vector));
    bool (*embed)(search *, float *, caption_error *) = query->text ? embed_text : embed_entry;
    if (query->like_file)
        embed = embed_file;
    if (!embed(self, vector, error))
        return false;
    if (!query->text) { /* a photo that is just alike scores a half, and the same photo 1 */
        self->gain = CAPTION_GOOD_SCORE / (1 - caption_model_alike(self->index->model));
        self->shift = 1 - self->gain;
    }
    self->vector = must(calloc(width, sizeof *self->vector));
    self->gain *= vector_as_words(vector, width, self->vector);
    return true;
}

static void count_files_with(search *self, const char *term, bool is_exact) {
    database *db = self->index->db;
    SCOPED char *pattern = format("%s\"%s\"", is_exact ? "exact : " : "", term);
    db_rows *rows =
        db_query(db, "SELECT rowid FROM words WHERE words MATCH ?", WITH(db_text(pattern)));
    while (db_next(db, rows)) {
        int64_t id = row_integer(rows, 0);
        if (id < 0 || id > self->last_id)
            continue;
        self->counts[id].exact += is_exact;
        self->counts[id].any += !is_exact;
    }
}

static void count_terms(search *self) {
    self->last_id = db_number(self->index->db, "SELECT max(id) FROM files", NULL);
    if (self->last_id >= 0 && self->last_id < INT32_MAX)
        self->counts = calloc(self->last_id + 1, sizeof *self->counts);
    if (!self->counts) {
        db_note_damage(self->index->db);
        return;
    }
    SCOPED char *terms = terms_of(self->query->text);
    for (char *term = terms; *term && self->term_count < MOST_TERMS; term += strlen(term) + 1) {
        *strchr(term, ' ') = '\0';
        if (!is_telling(term))
            continue;
        self->term_count++;
        count_files_with(self, term, false);
        count_files_with(self, term, true);
    }
}

static float with_words(const search *self, int64_t id, float log_odds) {
    if (self->term_count == 0 || id < 0 || id > self->last_id)
        return log_odds;
    term_counts counts = self->counts[id];
    float any = (float)counts.any / (float)self->term_count;
    float exact = (float)counts.exact / (float)self->term_count;
    if (counts.any == self->term_count && log_odds < 0)
        log_odds = FOR_ANY_WORDS * (float)expm1((double)(LOOKS_WHEN_WORDS_MATCH * log_odds));
    return log_odds + any * (FOR_ANY_WORDS * any + FOR_EXACT_WORDS * exact);
}

static float score_of(const search *self, float merit) {
    if (self->query->text)
        return (float)(1 / (1 + exp(-(double)merit)));
    return fminf(fmaxf(merit, 0), 1);
}

static int compare_hits(const void *one, const void *other) {
    const hit *a = one, *b = other;
    if (a->merit != b->merit)
        return a->merit < b->merit ? 1 : -1;
    return (a->order > b->order) - (a->order < b->order);
}

static void keep_best(search *self) {
    if (self->count > 0)
        qsort(self->hits, self->count, sizeof *self->hits, compare_hits);
    if (self->query->limit > 0)
        self->count = MIN(self->count, self->query->limit);
}

/* A video's scenes come one after another, and only its best counts. */
static void add_hit(search *self, hit found) {
    if (self->count > 0 && self->hits[self->count - 1].id == found.id) {
        hit *earlier = &self->hits[self->count - 1];
        *earlier = found.merit > earlier->merit ? found : *earlier;
        return;
    }
    size_t limit = self->query->limit;
    if (limit > 0 && self->count / 2 > limit && self->count > SPARE_HITS)
        keep_best(self);
    self->hits = with_room(self->hits, self->count, &self->room, sizeof *self->hits);
    self->hits[self->count++] = found;
}

static float merit_of(const search *self, int64_t id, db_rows *row) {
    if (!self->vector)
        return 1;
    int width = self->index->width;
    const int8_t *bytes = row_bytes(row, 4, width);
    if (!bytes) {
        db_note_damage(self->index->db);
        return 0;
    }
    double product = row_real(row, 3) * (double)whole_product(self->vector, bytes, width);
    return with_words(self, id, self->gain * (float)product + self->shift);
}

static void rank_root(search *self, const index_root *root) {
    database *db = self->index->db;
    db_rows *rows =
        db_query(db, "SELECT file, taken, moment, step, bytes FROM vectors WHERE" UNDER_ROOT,
                 WITH(db_path(root->key)));
    while (db_next(db, rows)) {
        hit found = {row_integer(rows, 0), row_real(rows, 2), .order = self->seen++};
        int64_t taken = row_integer(rows, 1);
        bool is_unwanted_video = found.moment >= 0 && !self->index->has_videos;
        if (is_unwanted_video || found.id == self->example || taken < self->after ||
            taken >= self->before)
            continue;
        found.merit = merit_of(self, found.id, rows);
        if (score_of(self, found.merit) >= self->query->min_score)
            add_hit(self, found);
    }
}

static caption_entries *rank(search *self, caption_error *error) {
    caption_index *index = self->index;
    db_begin(index->db, DB_READ);
    if (self->query->text)
        count_terms(self);
    for (int i = 0; i < index->root_count; i++)
        rank_root(self, &index->roots[i]);
    keep_best(self);
    caption_entries *entries = entries_new();
    for (size_t i = 0; i < self->count; i++) {
        const hit *hit = &self->hits[i];
        entries_add(entries, index, hit->id, hit->moment, score_of(self, hit->merit));
    }
    return entries_finish(entries, index, error);
}

caption_entries *caption_index_find(caption_index *index, const caption_query *query,
                                    caption_error *error) {
    search self = {index, query, .before = INT64_MAX};
    caption_entries *entries = NULL;
    if (check_query(&self, error) && embed_query(&self, error))
        entries = rank(&self, error);
    free(self.vector);
    free(self.counts);
    free(self.hits);
    return entries;
}
