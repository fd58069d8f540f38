#include "base/optional.h"
#include "kernels/kernels.h"

#include <string.h>

/* Declared here, as OpenBLAS's header suits only the system that it was built for. */
enum { CblasRowMajor = 101, CblasNoTrans = 111, CblasTrans = 112 };
void cblas_sgemm(int order, int left_form, int right_form, int rows, int columns, int depth,
                 float scale, const float *left, int left_stride, const float *right,
                 int right_stride, float kept, float *output, int output_stride);
void openblas_set_num_threads(int threads);

#define FUNCTIONS(F) F(cblas_sgemm) F(openblas_set_num_threads)

static struct { FUNCTIONS(OPTIONAL_POINTER) } blas;

/* The products run on our threads: OpenBLAS's own would change the bits with their number. */
static void use_one_thread(void) {
    blas.openblas_set_num_threads(1);
}

bool blas_load(caption_error *error) {
    static const char *const names[] = {FUNCTIONS(OPTIONAL_NAME) NULL};
    static optional_library library = {"openblas",     "0",  "a float model", names, &blas,
                                       use_one_thread, false};
    return optional_load(&library, error);
}

void multiply_float(const layer *layer, int first, int count, const float *input, int input_stride,
                    int rows, float *output, int output_stride) {
    for (size_t row = 0; row < (size_t)rows; row++)
        memcpy(output + row * output_stride, layer->bias + first, count * sizeof *output);
    blas.cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rows, count, layer->depth, 1, input,
                     input_stride, layer->weights + (size_t)first * layer->depth, layer->depth, 1,
                     output, output_stride);
}
