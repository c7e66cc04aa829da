; The edges of the vendors' intrinsics and library functions.
; RUN: rm -rf %t && split-file %s %t && cd %t

; (1 + 2^-12)^2 - (1 + 2^-11) is 2^-24 if it is fused, and else 0.
; RUN: %on-each UNFUSED nvptx.ll -k unfused --global 1 out:x32:2 f32:1.000244140625 f32:-1.00048828125
; UNFUSED: {{ (0x)?0+ (0x)?0+$}}

; The values that LLVM folds these to.
; RUN: %on-each NAN -t gfx1100 -t sm_90 nvptx.ll -k nan --global 1 out:x32:4 f32:nan
; NAN: {{ (0x)?0+ (0x)?80000000 (0x)?0+ (0x)?80000000$}}

; A warp is two of Mali's waves, which nothing makes wait for each other.
; RUN: not heddle compile nvptx.ll -t g57 -k warp -o out 2>&1 | FileCheck %s --check-prefix=NARROW
; RUN: heddle compile nvptx.ll -t a630 -k warp -o out
; RUN: not heddle compile amdgcn.ll -t gfx1100 -k wave -o out 2>&1 | FileCheck %s --check-prefix=NARROW
; RUN: heddle compile amdgcn.ll -t gfx1100 --wave64 -k wave -o out
; NARROW: the code assumes waves of {{32|64}} lanes

; RUN: heddle opt amdgcn.ll -t gfx1100 -k fences -p '' | FileCheck %s --check-prefix=FENCES
; FENCES:      fence{{.*}}group
; FENCES-NEXT: fence{{.*}}group
; FENCES-NEXT: fence{{.*}}device

; RUN: %on-each NEXT -t gfx1100 -t sm_90 amdgcn.ll -k next --global 7 --local 7 out:x16:7 \
; RUN:   list:x16:3c00,3c00,bc00,0,0,7c00,8000 list:x16:4000,0,0,3c00,bc00,0,0
; NEXT: {{ (0x)?3c01 (0x)?3bff (0x)?bbff (0x)?0*1 (0x)?8001 (0x)?7bff (0x)?0+$}}

; Out of range, a conversion still gives a value of its type.
; RUN: %on-each BYTE spir.ll -k byte --global 1 out:u32:1 f32:300
; BYTE: {{ 0$}}

; Another lane may own the expected value once the exchange has succeeded.
; RUN: heddle opt spir.ll -k exchange -p '' | FileCheck %s --check-prefix=EXCHANGE
; EXCHANGE:     cmpxchg
; EXCHANGE-NOT: store
; EXCHANGE:     branch
; EXCHANGE:     store

;--- nvptx.ll
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @unfused(ptr %out, float %x, float %y) {
  %p = call contract float @llvm.nvvm.mul.rn.f(float %x, float %x)
  %a = call contract float @llvm.nvvm.add.rn.f(float %p, float %y)
  store float %a, ptr %out
  %z = load volatile float, ptr %out
  %w = fadd float %x, %z
  %q = fmul contract float %w, %x
  %fenced = call float @llvm.arithmetic.fence.f32(float %q)
  %b = fadd contract float %fenced, %y
  %second = getelementptr float, ptr %out, i32 1
  store float %b, ptr %second
  ret void
}

define ptx_kernel void @nan(ptr %out, float %x) {
  %wide = fpext float %x to double
  %a = call i32 @llvm.nvvm.f2i.rz(float %x)
  %b = call i32 @llvm.nvvm.d2ui.rn(double %wide)
  %c = call i64 @llvm.nvvm.f2ll.rz(float %x)
  store i32 %a, ptr %out
  %second = getelementptr i32, ptr %out, i32 1
  store i32 %b, ptr %second
  %third = getelementptr i32, ptr %out, i32 2
  store i64 %c, ptr %third
  ret void
}

define ptx_kernel void @warp() {
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  ret void
}

;--- amdgcn.ll
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @wave() "target-cpu"="gfx942" {
  call void @llvm.amdgcn.wave.barrier()
  ret void
}

define amdgpu_kernel void @fences() "target-cpu"="gfx942" {
  fence syncscope("wavefront") release
  call void @llvm.amdgcn.s.waitcnt(i32 u0xc07f) ; lgkmcnt(0)
  call void @llvm.amdgcn.s.waitcnt(i32 0)
  ret void
}

declare half @__ocml_nextafter_f16(half, half)

define amdgpu_kernel void @next(ptr addrspace(1) %out, ptr addrspace(1) %xs, ptr addrspace(1) %ys) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %px = getelementptr half, ptr addrspace(1) %xs, i32 %id
  %py = getelementptr half, ptr addrspace(1) %ys, i32 %id
  %po = getelementptr half, ptr addrspace(1) %out, i32 %id
  %x = load half, ptr addrspace(1) %px
  %y = load half, ptr addrspace(1) %py
  %r = call half @__ocml_nextafter_f16(half %x, half %y)
  store half %r, ptr addrspace(1) %po
  ret void
}

;--- spir.ll
target triple = "spir64"

declare spir_func i8 @_Z13convert_ucharf(float)
declare spir_func i1 @_Z30atomic_compare_exchange_strongPU3AS4VU7_AtomiciPU3AS4ii(ptr addrspace(4), ptr addrspace(4), i32)

define spir_kernel void @byte(ptr addrspace(1) %out, float %x) {
  %byte = call spir_func i8 @_Z13convert_ucharf(float %x)
  %word = zext i8 %byte to i32
  %above = lshr i32 %word, 8
  store i32 %above, ptr addrspace(1) %out
  ret void
}

define spir_kernel void @exchange(ptr addrspace(1) %head, ptr addrspace(1) %node) {
  %object = addrspacecast ptr addrspace(1) %head to ptr addrspace(4)
  %expected = addrspacecast ptr addrspace(1) %node to ptr addrspace(4)
  call spir_func i1 @_Z30atomic_compare_exchange_strongPU3AS4VU7_AtomiciPU3AS4ii(ptr addrspace(4) %object, ptr addrspace(4) %expected, i32 1)
  ret void
}
