// 16-bit floats and their pairs: cuda_fp16.h, cuda_bf16.h and HIP's equals. Each operation on a
// pair is two on its parts.
#pragma once
#pragma clang system_header

#include <heddle_gpu.h>

typedef __bf16 __nv_bfloat16, nv_bfloat16, __hip_bfloat16;
__HEDDLE_HALF_BASICS(__nv_bfloat16, bfloat16)

#define __HEDDLE_HALF_ARITHMETIC(T, symbol)                                                        \
    __HEDDLE_BOTH T##2 operator symbol(T##2 a, T##2 b)                                             \
    {                                                                                              \
        return {a.x symbol b.x, a.y symbol b.y};                                                   \
    }                                                                                              \
    __HEDDLE_BOTH T##2 &operator symbol## = (T##2 & a, T##2 b) { return a = a symbol b; }

#define __HEDDLE_HALF_1(T, name, pair_name, value)                                                 \
    __HEDDLE T name(T x) { return value; }                                                         \
    __HEDDLE T##2 pair_name(T##2 a) { return {name(a.x), name(a.y)}; }
#define __HEDDLE_HALF_PAIRWISE(T, name, pair_name)                                                 \
    __HEDDLE T##2 pair_name(T##2 a, T##2 b) { return {name(a.x, b.x), name(a.y, b.y)}; }
#define __HEDDLE_HALF_MATHS(T, name) __HEDDLE_HALF_1(T, h##name, h2##name, name##f(x))
#define __HEDDLE_HALF_COMPARISON(T, name, symbol)                                                  \
    __HEDDLE bool __h##name(T x, T y) { return x symbol y; }

// T is the type, and `name` is what the conversions call it.
// clang-format off
#define __HEDDLE_HALVES(T, name)                                                                   \
    struct __align__(4) T##2 { T x, y; };                                                          \
    __HEDDLE_BOTH T##2 make_##name##2(T x, T y) { return {x, y}; }                                 \
    __HEDDLE_BOTH T##2 __halves2##name##2(T x, T y) { return {x, y}; }                             \
    __HEDDLE_BOTH T##2 __##name##2##name##2(T x) { return {x, x}; }                                \
    __HEDDLE_BOTH T __int2##name##_rn(int x) { return x; }                                         \
    __HEDDLE_BOTH T##2 __float2##name##2_rn(float x) { return {(T)x, (T)x}; }                      \
    __HEDDLE_BOTH T##2 __floats2##name##2_rn(float x, float y) { return {(T)x, (T)y}; }            \
    __HEDDLE_BOTH T##2 __float22##name##2_rn(float2 a) { return {(T)a.x, (T)a.y}; }                \
    __HEDDLE_BOTH float2 __##name##22float2(T##2 a) { return {a.x, a.y}; }                         \
    __HEDDLE_BOTH T __low2##name(T##2 a) { return a.x; }                                           \
    __HEDDLE_BOTH T __high2##name(T##2 a) { return a.y; }                                          \
    __HEDDLE_BOTH float __low2float(T##2 a) { return a.x; }                                        \
    __HEDDLE_BOTH float __high2float(T##2 a) { return a.y; }                                       \
    __HEDDLE_BITS(name, T, short, short)                                                           \
    __HEDDLE_BITS(name, T, ushort, unsigned short)                                                 \
    __HEDDLE_HALF_ARITHMETIC(T, +) __HEDDLE_HALF_PAIRWISE(T, __hadd, __hadd2)                      \
    __HEDDLE_HALF_ARITHMETIC(T, -) __HEDDLE_HALF_PAIRWISE(T, __hsub, __hsub2)                      \
    __HEDDLE_HALF_ARITHMETIC(T, *) __HEDDLE_HALF_PAIRWISE(T, __hmul, __hmul2)                      \
    __HEDDLE_HALF_ARITHMETIC(T, /) __HEDDLE_HALF_PAIRWISE(T, __hdiv, __h2div)                      \
    __HEDDLE T __hmin(T x, T y) { return __builtin_elementwise_minimumnum(x, y); }                 \
    __HEDDLE T __hmax(T x, T y) { return __builtin_elementwise_maximumnum(x, y); }                 \
    __HEDDLE_HALF_PAIRWISE(T, __hmin, __hmin2) __HEDDLE_HALF_PAIRWISE(T, __hmax, __hmax2)          \
    __HEDDLE T##2 __hfma2(T##2 a, T##2 b, T##2 c)                                                  \
    {                                                                                              \
        return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};                                     \
    }                                                                                              \
    __HEDDLE_HALF_1(T, __hneg, __hneg2, -x)                                                        \
    __HEDDLE_HALF_1(T, __habs, __habs2, __builtin_elementwise_abs(x))                              \
    __HEDDLE_HALF_1(T, hrcp, h2rcp, 1 / (float)x)                                                  \
    __HEDDLE_HALF_MATHS(T, sqrt) __HEDDLE_HALF_MATHS(T, rsqrt) __HEDDLE_HALF_MATHS(T, exp)         \
    __HEDDLE_HALF_MATHS(T, exp2) __HEDDLE_HALF_MATHS(T, log) __HEDDLE_HALF_MATHS(T, log2)          \
    __HEDDLE_HALF_MATHS(T, sin) __HEDDLE_HALF_MATHS(T, cos) __HEDDLE_HALF_MATHS(T, floor)          \
    __HEDDLE_HALF_MATHS(T, ceil) __HEDDLE_HALF_MATHS(T, trunc) __HEDDLE_HALF_MATHS(T, rint)        \
    __HEDDLE_HALF_COMPARISON(T, eq, ==) __HEDDLE_HALF_COMPARISON(T, neu, !=)                       \
    __HEDDLE_HALF_COMPARISON(T, lt, <) __HEDDLE_HALF_COMPARISON(T, le, <=)                         \
    __HEDDLE_HALF_COMPARISON(T, gt, >) __HEDDLE_HALF_COMPARISON(T, ge, >=)                         \
    __HEDDLE bool __hne(T x, T y) { return x < y || x > y; }                                       \
    __HEDDLE bool __hisnan(T x) { return x != x; }

__HEDDLE_HALVES(__half, half)
__HEDDLE_HALVES(__nv_bfloat16, bfloat16)
// clang-format on

typedef __half2 half2;
typedef __nv_bfloat162 nv_bfloat162, __hip_bfloat162;
