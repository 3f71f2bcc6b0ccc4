// Enough of a window for the kernel's wrapper to compile.

struct Window {
  struct Axis {
    uintptr_t first, count;
    uintptr_t start() const { return first; }
  } axes[4];

  Axis operator[](int axis) const { return axes[axis]; }
  uintptr_t num_iterations(int axis) const { return axes[axis].count; }
};
