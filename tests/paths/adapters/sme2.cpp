// Gives the Arm Compute Library's SME2 softmax the name that `ipusim paths` calls.

#define ARM_COMPUTE_ENABLE_SME2
#include "softmax_sme2_fp32.cpp"

extern "C" void softmax_native(float *out, const float *scores, const uintptr_t shape[4],
                               const uintptr_t score_strides[4], const uintptr_t out_strides[4],
                               float beta) {
  arm_compute::cpu::sme2_f32_softmax_kernel(scores, out, beta, shape, score_strides, out_strides);
}
