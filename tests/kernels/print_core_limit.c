/* print_core_limit MEMBERSHIP ROOT: the cgroup's limit, and then this process's cores. */
#include "platform/cores.h"
#include "platform/linux/cgroups.h"

#include <stdio.h>

int main(int count, char **words) {
    return count != 3 ||
           printf("%d %d\n", cgroup_core_limit(words[1], words[2]), available_cores()) < 0;
}
