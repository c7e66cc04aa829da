file(GLOB import_sources CONFIGURE_DEPENDS *.c)
add_library(heddle_import OBJECT ${import_sources})
target_include_directories(heddle_import SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(heddle_import PUBLIC heddle_core ${CMAKE_DL_LIBS})

# Both are opened only by input that needs them.
set(HEDDLE_LIBCLC /usr/lib/clc/amdgcn-amd-amdhsa.bc CACHE FILEPATH "libclc for amdgcn")
target_compile_definitions(heddle_import PRIVATE
  HEDDLE_LIBCLC="${HEDDLE_LIBCLC}" HEDDLE_LIBLLVM="$<TARGET_FILE:LLVM>")

# The command carries just LLVM's readers, statically and at a fixed address: loading libLLVM.so
# takes longer than compiling most modules.
add_library(heddle_llvm INTERFACE)
target_link_libraries(heddle_llvm INTERFACE LLVMIRReader)

# Of these two libraries only the C wrappers are wanted. As archives they would bring all of LLVM's
# analyses, whose constructors run at every start.
foreach(library Analysis Target)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${library}.cpp.o)
  add_custom_command(OUTPUT ${object} DEPENDS LLVM${library}
    COMMAND ${CMAKE_AR} x $<TARGET_FILE:LLVM${library}> ${library}.cpp.o)
  list(APPEND wrappers ${object})
endforeach()
add_custom_target(heddle_llvm_wrappers DEPENDS ${wrappers})
add_dependencies(heddle_llvm heddle_llvm_wrappers)
target_link_libraries(heddle_llvm INTERFACE ${wrappers})
target_link_options(heddle_llvm INTERFACE -no-pie
                    LINKER:--gc-sections,-z,nostart-stop-gc,--as-needed)
# Clang links its sanitizers as archives, whose malloc libc must see.
if(NOT HEDDLE_SANITIZE)
  target_link_options(heddle_llvm INTERFACE LINKER:--exclude-libs=ALL -static-libstdc++ -static-libgcc)
endif()
