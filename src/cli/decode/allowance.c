#include "cli/decode/allowance.h"

#include "platform/child.h"

enum { PIXELS_A_SECOND = 5000000, BYTES_A_PIXEL = 64 };
/* A corrupt header can claim any size, so it is believed only as far as the file could hold it. */
enum { MOST_PIXELS_A_FILE_BYTE = 100 };
/* Time is the processor's, so that a busy machine fails nothing. A decoder that waits for ever uses
 * none, and is ended after so many times as long. Counting checks leaves out a laptop's sleep. */
enum { SLOWEST_PACE = 60 };

bool allowance_check(allowance *allowed, caption_error *error) {
    double pixels = MIN(allowed->pixels, allowed->file_bytes * MOST_PIXELS_A_FILE_BYTE);
    double seconds = allowed->seconds + pixels / PIXELS_A_SECOND;
    double bytes = MAX(allowed->bytes, pixels * BYTES_A_PIXEL) + allowed->file_bytes;
    double waited = ++allowed->checks * CHECK_MILLISECONDS / 1e3;
    if (own_processor_seconds() > seconds || waited > seconds * SLOWEST_PACE)
        return BAD_INPUT(error,
                         "reading this %s file is over the limit of %.3g seconds; "
                         "CAPTION_DECODE_SECONDS raises it",
                         allowed->format, seconds);
    if ((double)own_memory_bytes() > bytes)
        return BAD_INPUT(error,
                         "reading this %s file is over the limit of %.0f MB of memory; "
                         "CAPTION_DECODE_MEGABYTES raises it",
                         allowed->format, bytes / 1e6);
    return true;
}
