// The same kernels, for the flags that setup.py gives this file.
#define MODULE_NAME "_kernels_avx512"
#define MODULE_INIT PyInit__kernels_avx512
#include "module.cpp"
