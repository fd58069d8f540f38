/* What is printed in a picture: when it is read, and what is made of it. */
#ifndef PIPELINE_PRINT_H
#define PIPELINE_PRINT_H

#include "pipeline/picture.h"

/* Gives the picture its `reading`, if the caller asked for one. */
void read_print(picture *picture);

#endif
