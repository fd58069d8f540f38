#include "image/jpeg_scan.h"

#include <stdlib.h>
#include <string.h>

enum { MARKER = 0xff, FIRST_RESTART = 0xd0, RESTART_MARKERS = 8, MOST_PARTS = 8 };
/* The data's end is looked for only between units, so the longest unit must fit after it. */
enum { SPARE_BYTES = (MOST_UNIT_BLOCKS * BLOCK_TERMS + 8) * 4 };

/* One thread's reading of a scan that has no restart markers. It has to guess where a unit starts,
 * but Huffman codes soon fall into step, and from there on its units are the true ones. */
typedef struct {
    size_t count, capacity;
    size_t *places;   /* [count + 1]: the bit at which each unit starts */
    int16_t *changes; /* [count][unit_blocks] */
} guessed_run;

typedef struct {
    const jpeg_scan *scan;
    uint8_t *bytes; /* without stuffing or markers */
    size_t intervals;
    size_t *bounds; /* [intervals + 1], in bits */
    int16_t *changes;
    int parts;
    guessed_run runs[MOST_PARTS];
    _Atomic bool has_failed;
} scan_reader;

typedef struct {
    const uint8_t *next;
    uint64_t bits; /* the next is the highest */
    unsigned count;
} bit_reader;

/* Leaves at least 56 bits. A code and its value take at most 31, so the next code can be looked up
 * without waiting for this. */
static inline void refill(bit_reader *reader) {
    uint64_t more;
    memcpy(&more, reader->next, sizeof more);
    reader->bits |= __builtin_bswap64(more) >> reader->count;
    reader->next += (63 - reader->count) / 8;
    reader->count |= 56;
}

static inline void drop(bit_reader *reader, unsigned count) {
    reader->bits <<= count;
    reader->count -= count;
}

static inline bool read_first_term(bit_reader *reader, const jpeg_codes *codes, int16_t *change) {
    jpeg_code code = jpeg_code_at(codes, reader->bits);
    refill(reader);
    int size = jpeg_value_bits(code), most = (1 << size) - 1;
    int value = (int)(reader->bits << code.length >> 1 >> (63 - size));
    *change = (int16_t)(2 * value > most ? value : value - most);
    drop(reader, code.length + size);
    return code.length > 0;
}

static inline bool pass_other_terms(bit_reader *reader, const jpeg_coding *coding) {
    for (unsigned terms = 1; terms < BLOCK_TERMS;) {
        jpeg_leap leap = coding->leaps[reader->bits >> (64 - LEAP_BITS)];
        refill(reader);
        unsigned reached = terms + leap.terms;
        if (__builtin_expect(reached < BLOCK_TERMS, true)) {
            drop(reader, leap.bits);
            terms = reached;
        } else if (reached - ENDS_BLOCK < BLOCK_TERMS) {
            drop(reader, leap.bits);
            return true;
        } else { /* the code is a long one, or the leap might overrun the block */
            jpeg_code code = jpeg_code_at(&coding->others, reader->bits);
            if (!code.length)
                return false;
            drop(reader, code.length + jpeg_value_bits(code));
            terms += jpeg_code_terms(code);
        }
    }
    return true;
}

/* Moves `place` past the bits that it has read, even if it fails. */
static bool read_unit(const scan_reader *self, size_t *place, int16_t *changes) {
    const jpeg_scan *scan = self->scan;
    bit_reader reader = {.next = self->bytes + *place / 8};
    refill(&reader);
    drop(&reader, *place % 8);
    bool is_sound = true;
    for (int block = 0; is_sound && block < scan->unit_blocks; block++)
        is_sound = read_first_term(&reader, &scan->codings[block]->first, &changes[block]) &&
                   pass_other_terms(&reader, scan->codings[block]);
    *place = (size_t)(reader.next - self->bytes) * 8 - reader.count;
    return is_sound;
}

static bool read_units(const scan_reader *self, size_t place, size_t end_place, size_t unit,
                       size_t end_unit) {
    for (; unit < end_unit; unit++) {
        int16_t *changes = self->changes + unit * self->scan->unit_blocks;
        if (!read_unit(self, &place, changes) || place > end_place)
            return false;
    }
    return true;
}

static void read_intervals(void *job, int part, int thread) {
    (void)thread;
    scan_reader *self = job;
    size_t interval = self->scan->interval, end = self->intervals * (part + 1) / self->parts;
    for (size_t i = self->intervals * part / self->parts; i < end && !self->has_failed; i++)
        if (!read_units(self, self->bounds[i], self->bounds[i + 1], i * interval,
                        MIN((i + 1) * interval, self->scan->units)))
            self->has_failed = true;
}

static void guess_run(void *job, int part, int thread) {
    (void)thread;
    scan_reader *self = job;
    guessed_run run = self->runs[part];
    /* The last byte may end in padding, which is no code. */
    size_t share = (self->bounds[1] - MIN(self->bounds[1], 8)) / self->parts;
    size_t place = share * part, end = place + share;
    run.places[0] = place;
    while (place < end && run.count < run.capacity) {
        if (read_unit(self, &place, run.changes + run.count * self->scan->unit_blocks)) {
            run.count++;
        } else { /* so the guess was wrong */
            run.count = 0;
            place++;
        }
        run.places[run.count] = place;
    }
    self->runs[part] = run;
}

/* Reads on from the true place, and takes over each run from the first unit that starts there. */
static bool join_runs(const scan_reader *self) {
    size_t units = self->scan->units, blocks = self->scan->unit_blocks, end = self->bounds[1];
    size_t place = 0, unit = 0;
    for (const guessed_run *run = self->runs; run < self->runs + self->parts; run++)
        for (size_t at = 0; at < run->count && unit < units;) {
            size_t taken = 1;
            if (run->places[at] < place) {
                at++;
                continue;
            }
            if (run->places[at] == place) {
                taken = MIN(run->count - at, units - unit);
                memcpy(self->changes + unit * blocks, run->changes + at * blocks,
                       taken * blocks * sizeof *run->changes);
                at += taken;
                place = run->places[at];
            } else if (!read_unit(self, &place, self->changes + unit * blocks)) {
                return false;
            }
            if (place > end)
                return false;
            unit += taken;
        }
    return read_units(self, place, end, unit, units);
}

static bool read_by_guessing(scan_reader *self, pool *pool, arena *arena) {
    for (guessed_run *run = self->runs; run < self->runs + self->parts; run++) {
        run->capacity = 2 * self->scan->units / self->parts;
        run->places = arena_alloc(arena, run->capacity + 1, sizeof *run->places);
        run->changes = arena_alloc(arena, run->capacity, self->scan->unit_blocks * sizeof(int16_t));
    }
    if (arena->failed)
        return false;
    pool_run(pool, guess_run, self, self->parts);
    return join_runs(self);
}

/* Copies the scan up to the marker that ends it, less the zero that follows each 0xff of data. */
static bool unstuff(scan_reader *self) {
    const uint8_t *from = self->scan->data.bytes, *end = from + self->scan->data.size;
    size_t size = 0;
    for (size_t interval = 0; interval < self->intervals;) {
        const uint8_t *marker = memchr(from, MARKER, end - from);
        if (!marker || marker + 1 == end)
            return false;
        memcpy(self->bytes + size, from, marker + 1 - from);
        size += marker - from;
        from = marker + 2;
        if (marker[1] == 0) {
            size++;
            continue;
        }
        bool is_due = marker[1] == FIRST_RESTART + interval % RESTART_MARKERS;
        self->bounds[++interval] = size * 8;
        if (!is_due && interval < self->intervals)
            return false;
    }
    memset(self->bytes + size, 0, SPARE_BYTES);
    return true;
}

static bool read_on_threads(scan_reader *self, arena *arena) {
    pool *pool = pool_new(self->parts);
    if (self->intervals == 1 && self->parts > 1)
        self->has_failed = !read_by_guessing(self, pool, arena);
    else
        pool_run(pool, read_intervals, self, self->parts);
    pool_free(pool);
    return !self->has_failed;
}

bool jpeg_scan_read(const jpeg_scan *scan, int threads, int16_t *changes) {
    arena arena = {0};
    scan_reader self = {.scan = scan, .bytes = malloc(scan->data.size + SPARE_BYTES)};
    self.changes = changes;
    self.intervals = (scan->units + scan->interval - 1) / scan->interval;
    self.bounds = arena_alloc(&arena, self.intervals + 1, sizeof *self.bounds);
    self.parts = MAX(1, MIN(threads, MOST_PARTS));
    bool is_read = self.bytes && self.bounds && unstuff(&self) && read_on_threads(&self, &arena);
    free(self.bytes);
    arena_free(&arena);
    return is_read;
}
