# Defines tulle::tulle, and tulle::distributed for the component of that name.

set(tulle_FOUND FALSE)
if(CMAKE_VERSION VERSION_LESS 4.4)
  set(tulle_NOT_FOUND_MESSAGE "Tulle needs CMake 4.4 or later, and this is ${CMAKE_VERSION}.")
  return()
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  set(tulle_NOT_FOUND_MESSAGE
    "Tulle needs GCC 16 or later, and this is ${CMAKE_CXX_COMPILER_VERSION}.")
  return()
endif()
set(tulle_distributed_FOUND TRUE)
foreach(_tulle_component IN LISTS tulle_FIND_COMPONENTS)
  if(tulle_FIND_REQUIRED_${_tulle_component} AND NOT tulle_${_tulle_component}_FOUND)
    set(tulle_NOT_FOUND_MESSAGE "Tulle has no component ${_tulle_component}. It has: distributed.")
    return()
  endif()
endforeach()
set(tulle_FOUND TRUE)

if(NOT TARGET tulle::tulle)
  block()
    cmake_path(SET prefix NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../../..")
    add_library(tulle::tulle SHARED IMPORTED)
    set_target_properties(tulle::tulle PROPERTIES
      IMPORTED_LOCATION "${prefix}lib/libtulle.so"
      INTERFACE_COMPILE_FEATURES cxx_std_23
      INTERFACE_INCLUDE_DIRECTORIES "${prefix}include"
      # CMake would take this folder out of a program that it installs. A linker with a sysroot,
      # as conda's is, cannot follow the library's own path to CUDA's.
      INTERFACE_LINK_OPTIONS "LINKER:-rpath,${prefix}lib,--allow-shlib-undefined")
    add_library(tulle::distributed SHARED IMPORTED)
    set_target_properties(tulle::distributed PROPERTIES
      IMPORTED_LOCATION "${prefix}lib/libtulle_distributed.so"
      INTERFACE_LINK_LIBRARIES tulle::tulle)
  endblock()
endif()
