// Enough of a tensor for the kernel's wrapper to compile. The adapter does not call the wrapper.

#include <stdint.h>

#define ARM_COMPUTE_UNUSED(value) (void)(value)

struct ITensor {
  const uintptr_t *shape, *strides;
  uint8_t *bytes;

  const ITensor *info() const { return this; }
  const uintptr_t *tensor_shape() const { return shape; }
  const uintptr_t *strides_in_bytes() const { return strides; }
  uint8_t *buffer() const { return bytes; }
};
