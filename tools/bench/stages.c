/* caption-bench latency|stages MODEL THREADS PHOTO...: a line of JSON for each photo, in seconds.
 * Stages come with the core's peak rates at that moment. */
#include "caption.h"
#include "peak.h"
#include "platform/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const caption_model *model;
    caption_context *context;
    caption_options *options;
} bench;

static bool print_latency(bench bench, const char *path, caption_error *error) {
    double start = seconds_now();
    caption_image *image = caption_image_open(path, caption_model_input_side(bench.model), error);
    caption_result *result =
        image ? caption_describe(bench.context, image, bench.options, error) : NULL;
    bool done = result != NULL;
    caption_result_free(result);
    caption_image_free(image);
    printf("{\"latency\": %g}\n", seconds_now() - start);
    return done;
}

/* Only a model with a text tower of its own gives a vector. */
static bool check(caption_context *context, const caption_result *result, caption_error *error) {
    const float *vector = caption_result_vector(result);
    const char *text = caption_result_sentence(result, 0)->text;
    caption_verdict verdict;
    return !vector || caption_check_vector(context, vector, text, &verdict, error) == CAPTION_OK;
}

static bool print_stages(bench bench, const char *path, caption_error *error) {
    caption_context *context = bench.context;
    int side = caption_model_input_side(bench.model);
    caption_options_skip_match(bench.options, true);
    double start = seconds_now();
    caption_image *image = caption_image_open(path, side, error);
    double opened = seconds_now();
    caption_image *small = image ? caption_image_resize(image, side, side, error) : NULL;
    double resized = seconds_now();
    caption_grid *grid = small ? caption_encode(context, small, error) : NULL;
    double encoded = seconds_now();
    caption_result *result = grid ? caption_decode(context, grid, bench.options, error) : NULL;
    double decoded = seconds_now();
    bool done = result && check(context, result, error);
    double checked = seconds_now();
    const char *kernels = caption_context_kernels(context);
    printf("{\"read\": %g, \"resize\": %g, \"encode\": %g, \"decode\": %g, \"check\": %g, "
           "\"kernels\": \"%s\", \"peak\": %g, \"memory_peak\": %g, \"words\": %d}\n",
           opened - start, resized - opened, encoded - resized, decoded - encoded,
           checked - decoded, kernels, peak_rate(kernels), memory_rate(),
           result ? caption_result_sentence(result, 0)->word_count : 0);
    caption_result_free(result);
    caption_grid_free(grid);
    caption_image_free(small);
    caption_image_free(image);
    return done;
}

int main(int count, char **words) {
    caption_error error = {CAPTION_BAD_OPTION, "give latency or stages, MODEL, THREADS and PHOTOS"};
    caption_model *model = count > 4 ? caption_model_open(words[2], &error) : NULL;
    int threads = model ? (int)strtol(words[3], NULL, 10) : 1;
    caption_context *context = model ? caption_context_new(model, threads, &error) : NULL;
    caption_image_set_threads(threads);
    bench bench = {model, context, context ? caption_options_new(model, &error) : NULL};
    /* At a low effort, no other model that is installed checks this one's captions. */
    bool done = bench.options && !caption_options_set(bench.options, "effort", "low", &error);
    for (int i = 4; done && i < count; i++)
        done = (strcmp(words[1], "stages") == 0 ? print_stages : print_latency)(bench, words[i],
                                                                                &error);
    if (!done)
        fprintf(stderr, "caption-bench: %s\n", error.message);
    caption_options_free(bench.options);
    caption_context_free(context);
    caption_model_free(model);
    return !done;
}
