#ifndef CORES_H
#define CORES_H

#include <stdbool.h>

/* Those that the affinity mask, and on Linux the cgroup quota, allow. */
int available_cores(void);

bool has_arm_dot_product(void);
bool has_arm_int8_matrices(void);
/* For the whole process. Linux refuses before 5.16, or if a signal stack is too small for them. */
bool request_amx_registers(void);

#endif
