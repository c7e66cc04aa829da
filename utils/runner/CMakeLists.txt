# `heddle run` for ready binaries, without LLVM: small enough to copy to a machine with a GPU.
set(run_sources arguments.c buffers.c check_each.c diff.c elements.c files.c invoke.c kernels.c
                npy.c options.c profile.c run.c run_options.c)
list(TRANSFORM run_sources PREPEND ../heddle/)
add_executable(heddle-runner main.c ${run_sources})
target_link_libraries(heddle-runner PRIVATE -l:libmsgpackc.a heddle_core)
target_link_options(heddle-runner PRIVATE LINKER:--as-needed)
