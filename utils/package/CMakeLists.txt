# The library of the C API, and all that `cmake --install` and CPack ship. The build tree is a
# package too, so that `heddle new-pass` works without installing.
include(CMakePackageConfigHelpers)

add_library(heddle_api INTERFACE)
target_include_directories(heddle_api INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/plugin/include> $<INSTALL_INTERFACE:include>)

add_library(heddle_library SHARED)
target_link_libraries(heddle_library PRIVATE heddle_core heddle_import LLVM PUBLIC heddle_api)
target_link_options(heddle_library PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(heddle_library PROPERTIES OUTPUT_NAME heddle EXPORT_NAME library SOVERSION 1)
set_target_properties(heddle_api PROPERTIES EXPORT_NAME api)

set(package_folder lib/cmake/Heddle)
configure_file(HeddleConfig.cmake.in ${PROJECT_BINARY_DIR}/${package_folder}/HeddleConfig.cmake @ONLY)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/${package_folder}/HeddleConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)
configure_file(heddle.pc.in heddle.pc @ONLY)

install(TARGETS heddle heddle_api heddle_library EXPORT HeddleTargets
  RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(TARGETS HeddlePlugin heddle-runner RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(EXPORT HeddleTargets NAMESPACE Heddle:: DESTINATION ${package_folder})
export(EXPORT HeddleTargets NAMESPACE Heddle::
  FILE ${PROJECT_BINARY_DIR}/${package_folder}/HeddleTargets.cmake)
install(FILES ${PROJECT_BINARY_DIR}/${package_folder}/HeddleConfig.cmake
  ${PROJECT_BINARY_DIR}/${package_folder}/HeddleConfigVersion.cmake DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/heddle.pc DESTINATION lib/pkgconfig)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/plugin/include/ DESTINATION include)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION share/doc/heddle)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/heddle)
install(PROGRAMS ../update-checks DESTINATION share/heddle)
install(DIRECTORY ../corpus DESTINATION share/heddle USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME heddle)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "A GPU back end and pass kit for LLVM IR")
set(CPACK_PACKAGE_CONTACT "The heddle authors")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libllvm22, libmsgpackc2, libstdc++6")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-22, libclc-22, llvm-22-tools, cmake, ninja-build, g++")
set(CPACK_OUTPUT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CPackConfig.cmake)
include(CPack)
