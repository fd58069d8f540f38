/* The keys and values that a text has left behind. */
#include "decoder/llama.h"

#include <stdlib.h>
#include <string.h>

enum { FEWEST_SPARE_POSITIONS = 24, MOST_SPARE_POSITIONS = 256 }; /* 24 do for most captions */

llama_sequence llama_sequence_new(const llama_spec *spec, int capacity, arena *arena) {
    size_t padded = round_up(capacity + MOST_NODES, PANEL), stride = linear_stride(&spec->output);
    llama_sequence sequence = {.capacity = padded};
    float *logits = new_rows(arena, MOST_NODES, stride); /* as the output layer writes them */
    for (size_t node = 0; logits && node < MOST_NODES; node++)
        sequence.outputs[node] = (llama_output){
            .logits = logits + node * stride,
            .attention = new_rows(arena, spec->kv_heads, padded), /* summed into the first row */
            .state = new_rows(arena, 1, spec->shape.width),
        };
    return sequence;
}

size_t llama_position_floats(const llama_spec *spec) {
    return (size_t)2 * spec->shape.blocks * spec->kv_heads * spec->head_width;
}

/* A place in keys and values that are laid out as a sequence's are. */
typedef struct {
    float *keys;
    size_t room, position;
} cache_place;

static cache_place end_of(const llama_sequence *sequence) {
    return (cache_place){sequence->keys, sequence->room, sequence->length};
}

static void copy_positions(const llama_spec *spec, cache_place to, cache_place from, size_t count) {
    size_t heads = (size_t)spec->shape.blocks * spec->kv_heads, width = spec->head_width;
    for (size_t row = 0; row < heads * width; row++)
        memcpy(to.keys + row * to.room + to.position, from.keys + row * from.room + from.position,
               count * sizeof(float));
    for (size_t head = heads; head < 2 * heads; head++) /* the values follow the keys */
        memcpy(to.keys + (head * to.room + to.position) * width,
               from.keys + (head * from.room + from.position) * width,
               count * width * sizeof(float));
}

bool llama_sequence_make_room(llama_sequence *sequence, const llama_spec *spec, int count) {
    size_t length = sequence->length, floats = llama_position_floats(spec);
    sequence->tree.count = 0;
    if (length + count + MOST_NODES <= sequence->room)
        return true;
    int spare = MAX(FEWEST_SPARE_POSITIONS, MIN(sequence->length / 2, MOST_SPARE_POSITIONS));
    size_t room = round_up(sequence->length + count + MOST_NODES + spare, PANEL);
    float *keys = calloc(floats * room, sizeof *keys);
    if (!keys)
        return false;
    if (length > 0)
        copy_positions(spec, (cache_place){keys, room, 0},
                       (cache_place){sequence->keys, sequence->room, 0}, length);
    free(sequence->keys);
    sequence->keys = keys;
    sequence->values = keys + floats / 2 * room;
    sequence->room = room;
    return true;
}

void llama_sequence_export(const llama_sequence *sequence, const llama_spec *spec, size_t first,
                           size_t count, float *run) {
    copy_positions(spec, (cache_place){run, count, 0},
                   (cache_place){sequence->keys, sequence->room, first}, count);
}

void llama_sequence_append(llama_sequence *sequence, const llama_spec *spec, const float *run,
                           size_t count) {
    copy_positions(spec, end_of(sequence), (cache_place){(float *)run, count, 0}, count);
    sequence->length += (int)count;
}

void llama_sequence_free(llama_sequence *sequence) {
    free(sequence->keys);
    sequence->keys = sequence->values = NULL;
    sequence->room = 0;
}

int depth_of(const guess_tree *tree, int node) {
    int depth = 0;
    for (; node > 0; node = tree->parents[node])
        depth++;
    return depth;
}

bool llama_sequence_follow(llama_sequence *sequence, const llama_spec *spec, int token) {
    const guess_tree *tree = &sequence->tree;
    if (sequence->length != sequence->root + depth_of(tree, sequence->node) + 1)
        return false;
    for (int node = sequence->node + 1; node < tree->count; node++) {
        if (tree->parents[node] != sequence->node || tree->tokens[node] != token)
            continue;
        cache_place guessed = {sequence->keys, sequence->room, sequence->root + node};
        if (sequence->root + node != sequence->length)
            copy_positions(spec, end_of(sequence), guessed, 1);
        sequence->node = node;
        sequence->length++;
        return true;
    }
    return false;
}

void llama_sequence_borrow(llama_sequence *sequence, const llama_spec *spec,
                           const llama_sequence *lender, int length) {
    cache_place lent = {lender->keys, lender->room, sequence->length};
    copy_positions(spec, end_of(sequence), lent, length - sequence->length);
    sequence->length = length;
}
