/* A released model file cannot change, so what is learnt about it later lies in a small file,
 * NAME.probes.json, whose members are added to the model's header. */
#ifndef SUPPLEMENT_H
#define SUPPLEMENT_H

#include "model/file.h"

/* Looks beside `model_path`, and then where models are installed. It is no failure to find none. */
bool add_supplement(model_file *file, const char *model_path, caption_error *error);

#endif
