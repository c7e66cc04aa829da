; A boolean that is poison on one path: `true || poison` is true, and frozen it is 0 or 1, even where
; a target keeps booleans in whole registers.
; RUN: sh -c 'for t in gfx1100 sm_90 g610 a740; do heddle run %s -t $t --verify-each --global 4 ramp:u32:4:0 --print 0; done' | FileCheck %s
; CHECK-COUNT-4: 1 1 1 0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %early = icmp ult i32 %id, 2
  br i1 %early, label %join, label %late
late:
  %word = load volatile i32, ptr addrspace(1) %at
  %is_two = icmp eq i32 %word, 2
  br label %join
join:
  %maybe = phi i1 [poison, %entry], [%is_two, %late]
  %either = select i1 %early, i1 true, i1 %maybe
  %number = zext i1 %either to i32
  %frozen = freeze i1 %maybe
  %bit = zext i1 %frozen to i32
  %above = lshr i32 %bit, 1
  %sum = add i32 %number, %above
  store i32 %sum, ptr addrspace(1) %at
  ret void
}
