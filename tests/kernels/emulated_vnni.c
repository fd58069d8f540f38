/* The AVX-512 kernel's own source, over emulated/immintrin.h. */
#define kernels_avx512vnni kernels_emulated_vnni
#include "kernels/x86_avx512vnni.c" // NOLINT(bugprone-suspicious-include)
