#include "platform/cores.h"

#include <sys/sysctl.h>

static int system_number(const char *name) {
    int number = 0;
    return sysctlbyname(name, &number, &(size_t){sizeof number}, NULL, 0) == 0 ? number : 0;
}

int available_cores(void) {
    int cores = system_number("hw.logicalcpu");
    return cores > 0 ? cores : 1;
}

bool has_arm_dot_product(void) {
    return system_number("hw.optional.arm.FEAT_DotProd") != 0;
}

bool has_arm_int8_matrices(void) {
    return system_number("hw.optional.arm.FEAT_I8MM") != 0;
}

/* No Mac has Intel's AMX. */
bool request_amx_registers(void) {
    return false;
}
