#ifndef CGROUPS_H
#define CGROUPS_H

/* The tightest quota, in cores, of the cgroups that `membership` lists; INT_MAX if there is none.
 */
int cgroup_core_limit(const char *membership, const char *root);

#endif
