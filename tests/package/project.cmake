# The CMakeLists.txt of a user's C project, under another name so that our own build leaves it out.
cmake_minimum_required(VERSION 3.22)
project(app LANGUAGES C)

find_package(isoprof 1.0 REQUIRED COMPONENTS ${COMPONENTS})
add_executable(app app.c)
target_link_libraries(app PRIVATE isoprof::${LIBRARY})
