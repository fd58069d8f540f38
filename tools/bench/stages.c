/* caption-bench MODEL THREADS PHOTO...: each photo's warm stage times in seconds, as JSON Lines,
 * beside the core's peak rate at that moment. */
#include "caption.h"
#include "peak.h"

#include <stdio.h>
#include <stdlib.h>

enum { READ, RESIZE, ENCODE, DECODE, STAGES };

static bool time_photo(const caption_model *model, caption_context *context, const char *path,
                       double *seconds, caption_error *error) {
    int side = caption_model_input_side(model);
    double start = seconds_now();
    caption_image *image = caption_image_open(path, side, error);
    double opened = seconds_now();
    caption_image *small = image ? caption_image_resize(image, side, side, error) : NULL;
    double resized = seconds_now();
    caption_grid *grid = small ? caption_encode(context, small, error) : NULL;
    double encoded = seconds_now();
    caption_result *result = grid ? caption_decode(context, grid, NULL, error) : NULL;
    seconds[DECODE] = seconds_now() - encoded;
    seconds[ENCODE] = encoded - resized;
    seconds[RESIZE] = resized - opened;
    seconds[READ] = opened - start;
    bool done = result != NULL;
    caption_result_free(result);
    caption_grid_free(grid);
    caption_image_free(small);
    caption_image_free(image);
    return done;
}

int main(int count, char **words) {
    caption_error error = {CAPTION_BAD_OPTION, "usage: caption-bench MODEL THREADS PHOTO..."};
    caption_model *model = count > 3 ? caption_model_open(words[1], &error) : NULL;
    caption_context *context =
        model ? caption_context_new(model, (int)strtol(words[2], NULL, 10), &error) : NULL;
    double seconds[STAGES];
    bool done = context && time_photo(model, context, words[3], seconds, &error); /* to warm up */
    for (int i = 3; done && i < count; i++) {
        const char *kernels = caption_context_kernels(context);
        if ((done = time_photo(model, context, words[i], seconds, &error)))
            printf("{\"read\": %g, \"resize\": %g, \"encode\": %g, \"decode\": %g, "
                   "\"kernels\": \"%s\", \"peak\": %g, \"plain_peak\": %g}\n",
                   seconds[READ], seconds[RESIZE], seconds[ENCODE], seconds[DECODE], kernels,
                   peak_rate(kernels, 4), peak_rate(kernels, 1));
    }
    if (!done)
        fprintf(stderr, "caption-bench: %s\n", error.message);
    caption_context_free(context);
    caption_model_free(model);
    return !done;
}
