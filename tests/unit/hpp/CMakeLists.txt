isoprof_test(hpp_test SOURCES hpp_test.cc USES isoprof::isoprof)

add_executable(hpp_disabled disabled.cc)
target_link_libraries(hpp_disabled PRIVATE isoprof_settings)
target_compile_options(hpp_disabled PRIVATE -O0)
set_target_properties(hpp_disabled PROPERTIES CXX_STANDARD 17)
add_test(NAME Hpp.TheDisabledFormNeedsNoLibrary COMMAND hpp_disabled)

add_executable(h_disabled disabled.c)
target_link_libraries(h_disabled PRIVATE isoprof_settings)
target_compile_options(h_disabled PRIVATE -O0)
add_test(NAME Hpp.TheDisabledFormOfTheCHeaderNeedsNoLibrary COMMAND h_disabled)
