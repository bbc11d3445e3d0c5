cmake_minimum_required(VERSION 3.13)
project(app C CXX)

include(CheckCSourceRuns)
check_c_source_runs("int main(void) { return 0; }" PROGRAMS_RUN)

add_library(shapes SHARED shapes.cc)
add_library(plugin MODULE plugin.c)
set_target_properties(plugin PROPERTIES PREFIX "")
add_executable(app app.c)
target_link_libraries(app shapes ${CMAKE_DL_LIBS})
