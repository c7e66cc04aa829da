"""Kernels, in C and in LLVM IR, that run both in heddle and on the host."""
