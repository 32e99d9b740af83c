file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
isoprof_test(report_test SOURCES ${sources} USES isoprof_cli)
