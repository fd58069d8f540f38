#include "encoder/text_tower.h"

#include "encoder/stack.h"
#include "text/gemma.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum { MOST_POSITIONS = 256 };

/* Checking the weights takes nearly as long as running them, so threads share that too. */
typedef struct {
    arena arena;
    caption_error error;
} tower_part;

struct text_tower {
    const model_file *file;
    pthread_mutex_t lock; /* held while the rest is read */
    bool is_read;
    text_tower_sizes sizes;
    gemma_tokenizer tokenizer;
    const uint8_t *words;     /* [words][width]; a byte stands for (byte - 128) * its row's scale */
    const float *word_scales; /* [words] */
    const float *positions;   /* [positions][width] */
    stack_spec stack;
    merge_plan merging; /* keeps this many more tokens than the text has */
    linear head;
    const float *logit_scale, *logit_bias;
    tower_part parts[1 + MAX_BLOCKS]; /* all but the blocks, and then each of those */
};

struct text_embedder {
    const text_tower *tower;
    stack *stack;
    linear_workspace workspace;
    int tokens[MOST_POSITIONS];
    float *vector; /* [width] */
};

text_tower_sizes read_text_tower_sizes(model_reader *reader) {
    const cJSON *section = member(reader->file->header, "text");
    text_tower_sizes sizes = {.shape = read_stack_shape(reader, section)};
    sizes.positions = read_int(reader, section, "positions", 2, MOST_POSITIONS);
    sizes.words = read_int(reader, section, "vocabulary_size", 1, MAX_OUTPUTS);
    int width = read_int(reader, member(reader->file->header, "encoder"), "width", 1, MAX_WIDTH);
    require(reader, sizes.shape.width == width, "the text tower must be as wide as the encoder");
    return sizes;
}

bool has_text_tower(const model_file *file) {
    return member(file->header, "text") != NULL;
}

text_tower *text_tower_new(const model_file *file) {
    text_tower *tower = calloc(1, sizeof *tower);
    if (!tower)
        return NULL;
    tower->file = file;
    pthread_mutex_init(&tower->lock, NULL);
    return tower;
}

void text_tower_free(text_tower *tower) {
    if (!tower)
        return;
    pthread_mutex_destroy(&tower->lock);
    for (int i = 0; i < COUNT_OF(tower->parts); i++)
        arena_free(&tower->parts[i].arena);
    free(tower);
}

static void read_ends(text_tower *self, layer_reader *layers) {
    model_reader *reader = layers->reader;
    int width = self->sizes.shape.width, words = self->sizes.words;
    self->tokenizer = gemma_read(reader, words);
    self->words = read_unchecked_table(reader, "text.words", words, width);
    self->word_scales = read_vector(reader, "text.words", "scale", words);
    self->positions = read_float_table(reader, "text.positions", self->sizes.positions, width);
    self->stack.last_norm = read_norm(layers, "last_norm", &self->sizes.shape);
    self->head = read_linear(layers, "head", width, width);
    self->logit_scale = read_vector(reader, "text.logit", "scale", 1);
    self->logit_bias = read_vector(reader, "text.logit", "bias", 1);
}

static void read_part(void *job, int index, int thread) {
    (void)thread;
    text_tower *self = job;
    tower_part *part = &self->parts[index];
    arena_free(&part->arena); /* of an attempt that failed */
    part->error.status = CAPTION_OK;
    model_reader reader = {self->file, &part->error, false};
    layer_reader layers = {&reader, &part->arena, .prefix = "text."};
    if (index == 0)
        read_ends(self, &layers);
    else
        stack_read_block(&self->stack, &layers, index - 1);
    if (part->arena.failed)
        (void)OUT_OF_MEMORY(&part->error);
}

static bool read_tower(text_tower *self, pool *pool, caption_error *error) {
    model_reader reader = {self->file, error, false};
    self->sizes = read_text_tower_sizes(&reader);
    stack_shape shape = self->sizes.shape;
    self->merging = read_merge_plan(&reader, "text", shape.blocks);
    if (reader.failed)
        return false;
    self->stack = (stack_spec){shape, self->sizes.positions, .has_tanh_gelu = true};
    pool_run(pool, read_part, self, 1 + shape.blocks);
    for (int i = 0; i < 1 + shape.blocks; i++) {
        const caption_error *fault = &self->parts[i].error;
        if (fault->status != CAPTION_OK)
            return FAIL(error, fault->status, "%s", fault->message);
    }
    return true;
}

static bool read_once(text_tower *self, pool *pool, caption_error *error) {
    pthread_mutex_lock(&self->lock);
    if (!self->is_read)
        self->is_read = read_tower(self, pool, error);
    bool is_read = self->is_read;
    pthread_mutex_unlock(&self->lock);
    return is_read;
}

text_embedder *text_embedder_new(text_tower *tower, const machine *machine, arena *arena,
                                 caption_error *error) {
    if (!read_once(tower, machine->pool, error))
        return NULL;
    linear_extent extent = {tower->head.layer.depth, tower->head.layer.outputs};
    text_embedder *self = arena_alloc(arena, 1, sizeof *self);
    if (self)
        *self = (text_embedder){
            .tower = tower,
            .stack = stack_new(&tower->stack, machine, arena),
            .workspace = linear_workspace_new(machine, 1, extent, arena),
            .vector = new_rows(arena, 1, tower->sizes.shape.width),
        };
    if (arena->failed) {
        (void)OUT_OF_MEMORY(error);
        return NULL;
    }
    return self;
}

int text_vector_width(const text_embedder *self) {
    return self->tower->sizes.shape.width;
}

static bool check_words(const text_embedder *self, caption_error *error) {
    const text_tower *tower = self->tower;
    size_t width = text_vector_width(self);
    for (int i = 0; i < tower->sizes.positions; i++) {
        int token = self->tokens[i];
        if (token < 0 || token >= tower->sizes.words)
            return BAD_MODEL(error, "the model is invalid: its tokenizer gives token %d", token);
        if (!model_file_check(tower->file, tower->words + token * width, width, error))
            return false;
    }
    return true;
}

static void embed_words(const void *input, token_band band) {
    const text_embedder *self = input;
    const text_tower *tower = self->tower;
    size_t width = text_vector_width(self);
    for (size_t row = 0; row < (size_t)band.rows; row++) {
        int token = self->tokens[band.first + row];
        const uint8_t *word = tower->words + token * width;
        const float *position = tower->positions + (band.first + row) * width;
        float scale = tower->word_scales[token];
        for (size_t i = 0; i < width; i++)
            band.values[row * width + i] = (float)(word[i] + INT8_MIN) * scale + position[i];
    }
}

/* The padding cannot be dropped, because the first block copies the words' meanings into it. Many
 * tokens are then left long and alike in all but length, so it is directions that are compared. */
static merge_plan plan_for_text(const text_embedder *self) {
    const text_tower *tower = self->tower;
    int length = tower->sizes.positions;
    while (length > 0 && self->tokens[length - 1] == tower->tokenizer.pad)
        length--;
    merge_plan plan = tower->merging;
    plan.spared = tower->sizes.positions - 1;
    plan.by_direction = true;
    for (int block = 0; block < tower->sizes.shape.blocks; block++)
        if (plan.kept[block])
            plan.kept[block] += length;
    return plan;
}

static const float *embed(text_embedder *self, const char *text, bool merges,
                          caption_error *error) {
    const text_tower *tower = self->tower;
    int width = text_vector_width(self), positions = tower->sizes.positions;
    if (!gemma_encode(&tower->tokenizer, text, self->tokens, positions, error))
        return NULL;
    if (!check_words(self, error))
        return NULL;
    merge_plan plan = plan_for_text(self);
    const float *states = stack_run(self->stack, embed_words, self, merges ? &plan : NULL);
    const float *last = states + (size_t)(positions - 1) * width;
    linear_apply(&tower->head, &self->workspace, last, width, 1, self->vector);
    float squares = self->workspace.machine->kernels->dot(self->vector, self->vector, width);
    float length = sqrtf(squares) + 1e-12f;
    for (int i = 0; i < width; i++)
        self->vector[i] /= length;
    return self->vector;
}

const float *text_embed(text_embedder *self, const char *text, caption_error *error) {
    return embed(self, text, false, error);
}

const float *text_embed_quickly(text_embedder *self, const char *text, caption_error *error) {
    return embed(self, text, true, error);
}

float text_match_logit(const text_embedder *self, const float *picture, const float *text) {
    float cosine = self->workspace.machine->kernels->dot(picture, text, text_vector_width(self));
    return text_logit_of(self, cosine);
}

float text_logit_of(const text_embedder *self, float cosine) {
    return cosine * *self->tower->logit_scale + *self->tower->logit_bias;
}
