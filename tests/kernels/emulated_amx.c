/* The AMX kernel's own source, over registers emulated as Intel's manual describes them. Shapes
 * that the CPU would refuse fail a check, and ASan sees every line that is loaded. */
#include "../check.h"

#include <stdint.h>
#include <string.h>

static _Thread_local struct {
    int lines, bytes;
    uint8_t data[16][64];
} registers[8];
static _Thread_local uint8_t configuration[64];

static void configure(const uint8_t *shapes) {
    CHECK(shapes[0] != configuration[0]); /* set, then put back to none */
    memcpy(configuration, shapes, sizeof configuration);
    memset(registers, 0, sizeof registers);
    for (int i = 0; i < 8; i++) {
        registers[i].bytes = shapes[16 + 2 * i];
        registers[i].lines = shapes[48 + i];
        CHECK(registers[i].bytes <= 64 && registers[i].lines <= 16);
    }
}

static void load_lines(int number, const void *base, size_t stride) {
    CHECK(registers[number].lines > 0);
    for (int line = 0; line < registers[number].lines; line++)
        memcpy(registers[number].data[line], (const char *)base + line * stride,
               registers[number].bytes);
}

static int byte_value(char sign, uint8_t byte) {
    return sign == 's' ? (byte ^ 128) - 128 : byte;
}

static void add_product(const char signs[2], int sums, int rows, int panel) {
    CHECK(registers[sums].lines == registers[rows].lines && registers[sums].bytes == 64);
    CHECK(registers[rows].bytes == 4 * registers[panel].lines && registers[panel].bytes == 64);
    for (int line = 0; line < registers[sums].lines; line++) {
        uint32_t totals[16];
        memcpy(totals, registers[sums].data[line], sizeof totals);
        for (int k = 0; k < registers[rows].bytes; k++)
            for (int i = 0; i < 16; i++)
                totals[i] += byte_value(signs[0], registers[rows].data[line][k]) *
                             byte_value(signs[1], registers[panel].data[k / 4][4 * i + k % 4]);
        memcpy(registers[sums].data[line], totals, sizeof totals);
    }
}

#define AMX_TILES_H
#define CONFIGURE_TILES(shapes) configure((const uint8_t *)&(shapes))
#define READ_TILE_SHAPES(shapes) memcpy(&(shapes), configuration, sizeof configuration)
#define ZERO_TILE(tile) memset(registers[tile].data, 0, sizeof registers[tile].data)
#define LOAD_TILE load_lines
#define STREAM_TILE load_lines
#define STORE_TILE(tile, base)                                                                     \
    memcpy(base, registers[tile].data, (size_t)64 * registers[tile].lines)
#define ADD_TILE_PRODUCT(signs, sums, rows, panel) add_product(#signs, sums, rows, panel)

#undef UNROLLED
#define UNROLLED /* which only slows the compiler here */
#define kernels_amx kernels_emulated_amx
#include "kernels/x86_amx.c" // NOLINT(bugprone-suspicious-include)
