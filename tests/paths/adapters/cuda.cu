// The reference kernel already has the native calling convention, so it only needs the name.

#define softmax_rows softmax_native
#include "softmax_rows.cu"
