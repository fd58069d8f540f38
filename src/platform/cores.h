#ifndef CORES_H
#define CORES_H

#include <stdbool.h>

/* Those that the affinity mask and the cgroup quota allow. */
int available_cores(void);
/* The tightest quota, in cores, of the cgroups that `membership` lists; INT_MAX if there is none.
 */
int cgroup_core_limit(const char *membership, const char *root);

bool has_arm_dot_product(void);
/* For the whole process. Linux refuses before 5.16, or if a signal stack is too small for them. */
bool request_amx_registers(void);

#endif
