#include "search/beam.h"

#include "search/names.h"
#include "search/result.h"
#include "search/rules.h"

#include <math.h>
#include <string.h>

enum { NO_NODE = -1, MOST_NODES = DECODER_STEPS * DECODER_ROWS, SCAN_CHUNK = 32 };

/* One token of one partial caption. Captions that start alike share their first nodes. */
typedef struct {
    int token, previous, length;
    int row; /* that predicted the token */
    float log_probability, total;
    int prediction; /* of the search's maps and likely tokens */
} node;

/* The best few, best first. Most offers fail one comparison, so no sort is needed. */
typedef struct {
    int count, capacity;
    node nodes[CAPTION_MAX_BEAM];
    float scores[CAPTION_MAX_BEAM];
} top_k;

/* A finished caption keeps its place in the beam, so the beam narrows until none is left. */
typedef struct {
    int live; /* rows */
    top_k finished;
    const caption_options *options; /* with its own names, if the model has a memory */
    photo_names names;
    beam_task *task;
} photo_beam;

struct beam_search {
    decoder *decoder;
    const kernels *kernels;
    size_t cells;
    photo_beam photos[DECODER_PHOTOS];
    int last_nodes[DECODER_ROWS];
    int node_count, prediction_count;
    node nodes[MOST_NODES];
    likely_tokens likely[MOST_NODES];
    float *maps; /* [MOST_NODES][cells] */
};

/* The rows of the next step. */
typedef struct {
    int count;
    int tokens[DECODER_ROWS], parents[DECODER_ROWS], nodes[DECODER_ROWS];
} next_rows;

beam_search *beam_search_new(const decoder_spec *spec, const machine *machine, arena *arena) {
    beam_search *search = arena_alloc(arena, 1, sizeof *search);
    if (!search)
        return NULL;
    search->decoder = spec->new_decoder(spec, machine, arena);
    search->kernels = machine->kernels;
    search->cells = cell_count(spec->grid.shape);
    search->maps = arena_alloc(arena, MOST_NODES * search->cells, sizeof *search->maps);
    for (int i = 0; i < DECODER_PHOTOS; i++)
        photo_names_init(&search->photos[i].names, spec->vocabulary_size, arena);
    return arena->failed ? NULL : search;
}

static float score_to_beat(const top_k *list) {
    return list->count < list->capacity ? -INFINITY : list->scores[list->count - 1];
}

static void top_k_insert(top_k *list, node node, float score) {
    if (!(score > score_to_beat(list)))
        return;
    int at = list->count < list->capacity ? list->count++ : list->count - 1;
    for (; at > 0 && score > list->scores[at - 1]; at--) {
        list->nodes[at] = list->nodes[at - 1];
        list->scores[at] = list->scores[at - 1];
    }
    list->nodes[at] = node;
    list->scores[at] = score;
}

static void trace_back(const beam_search *search, int last, token_path *path) {
    path->length = last == NO_NODE ? 0 : search->nodes[last].length;
    for (int i = path->length - 1; i >= 0; i--, last = search->nodes[last].previous) {
        path->tokens[i] = search->nodes[last].token;
        path->log_probabilities[i] = search->nodes[last].log_probability;
        path->maps[i] = search->maps + search->nodes[last].prediction * search->cells;
        path->likely[i] = &search->likely[search->nodes[last].prediction];
    }
}

static float total_of(const beam_search *search, int row) {
    int last = search->last_nodes[row];
    return last == NO_NODE ? 0 : search->nodes[last].total;
}

/* A photo's first row is its likeliest. */
static void tell_listener(const beam_search *search, photo_beam *photo, int first_row, int row,
                          word_prediction prediction) {
    int last = search->last_nodes[row];
    prediction.weight = (float)exp((double)total_of(search, row) - total_of(search, first_row));
    prediction.previous = last == NO_NODE ? -1 : search->nodes[last].token;
    if (last != NO_NODE)
        prediction.previous_probability = (float)exp((double)search->nodes[last].log_probability);
    photo->task->listener(photo->options->language, &prediction, photo->task->listener_data);
}

static void offer_continuations(beam_search *search, const caption_options *options,
                                const decoder_output *output, int row, float normaliser,
                                top_k *best) {
    const float *logits = output->logits + row * output->logit_stride;
    int size = options->language->size, previous = search->last_nodes[row];
    float so_far = total_of(search, row);
    int prediction = search->prediction_count++;
    float *map = search->maps + prediction * search->cells;
    memcpy(map, output->maps + row * search->cells, search->cells * sizeof *map);
    find_likely_tokens(logits, size, normaliser, &search->likely[prediction]);
    token_path path;
    trace_back(search, previous, &path);

    float peak = options->language->has_pieces ? search->kernels->largest(logits, size) : INFINITY;
    bool is_given = path.length < options->given.count;
    int first = is_given ? options->given.tokens[path.length] : 0,
        end = is_given ? first + 1 : size;
    for (int chunk = first; chunk < end; chunk += SCAN_CHUNK) {
        int chunk_end = MIN(chunk + SCAN_CHUNK, end);
        float threshold = score_to_beat(best) - so_far + normaliser;
        if (!any_above(logits + chunk, chunk_end - chunk, threshold))
            continue;
        for (int token = chunk; token < chunk_end; token++) {
            float own = logits[token] - normaliser, total = so_far + own;
            if (total > score_to_beat(best) &&
                (is_given ||
                 may_follow(options, path.tokens, path.length, token, logits[token] >= peak)))
                top_k_insert(best,
                             (node){token, previous, path.length + 1, row, own, total, prediction},
                             total);
        }
    }
}

static void advance_photo(beam_search *search, photo_beam *photo, const decoder_output *output,
                          int first_row, next_rows *next) {
    const caption_options *options = photo->options;
    const language *language = options->language;
    top_k best = {.capacity = options->beam - photo->finished.count};
    for (int row = first_row; row < first_row + photo->live; row++) {
        float *logits = output->logits + row * output->logit_stride;
        float normaliser = search->kernels->log_sum_exp(logits, language->size);
        if (language->names)
            photo_names_merge(&photo->names, logits);
        if (photo->task->listener)
            tell_listener(search, photo, first_row, row,
                          (word_prediction){.logits = logits, .normaliser = normaliser});
        offer_continuations(search, options, output, row, normaliser, &best);
    }
    photo->live = 0;
    for (const node *node = best.nodes; node < best.nodes + best.count; node++) {
        if (node->token == language->end && node->length > options->given.count) {
            top_k_insert(&photo->finished, *node,
                         (float)(node->total / pow(node->length, language->length_power)));
            continue;
        }
        search->nodes[search->node_count] = *node;
        next->tokens[next->count] = node->token;
        next->parents[next->count] = node->row;
        next->nodes[next->count++] = search->node_count++;
        photo->live++;
    }
}

static void search_group(beam_search *search, beam_task *tasks, int count) {
    decoder *decoder = search->decoder;
    next_rows rows = {.count = count};
    search->node_count = search->prediction_count = 0;
    for (int i = 0; i < count; i++) {
        photo_beam *photo = &search->photos[i];
        const caption_options *options = tasks[i].options;
        const retrieval *found =
            decoder->begin(decoder, i, tasks[i].grid->values, options->cell_bias);
        if (found)
            tasks[i].found = *found;
        photo->options = found ? photo_names_bind(&photo->names, options, found) : options;
        photo->live = 1;
        photo->finished = (top_k){.capacity = options->beam};
        photo->task = &tasks[i];
        rows.tokens[i] = options->language->start;
        rows.nodes[i] = NO_NODE;
    }
    while (rows.count > 0) {
        decoder_output output = decoder->step(decoder, rows.tokens, rows.count);
        memcpy(search->last_nodes, rows.nodes, sizeof rows.nodes);
        rows.count = 0;
        for (int i = 0, row = 0; i < count; i++) {
            int live = search->photos[i].live;
            advance_photo(search, &search->photos[i], &output, row, &rows);
            row += live;
        }
        decoder->reorder(decoder, rows.parents, rows.count);
    }
}

static caption_result *collect(const beam_search *search, const photo_beam *photo,
                               caption_error *error) {
    const top_k *finished = &photo->finished;
    if (finished->count == 0) {
        error_set(error, CAPTION_BAD_OPTION,
                  "no sentence fits the model's rules, the banned words and the length limits");
        return NULL;
    }
    caption_result *result = result_new();
    bool has_room = result != NULL;
    for (int i = 0; has_room && i < finished->count; i++) {
        token_path path;
        trace_back(search, finished->nodes[i].previous, &path);
        has_room = result_add(result, photo->options, &path);
    }
    if (has_room)
        return result;
    caption_result_free(result);
    (void)OUT_OF_MEMORY(error);
    return NULL;
}

/* How many of the tasks the decoder has rows for. */
static int group_size(const beam_task *tasks, int count) {
    int size = 0, rows = 0;
    for (; size < MIN(count, DECODER_PHOTOS); size++) {
        rows += tasks[size].options->beam;
        if (rows > DECODER_ROWS)
            break;
    }
    return size;
}

void beam_search_tasks(beam_search *search, beam_task *tasks, int count) {
    while (count > 0) {
        int size = group_size(tasks, count);
        search_group(search, tasks, size);
        for (int i = 0; i < size; i++)
            tasks[i].result = collect(search, &search->photos[i], tasks[i].error);
        tasks += size;
        count -= size;
    }
}

bool beam_search_run(beam_search *search, const caption_grid *const *grids, int count,
                     const caption_options *options, caption_result **results,
                     caption_error *error) {
    for (int i = 0; i < count; i++) {
        beam_task task = {grids[i], options, .error = error};
        beam_search_tasks(search, &task, 1);
        results[i] = task.result;
        if (!task.result)
            return false;
    }
    return true;
}
