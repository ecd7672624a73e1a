cmake_minimum_required(VERSION 3.20)
project(pata LANGUAGES CXX)

if(MSVC)
  message(FATAL_ERROR "pata needs GCC or Clang; on Windows set CXX=clang++ and CMAKE_GENERATOR=Ninja")
endif()

# The vector code needs __builtin_bit_cast.
if((CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11) OR
   (CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 9))
  message(FATAL_ERROR "pata needs GCC 11 or Clang 9, or newer, and found "
                      "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}; set CXX to another")
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

# The system's Eigen if there is one, or else that of the build requirement cmeel-eigen.
find_package(Eigen3 QUIET NO_MODULE)
if(NOT Eigen3_FOUND OR Eigen3_VERSION VERSION_LESS 3.4)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "from importlib.metadata import distribution as d; print(d('cmeel-eigen').locate_file('cmeel.prefix'))"
    OUTPUT_VARIABLE eigen_prefix OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  find_path(PATA_EIGEN_INCLUDE Eigen/Core PATHS "${eigen_prefix}/include/eigen3"
            NO_DEFAULT_PATH NO_CACHE REQUIRED)
else()
  get_target_property(PATA_EIGEN_INCLUDE Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
endif()

set(all_levels baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
  list(APPEND all_levels v3 v4)
endif()
set(PATA_LEVELS "${all_levels}" CACHE STRING "The CPU levels to build")

# bindings/cpu.cpp tests for the same features.
set(flags_baseline "")
set(flags_v3 -mavx2 -mfma -mbmi -mbmi2)
set(flags_v4 ${flags_v3} -mavx512f -mavx512dq -mavx512vl -mavx512bw)

function(add_private_module name)
  pybind11_add_module(${name} NO_EXTRAS ${ARGN})
  target_compile_options(${name} PRIVATE -Wall -Wextra)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    target_link_options(${name} PRIVATE -s
                        "LINKER:--version-script=${PROJECT_SOURCE_DIR}/bindings/exports.map")
  endif()
  install(TARGETS ${name} LIBRARY DESTINATION pata/gp)
endfunction()

add_private_module(_cpu bindings/cpu.cpp)

file(GLOB kernel_sources CONFIGURE_DEPENDS cpp/*.cpp)
file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cpp)
list(FILTER binding_sources EXCLUDE REGEX "/cpu.cpp$")
set_source_files_properties(${kernel_sources} PROPERTIES UNITY_GROUP kernels)
set_source_files_properties(${binding_sources} PROPERTIES UNITY_GROUP bindings)
foreach(level IN LISTS PATA_LEVELS)
  set(module _core_${level})
  add_private_module(${module} ${binding_sources} ${kernel_sources})
  target_include_directories(${module} PRIVATE cpp)
  target_include_directories(${module} SYSTEM PRIVATE ${PATA_EIGEN_INCLUDE})
  target_compile_definitions(${module} PRIVATE PATA_MODULE=${module} EIGEN_MPL2_ONLY)
  target_compile_options(${module} PRIVATE ${flags_${level}} -ffp-contract=fast -fno-math-errno
    # g++ 12 warns wrongly inside its own AVX-512 headers.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>)
  target_link_libraries(${module} PRIVATE Threads::Threads)
  # Parsing and instantiating Eigen once for each group halves the build.
  set_target_properties(${module} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endforeach()
