/* Ends an instruction set's file, once that has defined its products. */
#include "kernels/group_body.h"
#include "kernels/pixel_body.h"

#ifdef HAS_AMX
#include "kernels/amx_grouped.h"
#include "kernels/amx_pairs.h"
#include "kernels/amx_product.h"
/* It outruns the caches, so each weight must meet many rows. */
#define PRODUCT_KERNELS                                                                            \
    .multiply_int8 = multiply_in_amx, .multiply_grouped = multiply_groups_in_amx,                  \
    .blocking = {.tile_rows = 32,                                                                  \
                 .tile_panels = 2,                                                                 \
                 .input_bytes = 768 << 10,                                                         \
                 .band_rows = 192,                                                                 \
                 .grouped_band_rows = 64}
#else
#include "kernels/pair_product.h"
#define PRODUCT_KERNELS                                                                            \
    .multiply_int8 = multiply, .multiply_grouped = multiply_groups,                                \
    .blocking = {.tile_rows = 4,                                                                   \
                 .tile_panels = TILE_PANELS,                                                       \
                 .input_bytes = 96 << 10,                                                          \
                 .band_rows = 24,                                                                  \
                 .grouped_band_rows = LANES == 16 ? 48 : 24}
#endif

#ifndef SPARE_ROWS
#define SPARE_ROWS 1
#endif

#include "kernels/int16_attention_body.h"

#define KERNEL_SET(set_name)                                                                       \
    {                                                                                              \
        .name = (set_name), PRODUCT_KERNELS, .attend_int16 = attend_int16, VECTOR_KERNELS,         \
        TRANSFORMER_KERNELS, GROUP_KERNELS, PIXEL_KERNELS, .spare_rows = SPARE_ROWS                \
    }
