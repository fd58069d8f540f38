/* Antialiased resizing. It rounds where Pillow does, across and then down, so a model that
 * was trained through Pillow sees the same bytes here. */
#include "image/image.h"

#include <math.h>
#include <stdlib.h>

enum { ROWS_A_TASK = 16 };

typedef struct {
    const kernels *kernels;
    const caption_image *source;
    caption_image *narrowed, *target;
    resampling across, down;
    uint32_t *columns; /* [threads][source width][PANEL] */
} resize_job;

/* Keys's cubic with a = -1/2. */
static double cubic(double distance) {
    double x = fabs(distance);
    if (x < 1)
        return (1.5 * x - 2.5) * x * x + 1;
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}

static double triangle(double distance) {
    return fmax(0, 1 - fabs(distance));
}

static double lanczos(double distance) {
    double x = M_PI * fabs(distance);
    if (x >= 3 * M_PI)
        return 0;
    return x > 0 ? sin(x) / x * (sin(x / 3) / (x / 3)) : 1;
}

static const struct {
    double (*shape)(double distance);
    int reach;
} FILTERS[] = {[FILTER_BICUBIC] = {cubic, 2},
               [FILTER_BILINEAR] = {triangle, 1},
               [FILTER_LANCZOS] = {lanczos, 3}};

static resampling make_filter(int from, int to, resize_filter kind, arena *arena) {
    double scale = (double)from / to, spread = MAX(scale, 1), reach = FILTERS[kind].reach * spread;
    double (*shape)(double) = FILTERS[kind].shape;
    resampling filter = {from, to, .taps = MIN(from, (int)ceil(2 * reach) + 1)};
    filter.first = arena_alloc(arena, to, sizeof *filter.first);
    filter.weights = arena_alloc(arena, (size_t)to * filter.taps, sizeof *filter.weights);
    for (int i = 0; i < to && !arena->failed; i++) {
        double centre = (i + 0.5) * scale, total = 0;
        int start = MAX((int)(centre - reach + 0.5), 0);
        int end = MIN((int)(centre + reach + 0.5), from);
        for (int at = start; at < end; at++)
            total += shape((at - centre + 0.5) / spread);
        filter.first[i] = MIN(start, from - filter.taps);
        int32_t *weights = filter.weights + (size_t)i * filter.taps;
        for (int at = start; at < end; at++)
            weights[at - filter.first[i]] =
                (int32_t)lround(shape((at - centre + 0.5) / spread) / total * (1 << RESAMPLE_BITS));
    }
    return filter;
}

static size_t row_start(const caption_image *image, int row) {
    return (size_t)row * image->width * 3;
}

static void resize_across(void *argument, int task, int thread) {
    const resize_job *job = argument;
    caption_image *narrowed = job->narrowed;
    int y = task * ROWS_A_TASK;
    job->kernels->resample_across(&job->across, job->source->pixels + row_start(job->source, y),
                                  MIN(ROWS_A_TASK, narrowed->height - y),
                                  job->columns + (size_t)thread * job->source->width * PANEL,
                                  narrowed->pixels + row_start(narrowed, y));
}

static void resize_down(void *argument, int task, int thread) {
    (void)thread;
    const resize_job *job = argument;
    caption_image *target = job->target;
    for (int y = task * ROWS_A_TASK; y < MIN((task + 1) * ROWS_A_TASK, target->height); y++)
        job->kernels->resample_down(job->narrowed->pixels + row_start(target, job->down.first[y]),
                                    job->down.weights + (size_t)y * job->down.taps, job->down.taps,
                                    target->width * 3, target->pixels + row_start(target, y));
}

caption_image *image_resize(const caption_image *image, int width, int height, resize_filter kind,
                            const machine *machine, caption_error *error) {
    if (image->width == width && image->height == height)
        return caption_image_from_rgb(image->pixels, width, height, error);
    resize_job job = {machine->kernels, image,
                      .narrowed = image_alloc(width, image->height, error)};
    job.target = job.narrowed ? image_alloc(width, height, error) : NULL;
    arena arena = {0};
    if (job.target) {
        job.across = make_filter(image->width, width, kind, &arena);
        job.down = make_filter(image->height, height, kind, &arena);
        job.columns = arena_alloc(&arena, (size_t)pool_size(machine->pool) * image->width,
                                  PANEL * sizeof *job.columns);
    }
    if (arena.failed) {
        (void)OUT_OF_MEMORY(error);
        free(job.target);
        job.target = NULL;
    }
    if (job.target) {
        pool_run(machine->pool, resize_across, &job, divide_up(image->height, ROWS_A_TASK));
        pool_run(machine->pool, resize_down, &job, divide_up(height, ROWS_A_TASK));
    }
    arena_free(&arena);
    free(job.narrowed);
    return job.target;
}

caption_image *caption_image_resize(const caption_image *image, int width, int height,
                                    caption_error *error) {
    machine calling_thread = {kernels_supported(0), NULL};
    return image_resize(image, width, height, FILTER_BICUBIC, &calling_thread, error);
}
