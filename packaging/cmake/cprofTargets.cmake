# The imported targets, for an installed cprof and for one that is built as part of a project.

cmake_policy(VERSION 3.18)

# A target cprof::NAME for the file. If _cprof_builder is set, that target has yet to make it.
function(_cprof_add name kind file)
  if(TARGET cprof::${name} OR NOT (_cprof_builder OR EXISTS "${file}"))
    return()
  endif()
  if(kind STREQUAL "EXECUTABLE")
    add_executable(cprof::${name} IMPORTED GLOBAL)
  else()
    add_library(cprof::${name} ${kind} IMPORTED GLOBAL)
  endif()
  set_target_properties(cprof::${name} PROPERTIES IMPORTED_LOCATION "${file}" ${ARGN})
  if(_cprof_builder)
    add_dependencies(cprof::${name} ${_cprof_builder})
  endif()
endfunction()

# With no bindir there are no commands.
function(_cprof_import bindir libdir includedir)
  get_filename_component(libdir "${libdir}" ABSOLUTE)
  get_filename_component(includedir "${includedir}" ABSOLUTE)
  if(NOT TARGET cprof::header)
    add_library(cprof::header INTERFACE IMPORTED GLOBAL)
    set_property(TARGET cprof::header PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${includedir}")
  endif()

  # The .so and .a files are linker scripts, which name the files beside them.
  set(usage INTERFACE_INCLUDE_DIRECTORIES "${includedir}" INTERFACE_LINK_OPTIONS "-L${libdir}")
  _cprof_add(cprof SHARED "${libdir}/libcprof.so" IMPORTED_SONAME libcprof.so.1 ${usage})
  _cprof_add(static STATIC "${libdir}/libcprof.a" ${usage})
  foreach(probe heap locks)
    _cprof_add(${probe} SHARED "${libdir}/libcprof_${probe}.so"
               IMPORTED_SONAME libcprof_${probe}.so.1 INTERFACE_LINK_LIBRARIES cprof::cprof)
  endforeach()
  if(bindir)
    get_filename_component(bindir "${bindir}" ABSOLUTE)
    _cprof_add(analyze EXECUTABLE "${bindir}/cprof-analyze")
  endif()
endfunction()
