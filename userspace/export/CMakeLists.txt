file(GLOB sources CONFIGURE_DEPENDS *.cc */*.cc)
isoprof_part(export SOURCES ${sources} USES isoprof_report isoprof_store_file ZLIB::ZLIB fmt::fmt)

include(page/web/Embed.cmake)
isoprof_embed_page(${CMAKE_CURRENT_BINARY_DIR}/page.inc)
target_include_directories(isoprof_export PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
