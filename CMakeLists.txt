cmake_minimum_required(VERSION 3.25)

# LLVM's own clang makes a faster heddle than gcc does. CC and CXX choose another compiler.
if(NOT DEFINED ENV{CC} AND NOT DEFINED CMAKE_C_COMPILER)
  find_program(CMAKE_C_COMPILER NAMES clang-22 cc)
  find_program(CMAKE_CXX_COMPILER NAMES clang++-22 c++)
endif()
project(Heddle VERSION 0.1.0 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(HEDDLE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(HEDDLE_FUZZ "Instrument for libFuzzer; needs clang" OFF)

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# The simulator and constant folding need each float operation rounded as written.
add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
                    -ffp-contract=off -fno-math-errno -fno-semantic-interposition)
add_compile_definitions(_GNU_SOURCE HEDDLE_VERSION="${PROJECT_VERSION}"
                        HEDDLE_LLVM_BIN="${LLVM_TOOLS_BINARY_DIR}")
add_link_options(-B${LLVM_TOOLS_BINARY_DIR} -fuse-ld=lld)
if(CMAKE_C_COMPILER_ID STREQUAL Clang)
  add_compile_options("$<$<COMPILE_LANGUAGE:C>:SHELL:-mllvm -inline-threshold=600>")
endif()
if(HEDDLE_SANITIZE)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(HEDDLE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# Passes and targets register themselves through the linker, so they are object libraries: an
# archive would drop what nobody names.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS plugin/*.c targets/*.c)
list(FILTER core_sources EXCLUDE REGEX "/plugin/(import|llvm)/[^/]*$")
add_library(heddle_core OBJECT ${core_sources})
target_include_directories(heddle_core PUBLIC plugin/include)
target_link_libraries(heddle_core PUBLIC m msgpackc ${CMAKE_DL_LIBS})

add_subdirectory(plugin/import)
add_subdirectory(plugin/llvm)
add_subdirectory(utils/include)
add_subdirectory(utils/heddle)
add_subdirectory(utils/runner)
add_subdirectory(utils/package)
add_subdirectory(test)
