# Compiles data files into the binary; base/embedded.hpp reads them.

if(CMAKE_SCRIPT_MODE_FILE)
  string(REPLACE "|" ";" files "${FILES}")
  list(LENGTH files count)
  set(text "#include \"base/embedded.hpp\"\n#include <array>\nusing namespace std::literals;\n")
  string(APPEND text "std::span<const ra::EmbeddedFile> ra::all_embedded_files()\n{\n")
  string(APPEND text "static constexpr std::array<EmbeddedFile, ${count}> files{{\n")
  foreach(name IN LISTS files)
    file(READ "${ROOT}/${name}" content)
    string(APPEND text "{\"${name}\", R\"embedded(${content})embedded\"sv},\n")
  endforeach()
  string(APPEND text "}};\nreturn files;\n}\n")
  file(WRITE "${OUTPUT}" "${text}")
  return()
endif()

function(embed_files output)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
  string(REPLACE ";" "|" joined "${files}")
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DFILES=${joined} -DOUTPUT=${output}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${files} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    VERBATIM)
endfunction()
