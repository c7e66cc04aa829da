; A frozen value is the same for the bounds check and for the address, even if it was poison or undef.
; DEFINE: %{each} = echo -tgfx1100 -tsm_90 -tg610 -ta740 | xargs -n1 heddle run %s --global 1 --print 0
; RUN: %{each} -k wrapped zeros:u32:4 i32:-1 | FileCheck %s
; RUN: %{each} -k undefined --check-uninitialised zeros:u32:4 i32:-1 | FileCheck %s
; RUN: %{each} -k forwarded zeros:u32:4 i32:1073741824 | FileCheck %s
; RUN: %{each} -k promoted zeros:u32:4 i32:1073741824 | FileCheck %s
; CHECK-COUNT-4: arg0[0]: 7 0 0 0
target triple = "nvptx64-nvidia-cuda"

define void @store_checked(ptr %p, i64 %index) {
  %frozen = freeze i64 %index
  %inside = icmp ult i64 %frozen, 4
  br i1 %inside, label %store, label %end
store:
  %at = getelementptr i32, ptr %p, i64 %frozen
  store i32 7, ptr %at
  br label %end
end:
  ret void
}

define ptx_kernel void @wrapped(ptr %p, i32 %i) {
  %poison = add nuw i32 %i, 1
  %index = zext i32 %poison to i64
  call void @store_checked(ptr %p, i64 %index)
  ret void
}

define ptx_kernel void @undefined(ptr %p, i32 %i) {
entry:
  %never = icmp ult i32 %i, 0
  br i1 %never, label %set, label %join
set:
  %loaded = load volatile i64, ptr %p
  br label %join
join:
  %index = phi i64 [ undef, %entry ], [ %loaded, %set ]
  call void @store_checked(ptr %p, i64 %index)
  ret void
}

define void @store_byte_checked(ptr %p, i64 %index) {
  %frozen = freeze i64 %index
  %inside = icmp ult i64 %frozen, 4
  br i1 %inside, label %store, label %end
store:
  %at = getelementptr i8, ptr %p, i64 %frozen
  store i8 7, ptr %at
  br label %end
end:
  ret void
}

define ptx_kernel void @forwarded(ptr %p, i32 %i) {
  %poison = shl nuw i32 %i, 2
  %place = getelementptr i32, ptr %p, i64 1
  store i32 %poison, ptr %place
  %again = load i32, ptr %place
  %index = zext i32 %again to i64
  call void @store_byte_checked(ptr %p, i64 %index)
  ret void
}

define ptx_kernel void @promoted(ptr %p, i32 %i) {
  %poison = shl nuw i32 %i, 2
  %place = alloca i32
  store i32 %poison, ptr %place
  %again = load i32, ptr %place
  %index = zext i32 %again to i64
  call void @store_byte_checked(ptr %p, i64 %index)
  ret void
}
