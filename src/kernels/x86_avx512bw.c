/* AVX-512 without VNNI, as in Skylake. */
#define VECTOR_LANES 16
#define HAS_VNNI 0

/* 12 wide sums, 12 narrow ones and their operands fill the 32 registers. */
enum { TILE_ROWS = 6, TILE_PANELS = 2 };
enum { GROUPED_ROWS = 6, GROUPED_PANELS = 2 };

#include "kernels/x86_products.h"

const kernels kernels_avx512bw = KERNEL_SET("avx512bw");
