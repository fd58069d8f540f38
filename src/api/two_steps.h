/* Captioning in two calls: caption_encode_for, and then caption_decode. */
#ifndef TWO_STEPS_H
#define TWO_STEPS_H

#include "pipeline/picture.h"

/* If the picture starts from a grid of caption_encode_for, gives it back what that call found. */
void resume_if_paused(picture *picture, caption_context *context);

#endif
