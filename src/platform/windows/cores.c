#include "platform/cores.h"

#include <windows.h>

/* A mask covers one group of up to 64. Only from Windows 11 on do threads spread over the others.
 */
int available_cores(void) {
    DWORD_PTR own = 0, system = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &own, &system);
    USHORT groups[64], group_count = ARRAYSIZE(groups);
    if (!GetProcessGroupAffinity(GetCurrentProcess(), &group_count, groups))
        group_count = 1;
    if (own != 0 && group_count == 1)
        return __builtin_popcountll(own);
    return max(1, (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS));
}

/* The build is for x86-64. */
bool has_arm_dot_product(void) {
    return false;
}

bool has_arm_int8_matrices(void) {
    return false;
}

/* The second call came with Windows 11, as did AMX. */
bool request_amx_registers(void) {
    const DWORD64 TILE_DATA = 1 << 18;
    if (!(GetEnabledXStateFeatures() & TILE_DATA))
        return false;
    BOOL(WINAPI * enable)
    (DWORD64) = (void *)GetProcAddress(GetModuleHandleW(L"kernel32"),
                                       "EnableProcessOptionalXStateFeatures");
    return enable && enable(TILE_DATA);
}
