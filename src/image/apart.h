/* Has the program caption-decode read a file, so that a decoder which stalls, swells or crashes
 * costs only that file. */
#ifndef APART_H
#define APART_H

#include "image/formats.h"

/* Leaves the job as decoding_run would. False, with the job untouched, if the program is not
 * installed, cannot start, or is switched off. */
bool decoding_run_apart(decoding *job);

#endif
