/* AVX-512 VNNI: one instruction multiplies a group of four bytes by a whole panel. */
#define VECTOR_LANES 16
#define HAS_VNNI 1

/* 24 sums and their operands fill the 32 registers, and ten loads feed 24 instructions. */
enum { TILE_ROWS = 6, TILE_PANELS = 4 };
enum { GROUPED_ROWS = 6, GROUPED_PANELS = 2 };

#include "kernels/x86_products.h"

const kernels kernels_avx512vnni = KERNEL_SET("avx512vnni");
