/* Numbers in a range, as they are written digit by digit, with no exponent. */
#ifndef JSON_NUMBER_H
#define JSON_NUMBER_H

#include "generate/shape.h"

typedef enum { NUMBER_WRONG, NUMBER_BEGUN, NUMBER_WHOLE } number_state;

/* The shape has its step already. False if no number of up to 15 digits lies in the range. */
bool number_set_range(shape *number, double least, double most, bool is_whole);
/* Whether the text is such a number, or the start of one. All but its last byte must be a start. */
number_state number_judge(const shape *number, const char *text, int length);

#endif
