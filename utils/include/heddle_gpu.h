// The device side of CUDA and HIP, for clang without either toolkit.
#pragma once
#pragma clang system_header

#ifdef __HIP__
#define __HIPCC__ 1
#else
#define __CUDACC__ 1
#endif
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(n) __attribute__((aligned(n)))
#ifdef __HIP__
#define __launch_bounds__(n, ...) __attribute__((amdgpu_flat_work_group_size(1, n)))
#else
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#endif
// Without debug information of their own, these report the line that calls them.
#define __HEDDLE static __device__ __forceinline__ __attribute__((nodebug))
#define __HEDDLE_BOTH __HEDDLE __host__

#include <heddle_maths.h>

// ---- Vector types ----

#define __HEDDLE_VECTORS(name, T)                                                                  \
    struct name##1 { T x; };                                                                       \
    struct __align__(2 * sizeof(T)) name##2 { T x, y; };                                           \
    struct name##3 { T x, y, z; };                                                                 \
    struct __align__(sizeof(T) > 4 ? 16 : 4 * sizeof(T)) name##4 { T x, y, z, w; };                \
    __HEDDLE_BOTH name##1 make_##name##1(T x) { return {x}; }                                      \
    __HEDDLE_BOTH name##2 make_##name##2(T x, T y) { return {x, y}; }                              \
    __HEDDLE_BOTH name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                      \
    __HEDDLE_BOTH name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

__HEDDLE_VECTORS(char, signed char)
__HEDDLE_VECTORS(uchar, unsigned char)
__HEDDLE_VECTORS(short, short)
__HEDDLE_VECTORS(ushort, unsigned short)
__HEDDLE_VECTORS(int, int)
__HEDDLE_VECTORS(uint, unsigned)
__HEDDLE_VECTORS(long, long)
__HEDDLE_VECTORS(ulong, unsigned long)
__HEDDLE_VECTORS(longlong, long long)
__HEDDLE_VECTORS(ulonglong, unsigned long long)
__HEDDLE_VECTORS(float, float)
__HEDDLE_VECTORS(double, double)

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
};

// ---- The launch. heddle knows the __ockl functions in either dialect. ----

#define __HEDDLE_INDEX(variable, function)                                                         \
    extern "C" __device__ __attribute__((const)) size_t __ockl_get_##function(unsigned);           \
    struct __heddle_##function {                                                                   \
        template <int axis> __HEDDLE unsigned get() { return __ockl_get_##function(axis); }        \
        __HEDDLE unsigned get_x() { return get<0>(); }                                             \
        __HEDDLE unsigned get_y() { return get<1>(); }                                             \
        __HEDDLE unsigned get_z() { return get<2>(); }                                             \
        __declspec(property(get = get_x)) unsigned x;                                              \
        __declspec(property(get = get_y)) unsigned y;                                              \
        __declspec(property(get = get_z)) unsigned z;                                              \
        __device__ operator dim3() const { return {x, y, z}; }                                     \
        __device__ operator uint3() const { return {x, y, z}; }                                    \
    };                                                                                             \
    static constexpr __device__ __heddle_##function variable{};

__HEDDLE_INDEX(threadIdx, local_id)
__HEDDLE_INDEX(blockIdx, group_id)
__HEDDLE_INDEX(blockDim, local_size)
__HEDDLE_INDEX(gridDim, num_groups)

// ---- Blocks and warps ----

#define __threadfence_block() __scoped_atomic_thread_fence(__ATOMIC_SEQ_CST, __MEMORY_SCOPE_WRKGRP)
#define __threadfence() __scoped_atomic_thread_fence(__ATOMIC_SEQ_CST, __MEMORY_SCOPE_DEVICE)
#define __threadfence_system() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#define __trap() __builtin_trap()

#ifdef __HIP__
#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#ifdef __GFX9__
constexpr int warpSize = 64;
#else
constexpr int warpSize = 32;
#endif
typedef unsigned long long __heddle_mask;

__HEDDLE void __syncthreads()
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
__HEDDLE void __syncwarp(__heddle_mask = -1)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
__HEDDLE unsigned __lane_id()
{
    return __builtin_amdgcn_mbcnt_hi(-1, __builtin_amdgcn_mbcnt_lo(-1, 0));
}
__HEDDLE __heddle_mask __ballot(int vote) { return __builtin_amdgcn_ballot_w64(vote); }
__HEDDLE int __heddle_from_lane(__heddle_mask, int x, int lane)
{
    return __builtin_amdgcn_ds_bpermute(lane * 4, x);
}
#else
constexpr int warpSize = 32;
typedef unsigned __heddle_mask;

__HEDDLE void __syncwarp(unsigned mask = -1) { __nvvm_bar_warp_sync(mask); }
__HEDDLE unsigned __lane_id() { return __nvvm_read_ptx_sreg_laneid(); }
__HEDDLE unsigned __ballot(int vote) { return __nvvm_vote_ballot_sync(-1, vote); }
__HEDDLE int __heddle_from_lane(unsigned mask, int x, int lane)
{
    return __nvvm_shfl_sync_idx_i32(mask, x, lane, 31);
}
__HEDDLE unsigned __match_any_sync(unsigned mask, int x)
{
    return __nvvm_match_any_sync_i32(mask, x);
}
__HEDDLE int __reduce_add_sync(unsigned mask, int x) { return __nvvm_redux_sync_add(x, mask); }
__HEDDLE int __reduce_min_sync(unsigned mask, int x) { return __nvvm_redux_sync_min(x, mask); }
__HEDDLE int __reduce_max_sync(unsigned mask, int x) { return __nvvm_redux_sync_max(x, mask); }
__HEDDLE unsigned __reduce_min_sync(unsigned mask, unsigned x)
{
    return __nvvm_redux_sync_umin(x, mask);
}
__HEDDLE unsigned __reduce_max_sync(unsigned mask, unsigned x)
{
    return __nvvm_redux_sync_umax(x, mask);
}
#endif

__HEDDLE __heddle_mask __activemask() { return __ballot(1); }
__HEDDLE __heddle_mask __ballot_sync(__heddle_mask mask, int vote) { return __ballot(vote) & mask; }
__HEDDLE int __any_sync(__heddle_mask mask, int vote) { return __ballot_sync(mask, vote) != 0; }
__HEDDLE int __all_sync(__heddle_mask mask, int vote) { return __ballot_sync(mask, !vote) == 0; }
__HEDDLE int __any(int vote) { return __any_sync(-1, vote); }
__HEDDLE int __all(int vote) { return __all_sync(-1, vote); }

template <class T> __HEDDLE T __heddle_shuffle(__heddle_mask mask, T x, unsigned lane)
{
    int words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &x, sizeof x);
    for (int &word : words)
        word = __heddle_from_lane(mask, word, lane);
    __builtin_memcpy(&x, words, sizeof x);
    return x;
}

// `lane` is this one's, and `place` is within its `width` lanes.
#define __HEDDLE_SHUFFLE(name, source)                                                             \
    template <class T>                                                                             \
    __HEDDLE T name##_sync(__heddle_mask mask, T x, unsigned n, unsigned width = warpSize)         \
    {                                                                                              \
        unsigned lane = __lane_id(), place = lane & (width - 1);                                   \
        return __heddle_shuffle(mask, x, source);                                                  \
    }                                                                                              \
    template <class T> __HEDDLE T name(T x, unsigned n, unsigned width = warpSize)                 \
    {                                                                                              \
        return name##_sync(-1, x, n, width);                                                       \
    }

__HEDDLE_SHUFFLE(__shfl, lane - place + (n & (width - 1)))
__HEDDLE_SHUFFLE(__shfl_up, n <= place ? lane - n : lane)
__HEDDLE_SHUFFLE(__shfl_down, place + n < width ? lane + n : lane)
__HEDDLE_SHUFFLE(__shfl_xor, (lane ^ n) < lane - place + width ? lane ^ n : lane)

// ---- Memory ----

template <class T> struct __heddle_same {
    typedef T type;
};

#define __HEDDLE_ATOMICS(suffix, scope)                                                            \
    __HEDDLE_ATOMIC(atomicAdd##suffix, fetch_add, scope)                                           \
    __HEDDLE_ATOMIC(atomicSub##suffix, fetch_sub, scope)                                           \
    __HEDDLE_ATOMIC(atomicMin##suffix, fetch_min, scope)                                           \
    __HEDDLE_ATOMIC(atomicMax##suffix, fetch_max, scope)                                           \
    __HEDDLE_ATOMIC(atomicAnd##suffix, fetch_and, scope)                                           \
    __HEDDLE_ATOMIC(atomicOr##suffix, fetch_or, scope)                                             \
    __HEDDLE_ATOMIC(atomicXor##suffix, fetch_xor, scope)                                           \
    __HEDDLE_ATOMIC(atomicInc##suffix, fetch_uinc, scope)                                          \
    __HEDDLE_ATOMIC(atomicDec##suffix, fetch_udec, scope)                                          \
    template <class T> __HEDDLE T atomicExch##suffix(T *p, typename __heddle_same<T>::type x)      \
    {                                                                                              \
        T old;                                                                                     \
        __scoped_atomic_exchange(p, &x, &old, __ATOMIC_RELAXED, scope);                            \
        return old;                                                                                \
    }                                                                                              \
    template <class T, class U = __heddle_same<T>>                                                 \
    __HEDDLE T atomicCAS##suffix(T *p, typename U::type old, typename U::type x)                   \
    {                                                                                              \
        __scoped_atomic_compare_exchange(p, &old, &x, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED,   \
                                         scope);                                                   \
        return old;                                                                                \
    }
#define __HEDDLE_ATOMIC(name, operation, scope)                                                    \
    template <class T> __HEDDLE T name(T *p, typename __heddle_same<T>::type x)                    \
    {                                                                                              \
        return __scoped_atomic_##operation(p, x, __ATOMIC_RELAXED, scope);                         \
    }

__HEDDLE_ATOMICS(, __MEMORY_SCOPE_DEVICE)
__HEDDLE_ATOMICS(_block, __MEMORY_SCOPE_WRKGRP)
__HEDDLE_ATOMICS(_system, __MEMORY_SCOPE_SYSTEM)

template <class T> __HEDDLE T __ldg(const T *p) { return *p; }

__HEDDLE int __syncthreads_count(int vote)
{
    __shared__ int count;
    __syncthreads();
    __scoped_atomic_store_n(&count, 0, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
    __syncthreads();
    atomicAdd_block(&count, vote != 0);
    __syncthreads();
    return count;
}
__HEDDLE int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
__HEDDLE int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }

#include <heddle_host.h>
