// C's library and the arithmetic intrinsics, for device code. The declarations come before the
// host's headers so that those put them in namespace std too.
#pragma once
#pragma clang system_header

#include <stddef.h>

extern "C" {
__device__ int printf(const char *, ...);
__device__ void *malloc(size_t);
__device__ void free(void *);
}
__HEDDLE void *memcpy(void *to, const void *from, size_t n)
{
    return __builtin_memcpy(to, from, n);
}
__HEDDLE void *memset(void *to, int byte, size_t n) { return __builtin_memset(to, byte, n); }
__HEDDLE void __assert_fail(const char *, const char *, unsigned, const char *)
{
    __builtin_trap();
}

// clang makes intrinsics of the first group. heddle knows the second by name, in either dialect.
#define __HEDDLE_LIBM(name, params, args)                                                          \
    __HEDDLE double name params(double) { return __builtin_##name args; }                          \
    __HEDDLE float name##f params(float) { return __builtin_##name##f args; }
#define __HEDDLE_X(T) (T x)
#define __HEDDLE_XY(T) (T x, T y)
#define __HEDDLE_XYZ(T) (T x, T y, T z)
#define __HEDDLE_XN(T) (T x, int n)
#define __HEDDLE_1(name) __HEDDLE_LIBM(name, __HEDDLE_X, (x))
#define __HEDDLE_2(name) __HEDDLE_LIBM(name, __HEDDLE_XY, (x, y))

// clang-format off
__HEDDLE_1(fabs) __HEDDLE_1(floor) __HEDDLE_1(ceil) __HEDDLE_1(trunc) __HEDDLE_1(rint)
__HEDDLE_1(nearbyint) __HEDDLE_1(round) __HEDDLE_1(sqrt) __HEDDLE_1(exp) __HEDDLE_1(exp2)
__HEDDLE_1(exp10) __HEDDLE_1(log) __HEDDLE_1(log2) __HEDDLE_1(log10) __HEDDLE_1(sin) __HEDDLE_1(cos)
__HEDDLE_2(fmin) __HEDDLE_2(fmax) __HEDDLE_2(fmod) __HEDDLE_2(copysign) __HEDDLE_2(pow)
__HEDDLE_LIBM(fma, __HEDDLE_XYZ, (x, y, z)) __HEDDLE_LIBM(ldexp, __HEDDLE_XN, (x, n))

#undef __HEDDLE_LIBM
#define __HEDDLE_LIBM(name, params, args)                                                          \
    extern "C" __device__ __attribute__((const)) double __ocml_##name##_f64 params(double);        \
    extern "C" __device__ __attribute__((const)) float __ocml_##name##_f32 params(float);          \
    __HEDDLE double name params(double) { return __ocml_##name##_f64 args; }                       \
    __HEDDLE float name##f params(float) { return __ocml_##name##_f32 args; }

__HEDDLE_1(tan) __HEDDLE_1(asin) __HEDDLE_1(acos) __HEDDLE_1(atan) __HEDDLE_1(sinh) __HEDDLE_1(cosh)
__HEDDLE_1(tanh) __HEDDLE_1(asinh) __HEDDLE_1(acosh) __HEDDLE_1(atanh) __HEDDLE_1(sinpi)
__HEDDLE_1(cospi) __HEDDLE_1(cbrt) __HEDDLE_1(rsqrt) __HEDDLE_1(expm1) __HEDDLE_1(log1p)
__HEDDLE_1(logb) __HEDDLE_1(erf) __HEDDLE_1(erfc) __HEDDLE_1(lgamma) __HEDDLE_1(tgamma)
__HEDDLE_2(atan2) __HEDDLE_2(hypot) __HEDDLE_2(fdim) __HEDDLE_2(remainder) __HEDDLE_2(nextafter)
__HEDDLE_LIBM(scalbn, __HEDDLE_XN, (x, n))

__HEDDLE void sincosf(float x, float *s, float *c) { *s = sinf(x), *c = cosf(x); }
// clang-format on
__HEDDLE void sincos(double x, double *s, double *c) { *s = sin(x), *c = cos(x); }
__HEDDLE float frexpf(float x, int *exponent) { return __builtin_frexpf(x, exponent); }
__HEDDLE double frexp(double x, int *exponent) { return __builtin_frexp(x, exponent); }
__HEDDLE float modff(float x, float *whole) { return __builtin_modff(x, whole); }
__HEDDLE double modf(double x, double *whole) { return __builtin_modf(x, whole); }
__HEDDLE float nanf(const char *) { return __builtin_nanf(""); }
__HEDDLE double nan(const char *) { return __builtin_nan(""); }
__HEDDLE long lrintf(float x) { return rintf(x); }
__HEDDLE long lroundf(float x) { return roundf(x); }
__HEDDLE float rsqrt(float x) { return rsqrtf(x); }
__HEDDLE int abs(int x) { return __builtin_abs(x); }
__HEDDLE long labs(long x) { return __builtin_labs(x); }
__HEDDLE long long llabs(long long x) { return __builtin_llabs(x); }
__HEDDLE long abs(long x) { return labs(x); }
__HEDDLE long long abs(long long x) { return llabs(x); }

#define __HEDDLE_MIN_MAX(R, X, Y)                                                                  \
    __HEDDLE_BOTH R min(X x, Y y) { return (R)x < (R)y ? x : y; }                                  \
    __HEDDLE_BOTH R max(X x, Y y) { return (R)x > (R)y ? x : y; }
#define __HEDDLE_EITHER_SIGN(T)                                                                    \
    __HEDDLE_MIN_MAX(T, T, T)                                                                      \
    __HEDDLE_MIN_MAX(unsigned T, unsigned T, T)                                                    \
    __HEDDLE_MIN_MAX(unsigned T, T, unsigned T)                                                    \
    __HEDDLE_MIN_MAX(unsigned T, unsigned T, unsigned T)
#define __HEDDLE_FLOAT_MIN_MAX(R, X, Y, suffix)                                                    \
    __HEDDLE_BOTH R min(X x, Y y) { return __builtin_fmin##suffix(x, y); }                         \
    __HEDDLE_BOTH R max(X x, Y y) { return __builtin_fmax##suffix(x, y); }

__HEDDLE_EITHER_SIGN(int)
__HEDDLE_EITHER_SIGN(long)
__HEDDLE_EITHER_SIGN(long long)
__HEDDLE_FLOAT_MIN_MAX(float, float, float, f)
__HEDDLE_FLOAT_MIN_MAX(double, double, double, )
__HEDDLE_FLOAT_MIN_MAX(double, float, double, )
__HEDDLE_FLOAT_MIN_MAX(double, double, float, )

__HEDDLE_BOTH unsigned umin(unsigned x, unsigned y) { return min(x, y); }
__HEDDLE_BOTH unsigned umax(unsigned x, unsigned y) { return max(x, y); }

// ---- Intrinsics ----

extern "C" __device__ __attribute__((const)) float __nv_fast_expf(float), __nv_fast_exp10f(float),
    __nv_fast_logf(float), __nv_fast_log2f(float), __nv_fast_log10f(float), __nv_fast_sinf(float),
    __nv_fast_cosf(float), __nv_fast_tanf(float), __nv_fast_fdividef(float, float);

__HEDDLE float __expf(float x) { return __nv_fast_expf(x); }
__HEDDLE float __exp10f(float x) { return __nv_fast_exp10f(x); }
__HEDDLE float __logf(float x) { return __nv_fast_logf(x); }
__HEDDLE float __log2f(float x) { return __nv_fast_log2f(x); }
__HEDDLE float __log10f(float x) { return __nv_fast_log10f(x); }
__HEDDLE float __sinf(float x) { return __nv_fast_sinf(x); }
__HEDDLE float __cosf(float x) { return __nv_fast_cosf(x); }
__HEDDLE float __tanf(float x) { return __nv_fast_tanf(x); }
__HEDDLE void __sincosf(float x, float *s, float *c) { *s = __sinf(x), *c = __cosf(x); }
__HEDDLE float __powf(float x, float y) { return exp2f(y * __log2f(x)); }
__HEDDLE float __fdividef(float x, float y) { return __nv_fast_fdividef(x, y); }
__HEDDLE float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }

// These are never fused with a neighbour.
#define __HEDDLE_UNFUSED(T, name, symbol)                                                          \
    __HEDDLE T name(T x, T y) { _Pragma("clang fp contract(off)") return x symbol y; }
__HEDDLE_UNFUSED(float, __fadd_rn, +)
__HEDDLE_UNFUSED(float, __fsub_rn, -)
__HEDDLE_UNFUSED(float, __fmul_rn, *)
__HEDDLE_UNFUSED(double, __dadd_rn, +)
__HEDDLE_UNFUSED(double, __dsub_rn, -)
__HEDDLE_UNFUSED(double, __dmul_rn, *)

__HEDDLE float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
__HEDDLE double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
__HEDDLE float __fdiv_rn(float x, float y) { return x / y; }
__HEDDLE float __frcp_rn(float x) { return 1 / x; }
__HEDDLE float __fsqrt_rn(float x) { return sqrtf(x); }

__HEDDLE int __popc(unsigned x) { return __builtin_popcount(x); }
__HEDDLE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__HEDDLE int __clz(unsigned x) { return __builtin_clzg(x, 32); }
__HEDDLE int __clzll(unsigned long long x) { return __builtin_clzg(x, 64); }
__HEDDLE int __ffs(unsigned x) { return __builtin_ffs(x); }
__HEDDLE int __ffsll(unsigned long long x) { return __builtin_ffsll(x); }
__HEDDLE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__HEDDLE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
__HEDDLE int __mul24(int x, int y) { return (unsigned)(_BitInt(24))x * (unsigned)(_BitInt(24))y; }
__HEDDLE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
__HEDDLE int __mulhi(int x, int y) { return (long long)x * y >> 32; }
__HEDDLE unsigned __umulhi(unsigned x, unsigned y) { return (unsigned long long)x * y >> 32; }
__HEDDLE long long __mul64hi(long long x, long long y) { return (__int128)x * y >> 64; }
__HEDDLE unsigned long long __umul64hi(unsigned long long x, unsigned long long y)
{
    return (unsigned __int128)x * y >> 64;
}
__HEDDLE unsigned __sad(int x, int y, unsigned z) { return (unsigned)max(x, y) - min(x, y) + z; }
__HEDDLE unsigned __usad(unsigned x, unsigned y, unsigned z) { return max(x, y) - min(x, y) + z; }
__HEDDLE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned n)
{
    return __builtin_elementwise_fshl(high, low, n);
}
__HEDDLE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned n)
{
    return __builtin_elementwise_fshr(high, low, n);
}
__HEDDLE unsigned __byte_perm(unsigned low, unsigned high, unsigned choice)
{
    unsigned long long both = (unsigned long long)high << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= (both >> (choice >> 4 * i & 7) * 8 & 0xff) << 8 * i;
    return result;
}

#define __HEDDLE_BITS(from, From, to, To)                                                          \
    __HEDDLE To __##from##_as_##to(From x) { return __builtin_bit_cast(To, x); }                   \
    __HEDDLE From __##to##_as_##from(To x) { return __builtin_bit_cast(From, x); }

__HEDDLE_BITS(float, float, int, int)
__HEDDLE_BITS(float, float, uint, unsigned)
__HEDDLE_BITS(double, double, longlong, long long)

__HEDDLE int __double2loint(double x) { return __double_as_longlong(x); }
__HEDDLE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
__HEDDLE double __hiloint2double(unsigned high, unsigned low)
{
    return __longlong_as_double((unsigned long long)high << 32 | low);
}

// These saturate, and turn a NaN into zero.
#define __HEDDLE_TO_INTEGER(F, name, T, intrinsic)                                                 \
    __device__ T __heddle_to_##name(F) __asm("llvm." intrinsic);                                   \
    __HEDDLE T __##F##2##name##_rn(F x)                                                            \
    {                                                                                              \
        return __heddle_to_##name(__builtin_elementwise_rint(x));                                  \
    }                                                                                              \
    __HEDDLE T __##F##2##name##_rz(F x) { return __heddle_to_##name(x); }                          \
    __HEDDLE T __##F##2##name##_rd(F x)                                                            \
    {                                                                                              \
        return __heddle_to_##name(__builtin_elementwise_floor(x));                                 \
    }                                                                                              \
    __HEDDLE T __##F##2##name##_ru(F x)                                                            \
    {                                                                                              \
        return __heddle_to_##name(__builtin_elementwise_ceil(x));                                  \
    }                                                                                              \
    __HEDDLE F __##name##2##F##_rn(T x) { return x; }

__HEDDLE_TO_INTEGER(float, int, int, "fptosi.sat.i32.f32")
__HEDDLE_TO_INTEGER(float, uint, unsigned, "fptoui.sat.i32.f32")
__HEDDLE_TO_INTEGER(double, int, int, "fptosi.sat.i32.f64")
__HEDDLE_TO_INTEGER(double, uint, unsigned, "fptoui.sat.i32.f64")

typedef _Float16 __half, half;

// heddle_halves.h has the rest.
#define __HEDDLE_HALF_BASICS(T, name)                                                              \
    __HEDDLE_BOTH T __float2##name(float x) { return x; }                                          \
    __HEDDLE_BOTH T __float2##name##_rn(float x) { return x; }                                     \
    __HEDDLE_BOTH float __##name##2float(T x) { return x; }                                        \
    __HEDDLE T __hadd(T x, T y) { return x + y; }                                                  \
    __HEDDLE T __hsub(T x, T y) { return x - y; }                                                  \
    __HEDDLE T __hmul(T x, T y) { return x * y; }                                                  \
    __HEDDLE T __hdiv(T x, T y) { return x / y; }                                                  \
    __HEDDLE T __hfma(T x, T y, T z) { return __builtin_elementwise_fma(x, y, z); }
__HEDDLE_HALF_BASICS(__half, half)

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
