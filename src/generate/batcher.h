/* Texts that are written in different threads share their passes over a model's weights. */
#ifndef BATCHER_H
#define BATCHER_H

#include "decoder/llama.h"

/* One thread's place in a batcher. The caller sets the first four, and zeroes the rest. */
typedef struct seat {
    caption_batcher *batcher; /* or NULL, to make every pass alone */
    const llama_spec *spec;
    llama *llama;
    pool *pool;
    int count;             /* of its runs; 0 until it is taken */
    const llama_run *runs; /* while it waits for a pass */
    struct seat *next;
} seat;

/* Books the next pass for so many runs, and returns how many are booked in all. From now until
 * seat_leave, no pass starts without this seat. */
int seat_take(seat *seat, int count);
/* As llama_read_runs, except that another thread may make the pass. Only its own pacer stops it. */
bool seat_read(seat *seat, const llama_run *runs);
void seat_leave(seat *seat);

#endif
