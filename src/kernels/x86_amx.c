/* AMX for the products of many rows, and AVX-512 VNNI for the rest. */
#define VECTOR_LANES 16
#define HAS_VNNI 1
#define HAS_AMX 1

enum { TILE_ROWS = 6, TILE_PANELS = 4 };
enum { GROUPED_ROWS = 6, GROUPED_PANELS = 2 };

#include "kernels/x86_products.h"

const kernels kernels_amx = KERNEL_SET("amx");
