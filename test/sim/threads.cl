// Work-groups run on several threads, and that changes no result, count or fault.
// RUN: clang --target=amdgcn-amd-amdhsa -nogpulib -O1 -c -emit-llvm %s -o %t.bc
// DEFINE: %{each} = echo --stop-after=import -tgfx1100 -tsm_90 -tg610 -ta740 | xargs -n1 heddle run %t.bc

// DEFINE: %{walk} = %{each} -k walk --global 4096 --local 128 --count out:u32:4096 random:u32:256
// RUN: %{walk} -j1 > %t.one
// RUN: %{walk} -j4 | diff %t.one -
// RUN: %{walk} | diff %t.one -
kernel void walk(global uint *out, global const uint *table)
{
    local uint ends[128];
    uint x = get_global_id(0);
    for (uint round = table[x & 255] & 127; round; round--)
        x = x & 1 ? x * 3 + table[x >> 24] : x >> 1;
    ends[get_local_id(0)] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = ends[127 - get_local_id(0)] + get_group_id(0);
}

// Every work-group from the fourth on is out of bounds, and the fourth is the one to blame.
// RUN: not heddle run %t.bc -t sm_90 -k walk --global 4096 --local 128 -j4 zeros:u32:384 random:u32:256 2>&1 \
// RUN:   | FileCheck %s --check-prefix FAULT
// FAULT: is out of bounds (lane 0 of wave 0 of work-group 3,0,0)

// The first work-group waits for the second, so this ends only if the two really run at once.
// RUN: %{each} -k relay --global 2 --local 1 -j2 --max-steps 2000000000 out:i32:2 | FileCheck %s --check-prefix RELAY
// RUN: not heddle run %t.bc -k relay --global 2 --local 1 -j1 --max-steps 9999 out:i32:2 2>&1 | FileCheck %s --check-prefix ALONE
// RELAY-COUNT-5: arg0[0]: 7 7
// ALONE: has not ended after 9999 instructions
kernel void relay(global volatile int *cells)
{
    if (get_group_id(0))
        atomic_xchg(cells, 7);
    else
        while (!(cells[1] = atomic_or(cells, 0)))
            continue;
}
