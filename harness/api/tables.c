/* Only in libmdgauge.so: a client cannot link to the private library, which has these two of backend.h. */
#include "harness/run/choice.h"

const mdg_backend *mdg_ref_backend(void) { return mdg_builtin_backend(0); }
const mdg_backend *mdg_gpu_backend(void) { return mdg_builtin_backend(1); }
