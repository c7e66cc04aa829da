; What the loop vectoriser makes of a search that ends early, and of one for the last match.
; RUN: %on-each CHECK %s out:i32:4 i8:12
; CHECK: arg0[0]: 2 4 40 -1
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i8 %bits) {
  %both = bitcast i8 %bits to <8 x i1>
  %some = shufflevector <8 x i1> %both, <8 x i1> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %none = shufflevector <8 x i1> %both, <8 x i1> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %wide = call i64 @llvm.experimental.cttz.elts(<4 x i1> %some, i1 true)
  %a = trunc i64 %wide to i32
  %b = call i32 @llvm.experimental.cttz.elts(<4 x i1> %none, i1 false)
  %c = call i32 @llvm.experimental.vector.extract.last.active(<4 x i32> <i32 10, i32 20, i32 30, i32 40>, <4 x i1> %some, i32 -1)
  %d = call i32 @llvm.experimental.vector.extract.last.active(<4 x i32> <i32 10, i32 20, i32 30, i32 40>, <4 x i1> %none, i32 -1)
  %1 = insertelement <4 x i32> poison, i32 %a, i32 0
  %2 = insertelement <4 x i32> %1, i32 %b, i32 1
  %3 = insertelement <4 x i32> %2, i32 %c, i32 2
  %4 = insertelement <4 x i32> %3, i32 %d, i32 3
  store <4 x i32> %4, ptr addrspace(1) %out, align 4
  ret void
}
