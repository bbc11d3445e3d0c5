# For FetchContent, add_subdirectory and ExternalProject. The Makefile does the building.

cmake_minimum_required(VERSION 3.18)
if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_CURRENT_BINARY_DIR)
  message(FATAL_ERROR "Building here would overwrite cprof's Makefile. Run make, or cmake -B build.")
endif()
project(cprof C)

include(packaging/cmake/cprofTargets.cmake)
include(packaging/cmake/cprofInstrument.cmake)

find_program(CPROF_MAKE NAMES gmake make REQUIRED)
find_path(CPROF_LIBDWARF_HEADERS libdwarf.h PATH_SUFFIXES libdwarf libdwarf-0 libdwarf-2)
find_library(CPROF_LIBELF elf)
find_library(CPROF_LIBIBERTY iberty)
set(can_analyze OFF)
if(CPROF_LIBDWARF_HEADERS AND CPROF_LIBELF AND CPROF_LIBIBERTY AND NOT CMAKE_CROSSCOMPILING)
  set(can_analyze ON)
endif()
option(CPROF_ANALYZER "Build cprof's commands too, which need libdwarf" ${can_analyze})
set(CPROF_CFLAGS "-O2 -g" CACHE STRING "Flags for cprof's own code")

# Relative, because make cannot build in a directory that has a space in its path.
set(output "${CMAKE_CURRENT_BINARY_DIR}/cprof")
get_filename_component(real_source "${CMAKE_CURRENT_SOURCE_DIR}" REALPATH)
get_filename_component(real_binary "${CMAKE_CURRENT_BINARY_DIR}" REALPATH)
file(RELATIVE_PATH relative_output "${real_source}" "${real_binary}/cprof")

set(compiler "${CMAKE_C_COMPILER_LAUNCHER}" "${CMAKE_C_COMPILER}" "${CMAKE_C_COMPILER_ARG1}")
if(CMAKE_C_COMPILER_TARGET AND CMAKE_C_COMPILE_OPTIONS_TARGET)
  list(APPEND compiler "${CMAKE_C_COMPILE_OPTIONS_TARGET}${CMAKE_C_COMPILER_TARGET}")
endif()
if(CMAKE_SYSROOT)
  list(APPEND compiler "--sysroot=${CMAKE_SYSROOT}")
endif()
list(JOIN compiler " " compiler)
string(STRIP "${compiler}" compiler)

set(parts runtime)
set(products "${output}/lib/libcprof.so" "${output}/lib/libcprof.a")
set(commands "")
if(CPROF_ANALYZER)
  list(APPEND parts analyzer)
  list(APPEND products "${output}/bin/cprof-analyze")
  set(commands "${output}/bin")
else()
  message(STATUS "cprof: building the runtime alone (CPROF_ANALYZER is off)")
endif()

cmake_host_system_information(RESULT jobs QUERY NUMBER_OF_LOGICAL_CORES)
set(make "${CMAKE_COMMAND}" -E env MAKEFLAGS= "${CPROF_MAKE}" -s -j${jobs} -C "${real_source}"
    "BUILD=${relative_output}" "CC=${compiler}" "CFLAGS=${CPROF_CFLAGS}")
if(CMAKE_OBJCOPY)
  list(APPEND make "OBJCOPY=${CMAKE_OBJCOPY}")
endif()
add_custom_target(cprof_build ALL COMMAND ${make} ${parts} BYPRODUCTS ${products} VERBATIM)

set(_cprof_builder cprof_build)
_cprof_import("${commands}" "${output}/lib" "${CMAKE_CURRENT_SOURCE_DIR}/include")

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  list(TRANSFORM parts PREPEND install-)
  install(CODE "
    set(command [[${make};${parts}]])
    execute_process(COMMAND \${command} \"PREFIX=\${CMAKE_INSTALL_PREFIX}\" RESULT_VARIABLE failed)
    if(failed)
      message(FATAL_ERROR \"cprof was not installed: make failed.\")
    endif()")
endif()
