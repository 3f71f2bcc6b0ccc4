// Makes a softmax of XNNPACK's exp-minus-max-and-sum microkernel, whose name is given as MICROKERNEL.

#include "microkernel.c"

__attribute__((export_name("softmax_native"))) void
softmax_native(float *out, const float *scores, size_t rows, size_t keys, float scale) {
  for (; rows > 0; --rows, out += keys, scores += keys) {
    float largest = scores[0], sum;
    for (size_t key = 1; key < keys; ++key) largest = scores[key] > largest ? scores[key] : largest;

    // The microkernel has no scale. Centring on 1 rather than 0 leaves it a maximum to subtract.
    const float maximum = 1.0f;
    for (size_t key = 0; key < keys; ++key) out[key] = maximum + ((double)scores[key] - largest) * scale;
    MICROKERNEL(keys * sizeof(float), out, &maximum, out, &sum, NULL);
    for (size_t key = 0; key < keys; ++key) out[key] /= sum;
  }
}
