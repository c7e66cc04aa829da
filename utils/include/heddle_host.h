// Enough of the runtime API for the host half of a file to parse. None of it is compiled.
#pragma once
#pragma clang system_header

#ifdef __HIP__
#define __API(name) hip##name
#define hipLaunchKernelGGL(kernel, grid, block, bytes, stream, ...)                                \
    kernel<<<grid, block, bytes, stream>>>(__VA_ARGS__)
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(name) name
#define hipStreamDefault nullptr
#else
#define __API(name) cuda##name
#define __DRIVER_TYPES_H__
#define __CUDA_RUNTIME_H__
#define CUDARTAPI
#define CUDART_CB
#define CUDART_VERSION 12000
#endif

enum __API(Error_t) { __API(Success), __API(ErrorNotReady), __API(ErrorInvalidValue) };
enum __API(MemcpyKind) {
    __API(MemcpyHostToHost),
    __API(MemcpyHostToDevice),
    __API(MemcpyDeviceToHost),
    __API(MemcpyDeviceToDevice),
    __API(MemcpyDefault),
};
enum __heddle_constant {
    __API(DevAttrClockRate),
    __API(DevAttrComputeMode),
    __API(DevAttrComputeCapabilityMajor),
    __API(DevAttrComputeCapabilityMinor),
    __API(DevAttrIntegrated),
    __API(DevAttrMultiProcessorCount),
    __API(ComputeModeProhibited),
    __API(EventBlockingSync),
    __API(EventDisableTiming),
    __API(FuncAttributeMaxDynamicSharedMemorySize),
    __API(FuncCachePreferL1),
    __API(FuncCachePreferShared),
    __API(HostAllocDefault),
    __API(HostAllocMapped),
    __API(HostMallocMapped),
    __API(StreamNonBlocking),
};
typedef __API(Error_t) __API(Error);
typedef struct __heddle_stream *__API(Stream_t);
typedef struct __heddle_event *__API(Event_t);

typedef struct __API(DeviceProp) {
    char name[256];
    size_t totalGlobalMem, sharedMemPerBlock, totalConstMem;
    int major, minor, multiProcessorCount, warpSize, clockRate, regsPerBlock;
    int computeMode, concurrentKernels, canMapHostMemory, managedMemory, integrated;
    int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxThreadsDim[3], maxGridSize[3];
} __API(DeviceProp_t);

const char *__API(GetErrorString)(__API(Error_t)), *__API(GetErrorName)(__API(Error_t));
__API(Error_t) __API(StreamDestroy)(__API(Stream_t)), __API(EventDestroy)(__API(Event_t));
__API(Error_t) __API(Free)(void *);
__API(Error_t) __API(Memcpy)(void *, const void *, size_t, __API(MemcpyKind));
extern "C" int __API(ConfigureCall)(dim3, dim3, size_t = 0, __API(Stream_t) = 0);
extern "C" int __cudaPushCallConfiguration(dim3, dim3, size_t = 0, void * = 0);
extern "C" int __hipPushCallConfiguration(dim3, dim3, size_t = 0, void * = 0);

#define __CALL(name)                                                                               \
    template <class... T> __API(Error_t) __API(name)(const T &...) { return {}; }
// clang-format off
__CALL(Malloc) __CALL(MallocHost) __CALL(MallocManaged) __CALL(MallocPitch) __CALL(HostMalloc)
__CALL(HostAlloc) __CALL(FreeHost) __CALL(HostFree) __CALL(Memcpy) __CALL(MemcpyAsync)
__CALL(Memcpy2D) __CALL(MemcpyToSymbol) __CALL(MemcpyFromSymbol) __CALL(Memset) __CALL(MemsetAsync)
__CALL(MemGetInfo) __CALL(GetSymbolAddress) __CALL(GetSymbolSize) __CALL(GetLastError)
__CALL(PeekAtLastError) __CALL(DeviceSynchronize) __CALL(ThreadSynchronize) __CALL(DeviceReset)
__CALL(GetDevice) __CALL(SetDevice) __CALL(GetDeviceCount) __CALL(GetDeviceProperties)
__CALL(DeviceGetAttribute) __CALL(EventCreate) __CALL(EventCreateWithFlags) __CALL(EventRecord)
__CALL(EventQuery) __CALL(EventSynchronize) __CALL(EventElapsedTime) __CALL(StreamCreate)
__CALL(StreamCreateWithFlags) __CALL(StreamSynchronize) __CALL(StreamWaitEvent)
__CALL(ProfilerStart) __CALL(ProfilerStop) __CALL(MallocAsync) __CALL(FreeAsync) __CALL(HostRegister)
__CALL(HostUnregister) __CALL(HostGetDevicePointer) __CALL(MemPrefetchAsync) __CALL(StreamQuery)
__CALL(FuncSetAttribute) __CALL(FuncSetCacheConfig) __CALL(DeviceSetCacheConfig)
__CALL(DeviceCanAccessPeer) __CALL(DeviceEnablePeerAccess) __CALL(DeviceDisablePeerAccess)
__CALL(OccupancyMaxActiveBlocksPerMultiprocessor) __CALL(OccupancyMaxPotentialBlockSize)
// clang-format on
#undef __CALL
#undef __API
