// What a launch tells a kernel, and work-items that depend on each other.
// RUN: clang --target=amdgcn-amd-amdhsa -nogpulib -O1 -c -emit-llvm %s -o %t.bc
// DEFINE: %{each} = echo --stop-after=import -tgfx1100 -tsm_90 -tg610 -ta740 | xargs -n1 heddle run %t.bc

// RUN: %{each} -k ids --global 6,4,10 --local 3,2,5 --offset 100,200,300 out:i32:12 | FileCheck %s --check-prefix IDS
// IDS-COUNT-5: arg0[0]: 105 2 1 2 203 1 1 2 309 4 1 2
kernel void ids(global int4 *out)
{
    if (get_global_id(0) + get_global_id(1) + get_global_id(2) == 617)
        for (int i = 0; i < 3; i++)
            out[i] = (int4)(get_global_id(i), get_local_id(i), get_group_id(i), get_num_groups(i));
}

// Atomics hold between threads.
// RUN: %{each} -k count --global 65536 -j4 out:i32:1 | FileCheck %s --check-prefix COUNT
// COUNT-COUNT-5: arg0[0]: 65536
kernel void count(global int *total)
{
    atomic_inc(total);
}

// The first wave waits for the last, so waves must take turns.
// RUN: %{each} -k spin --local 128 out:i32:2 | FileCheck %s --check-prefix SPIN
// SPIN-COUNT-5: arg0[0]: 7 7
kernel void spin(global volatile int *cells)
{
    if (get_local_id(0) == 127)
        cells[0] = 7;
    while (get_local_id(0) == 0 && !(cells[1] = cells[0]))
        continue;
}

// RUN: not heddle run %t.bc -k count 2>&1 | FileCheck %s --check-prefix FEW
// RUN: not heddle run %t.bc -k count i32:1 2>&1 | FileCheck %s --check-prefix KIND
// RUN: not heddle run %t.bc -k count null --local 32,32,32 2>&1 | FileCheck %s --check-prefix LARGE
// RUN: not heddle run %t.bc -k count null -t g57 --shared 99999 2>&1 | FileCheck %s --check-prefix SHARED
// RUN: not heddle run %t.bc null 2>&1 | FileCheck %s --check-prefix WHICH
// FEW: in kernel count: it takes 1 argument, not 0
// FEW-NEXT: 0: a buffer
// KIND: argument 0 must be a buffer
// LARGE: a work-group has 32768 work-items; the limit is
// SHARED: needs 99999 bytes of local memory; the limit is 32768
// WHICH: choose a kernel with -k: there is ids, count, spin
