// Pairs of halves and of bfloats, and the conversions of doubles, in CUDA and in HIP.
// RUN: rm -rf %t && mkdir %t && cp %s %t/k.hip
// RUN: %on-each PAIRS -t gfx1100 -t sm_90 -t g610 %s -k pairs out:f32:8 f32:1.5 f32:-4
// RUN: %on-each PAIRS -t gfx942 %t/k.hip -k pairs out:f32:8 f32:1.5 f32:-4
// RUN: %on-each DOUBLES -t gfx1100 -t sm_90 %s -k doubles out:i32:6 f64:-2.5
#ifdef __HIP__
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>
#else
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

template <class Pair> __device__ void use(float *out, Pair a)
{
    Pair sum = __hfma2(a, a, a);
    sum += __hmax2(a, __hneg2(a));
    out[0] = __low2float(sum);
    out[1] = __high2float(sum);
    out[2] = hsqrt(__habs(a.y));
    out[3] = __h2div(sum, a).x;
}

// PAIRS: arg0[0]: 5.25 16 2 3.5 5.25 16 2 3.5
__global__ void pairs(float *out, float x, float y)
{
    use(out, __floats2half2_rn(x, y));
    use(out + 4, __floats2bfloat162_rn(x, y));
}

// DOUBLES: arg0[0]: -2 -3 0 -1073479680 0 1
__global__ void doubles(int *out, double x)
{
    out[0] = __double2int_rn(x);
    out[1] = __double2int_rd(x);
    out[2] = __double2uint_ru(x);
    out[3] = __double2hiint(x);
    out[4] = __double2loint(x);
    out[5] = __hiloint2double(out[3], out[4]) == x;
}
