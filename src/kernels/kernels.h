/* The arithmetic, once for each instruction set. Every set gives the same bits. */
#ifndef KERNELS_H
#define KERNELS_H

#include "base/base.h"
#include "kernels/pool.h"

enum {
    PANEL = 16,         /* output channels that are packed together */
    SCALE_GROUP = 32,   /* weights, and inputs, that share a scale in a grouped layer */
    RESAMPLE_BITS = 22, /* of a resampling weight's fraction */
};

/* A grouped layer's weights are stored raised, so that they are unsigned. The lengths of a lane of
 * them and of a lane of inputs bound its sum within 16 bits, by Cauchy and Schwarz; see "Groups" in
 * docs/model-format.md. */
enum { WEIGHT_RAISE = 64, LONGEST_WEIGHT_LANE = 128, LONGEST_INPUT_LANE = 255 };
enum { LANE_ROUNDING = 2 }; /* the most that rounding 16 numbers adds to their length */

/* A matrix with its bias: either `weights` or `packed` is set. */
typedef struct {
    int outputs, depth;
    const float *weights; /* [outputs][depth] */
    const int8_t *packed; /* [outputs / 16][depth / 4][16][4] */
    int span;             /* weight pairs, four apart, whose products fit in 16 bits: 1 or 4 */
    const float *bias, *scale, *residual_scale; /* int8 layers pad these to whole panels */
    const float *group_scales; /* [outputs / 16][depth / 32][16], in place of `scale` and `span` */
} layer;

typedef struct {
    int width;
    float epsilon;
    const float *gain, *bias;
} layer_norm;

typedef struct {
    float *values;
    size_t stride; /* from row to row */
} matrix;

/* Rows of a matrix that lie anywhere in a buffer, such as the pixels inside a border. They
 * ascend, and no two are closer than the first two. */
typedef struct {
    uint8_t *base;
    const int32_t *offsets; /* in bytes, one for each row */
} row_set;

/* A byte stands for (byte - zero) * step. */
typedef struct {
    float step, zero;
} byte_coding;

/* What lets a layer of span 1 sum a whole group in 16 bits, as a grouped layer does. Its weights
 * have no budget for that, so its inputs get a wider step wherever they need one. */
typedef struct {
    float *gains;  /* [depth / 32][16]: from the squared length of a position's lane, to the squared
                      least step */
    int16_t *sums; /* [outputs / 16][depth / 32][16][2], of each lane's weights */
} lane_bounds;

/* output = (input . weights) * scale + bias + residual * residual_scale. A row of input is
 * `segments` runs of bytes, so a convolution reads its windows where they lie. */
typedef struct {
    const layer *layer;
    int rows;
    row_set input;
    int segments, segment_stride;
    row_set residual; /* bytes; the base is NULL if there is none, as with float output */
    row_set output;   /* bytes, rounded and clamped, which is also the ReLU; or floats */
    bool float_output;
    /* With float output, each row of input may have a coding of its own. */
    const byte_coding *codings;
    const float *weight_sums; /* of each output's whole weights, to cancel a coding's zero */
    const int16_t *lane_sums; /* NULL, unless the codings keep to the layer's lane_bounds */
} int8_product;

typedef struct {
    int first_row, end_row, first_panel, end_panel;
} product_block;

/* Its bytes stand for byte * step. */
typedef struct {
    int8_t bytes[SCALE_GROUP];
    float step;
    int32_t offset;           /* undoes the raising of the weights */
    uint16_t lane_offsets[2]; /* the same for each lane, modulo 2^16 */
} input_group;

/* output = bias + the sum, group by group, of (input . weights) * scale * step. */
typedef struct {
    const layer *layer;
    int rows;
    const input_group *input; /* [depth / 32][rows], so that one pointer serves a tile's rows */
    matrix output;
} grouped_product;

/* One head of self-attention, in rows of `width` floats that lie `stride` apart. */
typedef struct {
    int count, width;
    size_t stride;
    float *queries; /* each is replaced by its output */
    const float *keys, *values;
    const float *bias; /* NULL, or [count] to add to every query's scores */
} head_rows;

/* Each of `to` pixels mixes `taps` of the `from`, starting at its `first`. */
typedef struct {
    int from, to, taps;
    int32_t *first;   /* [to] */
    int32_t *weights; /* [to][taps] */
} resampling;

/* The sizes at which a set's int8 product is quickest. */
typedef struct {
    int tile_rows, tile_panels;       /* a block should be a multiple of these */
    int input_bytes;                  /* stay in L2 while the panels pass over them */
    int band_rows, grouped_band_rows; /* are enough to hide the fetching of the weights */
} blocking;

/* The bytes of workspace that attend_int16 needs. */
size_t int16_attention_size(int count, int width);

typedef struct {
    const char *name;
    void (*multiply_int8)(const int8_product *product, product_block block);
    blocking blocking;

    void (*multiply_grouped)(const grouped_product *product, product_block block);
    int spare_rows; /* that it can multiply beside a lone row, while that waits for memory */
    /* One row, into groups that lie `apart`. */
    void (*quantise_groups)(const float *values, int count, input_group *groups, size_t apart);
    /* Whether packed weights keep to the budget of "Groups" in docs/model-format.md. */
    bool (*groups_fit)(const int8_t *weights, size_t size);
    void (*bound_lanes)(const layer *layer, lane_bounds bounds);
    /* The finest for a row of that layer's inputs. */
    float (*least_step)(const float *values, int count, const float *gains);
    byte_coding (*quantise)(const float *values, int count, float least_step, uint8_t *bytes);
    void (*max_bytes)(uint8_t *best, const uint8_t *bytes, int count);
    void (*tanh)(float *values, int count);
    /* values *= sigmoid(gates) */
    void (*gate)(float *values, const float *gates, int count);
    /* `gates` is [input, forget, candidate, output][count]; `cell` is updated in place. */
    void (*lstm)(const float *gates, float *cell, float *hidden, int count);
    /* scores[i] = weights . tanh(keys[i] + query), from exp(2 keys) and exp(2 query). */
    void (*additive_scores)(const float *exp_keys, const float *exp_query, const float *weights,
                            int cells, int width, float *scores);
    /* Prepares keys and queries for additive_scores. */
    void (*exp_doubled)(float *values, int count);
    float (*largest)(const float *values, int count);
    /* log(sum(exp(values))) */
    float (*log_sum_exp)(const float *values, int count);
    void (*softmax)(float *values, int count);

    void (*add)(float *values, const float *others, int count);
    float (*dot)(const float *a, const float *b, int count);
    /* These four take whole panels. The output may be the input. */
    void (*normalise)(const layer_norm *norm, const float *input, int rows, float *output);
    void (*rms_normalise)(const layer_norm *norm, const float *input, int rows, float *output);
    void (*gelu)(float *values, int count);
    void (*tanh_gelu)(float *values, int count);
    /* sums[outputs][width] = weights[outputs][count] . rows[count][width], with rows `stride`
     * apart. A sum's bits do not depend on how many are asked for. */
    void (*mix_rows)(matrix weights, int outputs, const float *rows, size_t stride, int count,
                     int width, matrix sums);
    /* Answers queries `first` to `end` in 16-bit whole numbers, which round far less than an int8
     * layer does. An output's bits do not depend on how many are asked for. */
    void (*attend_int16)(const head_rows *head, int first, int end, void *workspace);

    /* Rows of RGB pixels, and it reads a byte more. `columns` is room for [from][PANEL]. */
    void (*resample_across)(const resampling *filter, const uint8_t *source, int rows,
                            uint32_t *columns, uint8_t *target);
    /* One row of `count` bytes, as a mix of `taps` rows. */
    void (*resample_down)(const uint8_t *source, const int32_t *weights, int taps, int count,
                          uint8_t *target);
} kernels;

/* The sets that this CPU can run, fastest first, and NULL after the last. */
const kernels *kernels_supported(int index);
/* The fastest set, or the one that CAPTION_KERNELS names. */
const kernels *kernels_choose(caption_error *error);

/* What a forward pass computes with. */
typedef struct {
    const kernels *kernels;
    pool *pool;
} machine;

/* Whether an int8 layer keeps to the budget of "Lanes" or "Groups" in docs/model-format.md. */
bool lanes_fit(const layer *layer);
/* Cuts the product into blocks that suit the caches, and shares them among the threads. */
void multiply_int8(const machine *machine, const int8_product *product);
void multiply_grouped(const machine *machine, const grouped_product *product);

/* Loads OpenBLAS, which only float models need. */
bool blas_load(caption_error *error);
/* output[rows][count] = input[rows][depth] . weights[first..first + count] + bias */
void multiply_float(const layer *layer, int first, int count, const float *input, int input_stride,
                    int rows, float *output, int output_stride);

float half_to_float(uint16_t half);
/* One row of a float16 table, as floats. */
void read_embedding(const uint16_t *table, int row, int width, float *values);

#endif
