/* AVX-VNNI, as in laptops without AVX-512. */
#define VECTOR_LANES 8
#define HAS_VNNI 1

/* 12 sums and their operands fill the 16 registers. */
enum { TILE_ROWS = 6, TILE_PANELS = 1 };
enum { GROUPED_ROWS = 3, GROUPED_PANELS = 1 };

#include "kernels/x86_products.h"

const kernels kernels_avxvnni = KERNEL_SET("avxvnni");
