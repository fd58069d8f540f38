/* Ends an instruction set's file, once that has defined its products. */
#include "kernels/group_body.h"
#include "kernels/int16_attention_body.h"
#include "kernels/pixel_body.h"

#define KERNEL_SET(set_name)                                                                       \
    {                                                                                              \
        .name = (set_name), .multiply_int8 = multiply, .multiply_grouped = multiply_groups,        \
        .tile_panels = TILE_PANELS, .attend_int16 = attend_int16, VECTOR_KERNELS,                  \
        TRANSFORMER_KERNELS, GROUP_KERNELS, PIXEL_KERNELS                                          \
    }
