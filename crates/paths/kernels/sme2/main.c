// Makes an aarch64 Linux program of whichever kernels it is linked with. It needs no C library.
//
// argv[1] names the kernel. Standard input holds its arguments, each as a 64-bit length and then
// that many bytes, padded to a multiple of 8. The first argument goes back on standard output.
// The exit status is 0, or 3 if there is no such kernel.

typedef __UINT8_TYPE__ u8;
typedef __UINT16_TYPE__ half;
typedef __UINT32_TYPE__ u32;
typedef __UINT64_TYPE__ u64;

#define KERNEL __attribute__((weak)) void
KERNEL softmax_native(float *out, const float *scores, const u64 shape[4],
                      const u64 score_strides[4], const u64 out_strides[4], float beta);
KERNEL softmax_exact(half *out, const half *scores, const half *exp_table, u32 rows, u32 keys,
                     u32 columns, float scale);
KERNEL cast_exact(u8 *out, const half *values, u32 count, u32 format, u32 shift, float scale);

enum { READ = 63, WRITE = 64, EXIT_GROUP = 94 };
enum { DONE = 0, BAD_REQUEST = 2, NO_SUCH_KERNEL = 3 };
enum { MOST_ARGUMENTS = 7 };

static u64 request[1 << 22];

static long system_call(long number, long a, const void *b, long c) {
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x2 __asm__("x2") = c;
  register const void *x1 __asm__("x1") = b;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
  return x0;
}

// Returns how many bytes were moved before the end of the file or an error.
static u64 transfer(long direction, long file, void *bytes, u64 length) {
  u64 done = 0;
  for (long moved; done < length; done += moved)
    if ((moved = system_call(direction, file, (u8 *)bytes + done, length - done)) <= 0) break;
  return done;
}

static int same(const char *a, const char *b) {
  while (*a && *a == *b) ++a, ++b;
  return *a == *b;
}

static int serve(const char *name) {
  const u64 words = transfer(READ, 0, request, sizeof request) / 8;
  void *argument[MOST_ARGUMENTS];
  u64 count = 0, at = 0;
  for (; at < words && count < MOST_ARGUMENTS; at += 1 + (request[at] + 7) / 8)
    argument[count++] = &request[at + 1];
  if (at != words) return BAD_REQUEST;

#define ASKED_FOR(kernel, arguments) (kernel && same(name, #kernel) && count == arguments)
#define U32(n) (*(u32 *)argument[n])
#define F32(n) (*(float *)argument[n])
  if (ASKED_FOR(softmax_native, 6))
    softmax_native(argument[0], argument[1], argument[2], argument[3], argument[4], F32(5));
  else if (ASKED_FOR(softmax_exact, 7))
    softmax_exact(argument[0], argument[1], argument[2], U32(3), U32(4), U32(5), F32(6));
  else if (ASKED_FOR(cast_exact, 6))
    cast_exact(argument[0], argument[1], U32(2), U32(3), U32(4), F32(5));
  else
    return NO_SUCH_KERNEL;
  return transfer(WRITE, 1, argument[0], request[0]) == request[0] ? DONE : BAD_REQUEST;
}

// The stack holds argc, then argv.
void start(char **stack) {
  system_call(EXIT_GROUP, (u64)stack[0] == 2 ? serve(stack[2]) : BAD_REQUEST, 0, 0);
}

__asm__(".globl _start\n_start: mov x0, sp\nb start");
