/* Shows a language model's words on a terminal as they come. */
#ifndef STREAMING_H
#define STREAMING_H

#include "cli/caption/inputs.h"

/* Does so only where the terminal would get that one caption, and nothing else. */
void stream_if_watched(caption_options *options, const arguments *arguments, const inputs *inputs);
/* Ends the line, and says whether there was one. */
bool end_streamed_line(void);

#endif
