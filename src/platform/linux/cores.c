#include "platform/cores.h"

#include "platform/linux/cgroups.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The `index`th number in a small file, or 0 where there is none, as in "max". */
static double read_number(const char *folder, const char *name, int index) {
    char path[PATH_MAX + 32], text[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    char *cursor = fgets(text, sizeof text, file);
    fclose(file);
    double number = 0;
    for (int i = 0; cursor && i <= index; i++)
        number = strtod(cursor, &cursor);
    return number;
}

static int folder_limit(const char *folder, bool version_2) {
    double quota = read_number(folder, version_2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    double period = read_number(folder, version_2 ? "cpu.max" : "cpu.cfs_period_us", version_2);
    return quota > 0 && period > 0 ? (int)fmin(ceil(quota / period), INT_MAX) : INT_MAX;
}

int cgroup_core_limit(const char *membership, const char *root) {
    FILE *file = fopen(membership, "re");
    if (!file)
        return INT_MAX;
    int limit = INT_MAX;
    char line[PATH_MAX / 2], folder[PATH_MAX];
    while (fgets(line, sizeof line, file)) { /* number:controllers:path */
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        if (!rest || (*controllers && !strstr(controllers, "cpu")))
            continue;
        for (char *end = strchrnul(rest, '\n'); end; end = strrchr(rest, '/')) {
            *end = '\0';
            snprintf(folder, sizeof folder, "%s/%s%s", root, controllers, rest);
            int own = folder_limit(folder, !*controllers);
            limit = MIN(limit, own);
        }
    }
    fclose(file);
    return limit;
}

int available_cores(void) {
    cpu_set_t mask;
    int cores = sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask)
                                                              : (int)sysconf(_SC_NPROCESSORS_ONLN);
    int quota = cgroup_core_limit("/proc/self/cgroup", "/sys/fs/cgroup");
    return MAX(1, MIN(cores, quota));
}

bool has_arm_dot_product(void) {
#if defined(__aarch64__)
    return getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
#else
    return false;
#endif
}

bool has_arm_int8_matrices(void) {
#if defined(__aarch64__)
    enum { I8MM = 1 << 13 }; /* older headers lack it */
    return getauxval(AT_HWCAP2) & I8MM;
#else
    return false;
#endif
}

bool request_amx_registers(void) {
#if defined(__x86_64__)
    enum { REQUEST_PERMISSION = 0x1023, TILE_DATA = 18 }; /* older headers lack them */
    return syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) == 0;
#else
    return false;
#endif
}
