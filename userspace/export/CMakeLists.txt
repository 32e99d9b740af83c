isoprof_part(export USES isoprof_profile isoprof_recording ZLIB::ZLIB fmt::fmt)

include(page/Embed.cmake)
isoprof_embed_page(${CMAKE_CURRENT_BINARY_DIR}/page.inc)
target_include_directories(isoprof_export PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
