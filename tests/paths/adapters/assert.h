// There is no C library, so a failed assertion traps.

#define assert(condition) ((condition) ? (void)0 : __builtin_trap())
