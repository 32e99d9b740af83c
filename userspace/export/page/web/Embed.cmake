# isoprof_embed_page(OUTPUT) joins the files of this folder into one page, and writes its bytes as a
# list of C++ characters. The scripts become one block, so their top-level names must differ.
function(isoprof_embed_page output)
  set(folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  file(GLOB scripts CONFIGURE_DEPENDS ${folder}/*.js)
  # Only main.js acts when it loads, so it alone has a place: the last.
  list(REMOVE_ITEM scripts ${folder}/main.js)
  list(APPEND scripts ${folder}/main.js)
  set(styles ${folder}/theme.css ${folder}/layout.css)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
    ${folder}/index.html ${scripts} ${styles})

  foreach(kind scripts styles)
    set(joined_${kind} "\n")
    foreach(path IN LISTS ${kind})
      file(READ ${path} text)
      string(APPEND joined_${kind} "${text}")
    endforeach()
  endforeach()
  string(REGEX REPLACE "\nimport [^;]*;" "" joined_scripts "${joined_scripts}")
  string(REPLACE "\nexport " "\n" joined_scripts "${joined_scripts}")

  file(READ ${folder}/index.html page)
  string(REPLACE "@STYLE@" "${joined_styles}" page "${page}")
  string(REPLACE "@SCRIPT@" "${joined_scripts}" page "${page}")
  string(HEX "${page}" bytes)
  string(REPEAT "." 32 line)
  string(REGEX REPLACE "${line}" "\\0\n" bytes "${bytes}")
  string(REGEX REPLACE "[0-9a-f][0-9a-f]" "'\\\\x\\0'," bytes "${bytes}")
  file(WRITE ${output}.new "${bytes}\n")
  file(COPY_FILE ${output}.new ${output} ONLY_IF_DIFFERENT)
endfunction()
