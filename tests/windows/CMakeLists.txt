# What only Windows has: sampling from outside, and the system's ways with files and arguments.
if(NOT WIN32)
  return()
endif()

set(optimized -O2 -fomit-frame-pointer -fno-optimize-sibling-calls)
foreach(name First Second)
  add_library(plugin${name} MODULE plugin.c)
  target_compile_definitions(plugin${name} PRIVATE WORK=${name}PluginWork)
  target_compile_options(plugin${name} PRIVATE ${optimized})
  # Each takes the other's place in memory.
  target_link_options(plugin${name} PRIVATE LINKER:--image-base,0x70000000,--disable-dynamicbase)
  set_target_properties(plugin${name} PROPERTIES PREFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()

add_executable(target target.cc)
target_link_libraries(target PRIVATE isoprof::isoprof-static isoprof_settings)
target_compile_options(target PRIVATE ${optimized})
target_link_options(target PRIVATE -municode)

isoprof_test(windows_test SOURCES cpu_account_test.cc record_test.cc USES isoprof_fallback
  LABELS windows)
add_dependencies(windows_test isoprof target pluginFirst pluginSecond)

add_test(NAME WhileSuspended.NeedsOnlyAllowedSymbols COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM}
  -DOBJECTS=$<TARGET_OBJECTS:isoprof_while_suspended>
  -DALLOWED=${CMAKE_CURRENT_SOURCE_DIR}/while_suspended.txt
  -P ${PROJECT_SOURCE_DIR}/tests/allow_list.cmake)
set_tests_properties(WhileSuspended.NeedsOnlyAllowedSymbols PROPERTIES LABELS windows)
