cmake_minimum_required(VERSION 3.18)
project(tokenry_kernel LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Threads REQUIRED)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# With ccache, copies of the project in different folders share their objects.
find_program(CCACHE ccache)
if(CCACHE)
  get_filename_component(root ../.. ABSOLUTE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${root} ${CCACHE})
endif()

file(GLOB_RECURSE bindings CONFIGURE_DEPENDS bindings/*.cpp)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${bindings})

# The core does not depend on Python, so builds for different Pythons share it too.
add_library(core OBJECT ${sources})
target_include_directories(core PUBLIC .)
target_compile_options(core PUBLIC -Wall -Wextra -fno-stack-protector)
target_link_libraries(core PUBLIC Threads::Threads)

nanobind_add_module(_kernel NOMINSIZE ${bindings})
target_link_libraries(_kernel PRIVATE core)

# A target compiles several times faster as a single file. For that, no two files may give the same
# name to different things, even in an anonymous namespace.
function(compile_as_one_file)
  set_target_properties(${ARGN} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

if(TARGET nanobind-static)
  compile_as_one_file(nanobind-static)
endif()
if(SKBUILD_STATE STREQUAL "editable")
  # An edit recompiles only its own file, and the linker optimizes across the core's files.
  set_target_properties(core _kernel PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
  # That optimization is repeated after every edit, so the bindings stay out of it.
  set_source_files_properties(${bindings} PROPERTIES COMPILE_OPTIONS -fno-lto)
else()
  compile_as_one_file(core _kernel)
endif()

install(TARGETS _kernel LIBRARY DESTINATION tokenry)
