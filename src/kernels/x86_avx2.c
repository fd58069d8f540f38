/* AVX2. */
#define VECTOR_LANES 8
#define HAS_VNNI 0

/* Eight wide sums and eight narrow ones take turns in the 16 registers. */
enum { TILE_ROWS = 4, TILE_PANELS = 1 };
/* Twelve narrow sums and their operands fill them. */
enum { GROUPED_ROWS = 6, GROUPED_PANELS = 1 };

#include "kernels/x86_products.h"

const kernels kernels_avx2 = KERNEL_SET("avx2");
