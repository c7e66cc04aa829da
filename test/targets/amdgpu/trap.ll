; gfx11 may take s_trap for a no-op, so there the kernel goes on to abort its queue, as llc's does.

; RUN: heddle compile %s -t gfx1100 -S -o %t.s
; RUN: FileCheck %s < %t.s
; RUN: heddle compile %s -t gfx1100 -o %t.co
; RUN: heddle dis -t gfx1100 %t.co | FileCheck %s
; RUN: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx1100 -filetype=obj %t.s -o %t.o
; RUN: heddle dis -t gfx1100 %t.o | FileCheck %s
; RUN: heddle check %t.s -t gfx1100
; RUN: heddle check %t.co -t gfx1100
; CHECK:      s_trap 2
; CHECK-NEXT: s_sendmsg_rtn_b32 ttmp2, 0x80
; CHECK-NEXT: s_waitcnt lgkmcnt(0)
; CHECK-NEXT: s_and_b32 m0, ttmp2, 0x3ff
; CHECK-NEXT: s_bitset1_b32 m0, 10
; CHECK-NEXT: s_sendmsg 1
; CHECK:      s_sethalt 5
; CHECK-NEXT: s_branch

; RUN: heddle compile %s -t gfx1030 -S | FileCheck %s --check-prefix=OLDER
; OLDER:     s_trap 2
; OLDER-NOT: s_sethalt

; RUN: heddle run %s -t gfx1100 --global 3 --local 3 out:u32:1 | FileCheck %s --check-prefix=PASSES
; RUN: not heddle run %s -t gfx1100 --global 4 --local 4 out:u32:1 2>&1 | FileCheck %s --check-prefix=TRAPS
; PASSES: 7
; TRAPS: trap

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %bad = icmp eq i32 %id, 3
  br i1 %bad, label %fail, label %store
fail:
  call void @llvm.trap()
  unreachable
store:
  store i32 7, ptr addrspace(1) %out
  ret void
}
