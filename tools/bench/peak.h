#ifndef PEAK_H
#define PEAK_H

/* One core's int8 multiply-adds a second, with no loads or stores, using the instructions of the
 * named kernels; 0 if there is no such measure. AVX2 widens its sums once every `span` products. */
double peak_rate(const char *kernels, int span);

#endif
