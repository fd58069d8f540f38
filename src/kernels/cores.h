#ifndef CORES_H
#define CORES_H

/* The tightest CPU quota, in whole cores, on the way up from this process's cgroup; INT_MAX if
 * there is none. `membership` is /proc/self/cgroup and `root` is /sys/fs/cgroup. */
int cgroup_core_limit(const char *membership, const char *root);

#endif
