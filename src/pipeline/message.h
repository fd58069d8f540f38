/* What a language model is shown and told about a picture. */
#ifndef PIPELINE_MESSAGE_H
#define PIPELINE_MESSAGE_H

#include "generate/prompt.h"
#include "pipeline/picture.h"

/* Any earlier turns, and then the picture, our own `note` on the picture, and then the request. The
 * note is UTF-8 in whole sentences, or empty, and is copied. The message lies in the picture's
 * arena. On failure this fills the picture's error. */
bool compose_message(picture *picture, const char *note, chat_message *message);

#endif
