#ifndef PEAK_H
#define PEAK_H

/* One core's int8 multiply-adds a second, with no loads or stores, using the instructions of the
 * named kernels; 0 if there is no such measure. */
double peak_rate(const char *kernels);
/* The bytes a second that one core reads from memory that no cache holds. */
double memory_rate(void);

#endif
