# The CMakeLists.txt of a user's C project, under another name so that our own build leaves it out.
cmake_minimum_required(VERSION 3.22)
project(app LANGUAGES C)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(isoprof GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(isoprof)
else()
  find_package(isoprof 1.0 REQUIRED COMPONENTS ${COMPONENTS})
endif()
add_executable(app app.c)
target_link_libraries(app PRIVATE isoprof::${LIBRARY})
