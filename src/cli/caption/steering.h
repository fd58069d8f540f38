#ifndef STEERING_H
#define STEERING_H

#include "cli/caption/arguments.h"

/* Sets the search's options from the flags. False after a complaint. */
bool steer(caption_options *options, const caption_model *model, const arguments *arguments);

#endif
