/* What the PNG reader needs of stb_image. */
#ifndef IMAGE_STB_H
#define IMAGE_STB_H

#include "image/formats.h"

/* The size is the header's, which bounds what stb_image may allocate. */
bool read_with_stb(decoding *job, double width, double height, bool has_16_bits);
/* Kept with the job; empty if the data is corrupt or inflates to over 16 MiB. */
byte_span inflate_with_stb(decoding *job, byte_span deflated);

#endif
