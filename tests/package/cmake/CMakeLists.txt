cmake_minimum_required(VERSION 3.16)
project(plan CXX)
find_package(tactus 1.0 REQUIRED)

set_source_files_properties(../plan.c PROPERTIES LANGUAGE CXX)
add_executable(plan ../plan.c)
target_link_libraries(plan tactus::tactus)
add_executable(plan_static ../plan.c)
target_link_libraries(plan_static tactus::static)
