/* The instructions of Intel's Advanced Matrix Extensions. There are eight registers, named by
 * literal numbers, each of up to 16 lines of 64 bytes. gcc 12's intrinsics do not tell the compiler
 * that they touch memory, so these are assembly. */
#ifndef AMX_TILES_H
#define AMX_TILES_H

#define CONFIGURE_TILES(shapes) __asm__ volatile("ldtilecfg %0" ::"m"(shapes))
#define READ_TILE_SHAPES(shapes) __asm__ volatile("sttilecfg %0" : "=m"(shapes))
#define ZERO_TILE(tile) __asm__ volatile("tilezero %%tmm" #tile ::)
#define READ_LINES(instruction, tile, base, stride)                                                \
    __asm__ volatile(instruction " (%0,%1), %%tmm" #tile ::"r"(base), "r"((size_t)(stride))        \
                     : "memory")
#define LOAD_TILE(tile, base, stride) READ_LINES("tileloadd", tile, base, stride)
/* Leaves the first cache to what will be read again sooner. */
#define STREAM_TILE(tile, base, stride) READ_LINES("tileloaddt1", tile, base, stride)
#define STORE_TILE(tile, base)                                                                     \
    __asm__ volatile("tilestored %%tmm" #tile ", (%0,%1)" ::"r"(base), "r"((size_t)64) : "memory")
/* sums += rows . panel. `signs` is an s or a u for each of the two, such as us. */
#define ADD_TILE_PRODUCT(signs, sums, rows, panel)                                                 \
    __asm__ volatile("tdpb" #signs "d %%tmm" #panel ", %%tmm" #rows ", %%tmm" #sums ::)

#endif
