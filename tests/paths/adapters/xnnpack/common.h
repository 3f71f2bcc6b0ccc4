// What the microkernel takes from XNNPACK's own headers.

#include <stddef.h>

#define XNN_OOB_READS
#define XNN_FORCE_REALIZATION(value)
