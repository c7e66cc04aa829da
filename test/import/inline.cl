// An inline function that clang leaves as a call is still defined, static or not.
// RUN: %on-each CHECK -t gfx1100 -t g57 %s out:i32:1 i32:5
// CHECK: arg0[0]: 36
inline __attribute__((noinline)) int next(int x)
{
    return x + 1;
}

static inline __attribute__((noinline)) int square(int x)
{
    return x * x;
}

kernel void k(global int *out, int x)
{
    *out = square(next(x));
}
