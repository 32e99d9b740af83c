file(GLOB core_sources CONFIGURE_DEPENDS core/*.cc)
add_library(isoprof_api_core OBJECT ${core_sources})
target_link_libraries(isoprof_api_core PUBLIC isoprof_timeline)
target_compile_definitions(isoprof_api_core PRIVATE ISOPROF_BUILDING ISOPROF_VERSION="${PROJECT_VERSION}")

add_library(isoprof-core SHARED no_recorder.cc)
target_link_libraries(isoprof-core PRIVATE isoprof_api_core)
target_compile_definitions(isoprof-core PRIVATE ISOPROF_BUILDING)
target_include_directories(isoprof-core INTERFACE ${PROJECT_SOURCE_DIR}/userspace/include)
