# cprof_instrument(TARGET... [AFTER_INLINING] [STATIC])
#
# Compiles the targets' own sources with hooks and -g, and links them with the runtime.
# AFTER_INLINING chooses the cheaper hooks of cprof-cc; STATIC links the runtime's archive.

cmake_policy(VERSION 3.18)

function(_cprof_choose_hooks result language after_inlining)
  set(compiler "${CMAKE_${language}_COMPILER_ID}")
  set(hooks -finstrument-functions)
  if(compiler MATCHES "Clang|IntelLLVM")
    # With the plain flag, clang calls hooks with functions that libstdc++ does not export.
    if(after_inlining OR language STREQUAL "CXX")
      set(hooks -finstrument-functions-after-inlining)
    endif()
  elseif(after_inlining AND compiler STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    set(hooks -fprofile -mfentry -minstrument-return=call -mno-red-zone
              -fno-partial-inlining -fno-ipa-icf)
  endif()
  set(${result} ${hooks} PARENT_SCOPE)
endfunction()

function(_cprof_instrument_one target runtime after_inlining)
  if(NOT TARGET "${target}")
    message(FATAL_ERROR "cprof_instrument: there is no target '${target}'. "
                        "Call it after add_executable or add_library.")
  endif()
  get_target_property(original ${target} ALIASED_TARGET)
  if(original)
    set(target ${original})
  endif()
  get_target_property(type ${target} TYPE)
  get_target_property(imported ${target} IMPORTED)
  if(imported OR NOT type MATCHES "^(EXECUTABLE|(SHARED|MODULE|STATIC|OBJECT)_LIBRARY)$")
    message(FATAL_ERROR "cprof_instrument: '${target}' compiles no sources in this project. "
                        "Name the programs and libraries that do.")
  endif()

  foreach(language C CXX Fortran)
    _cprof_choose_hooks(hooks ${language} ${after_inlining})
    foreach(flag ${hooks} -g)
      target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:${language}>:${flag}>")
    endforeach()
    # Under link-time optimization, gcc places these hooks when it links.
    if("-mfentry" IN_LIST hooks)
      target_link_options(${target} PRIVATE ${hooks})
    endif()
  endforeach()

  # Not target_link_libraries, whose two signatures cannot be mixed on one target.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${runtime})
  if(type MATCHES "STATIC|OBJECT")
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES
                 "$<BUILD_INTERFACE:$<LINK_ONLY:${runtime}>>")
  endif()
endfunction()

function(cprof_instrument)
  cmake_parse_arguments(PARSE_ARGV 0 option "AFTER_INLINING;STATIC" "" "")
  if(NOT option_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "cprof_instrument: name a target, as in cprof_instrument(app).")
  endif()
  set(runtime cprof::cprof)
  if(option_STATIC)
    set(runtime cprof::static)
  endif()
  foreach(target IN LISTS option_UNPARSED_ARGUMENTS)
    _cprof_instrument_one(${target} ${runtime} ${option_AFTER_INLINING})
  endforeach()
endfunction()
