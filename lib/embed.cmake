# Embeds scripts, styles and templates in the library, with nothing but CMake.
#
# Each main.js, *.css and *.html under formats/ becomes a constant named after its path:
# `extern const flame_str flm_svg_web_main_js;` holds formats/svg/web/main.js. A NUL follows it.
# The same name with _sha256 at its end holds its digest.
#
# A main.js is bundled with all that it imports. The bundler works on text, so modules keep to:
#   - `import { a, b } from "./file.js";`, with no renaming and no cycles;
#   - `export` right before `function`, `async function`, `class` or `const`, each name once a bundle;
#   - no indentation, blank line or comment that matters inside a template literal.

if(NOT CMAKE_SCRIPT_MODE_FILE)
  set(web ${CMAKE_CURRENT_LIST_DIR}/formats)
  file(GLOB_RECURSE modules CONFIGURE_DEPENDS ${web}/*.js draw/*.js)
  file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${web} ${web}/main.js ${web}/*.css ${web}/*.html)
  foreach(asset ${assets})
    string(MAKE_C_IDENTIFIER "flm_${asset}" symbol)
    set(generated ${CMAKE_CURRENT_BINARY_DIR}/web/${symbol}.c)
    add_custom_command(OUTPUT ${generated}
      COMMAND ${CMAKE_COMMAND} -DASSET=${web}/${asset} -DSYMBOL=${symbol} -DOUTPUT=${generated}
              -P ${CMAKE_CURRENT_LIST_FILE}
      DEPENDS ${web}/${asset} ${modules} ${CMAKE_CURRENT_LIST_FILE} digest.cmake
      COMMENT "Embedding ${asset}" VERBATIM)
    target_sources(flame_objects PRIVATE ${generated})
  endforeach()
  return()
endif()

cmake_minimum_required(VERSION 3.18)

# Reads a file without indentation, blank lines, type casts, or comments that start a line.
function(read_compact path result)
  file(READ "${path}" text)
  set(comment_rest "[^*]*\\*+([^*/][^*]*\\*+)*/")
  string(REGEX REPLACE "\n[ \t]+" "\n" text "\n${text}")
  string(REGEX REPLACE "\n/\\*${comment_rest} ?" "\n" text "${text}")
  string(REGEX REPLACE "/\\*\\* @${comment_rest} ?" "" text "${text}")
  string(REGEX REPLACE "\n//[^\n]*" "" text "${text}")
  string(REGEX REPLACE "\n+" "\n" text "${text}")
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# Appends a module to `bundle`, after those that it imports, in a scope of its own.
function(bundle_module path)
  if(path IN_LIST bundled)
    return()
  endif()
  list(APPEND bundled "${path}")
  read_compact("${path}" text)

  set(import "\nimport {[A-Za-z0-9_,\n ]*} from \"([^\"]+)\"")
  string(REGEX MATCHALL "${import}" imports "${text}")
  get_filename_component(folder "${path}" DIRECTORY)
  foreach(statement IN LISTS imports)
    if(statement MATCHES "[\n ]as[\n ]")
      message(FATAL_ERROR "${path}: an import cannot be renamed")
    endif()
    string(REGEX REPLACE "${import}" "\\1" target "${statement}")
    get_filename_component(target "${target}" ABSOLUTE BASE_DIR "${folder}")
    bundle_module("${target}")
  endforeach()
  string(REGEX REPLACE "${import};" "" text "${text}")

  set(export "\nexport (function\\*?|async function|class|const) ([A-Za-z0-9_]+)")
  string(REGEX MATCHALL "${export}" names "${text}")
  list(TRANSFORM names REPLACE "${export}" "\\2")
  foreach(name IN LISTS names)
    if(name IN_LIST exported)
      message(FATAL_ERROR "${path}: another module of this bundle also exports ${name}")
    endif()
  endforeach()
  string(REGEX REPLACE "${export}" "\n\\1 \\2" text "${text}")
  if(text MATCHES "\n((import|export) [^\n]*)")
    message(FATAL_ERROR "${path}: cannot bundle: ${CMAKE_MATCH_1}")
  endif()

  list(JOIN names "," members)
  set(bundle "${bundle}const {${members}} = (() => {${text}return {${members}};\n})();\n" PARENT_SCOPE)
  set(bundled ${bundled} PARENT_SCOPE)
  set(exported ${exported} ${names} PARENT_SCOPE)
endfunction()

if(ASSET MATCHES "\\.js$")
  bundle_module("${ASSET}")
  set(text "(() => {\n\"use strict\";\n${bundle}})();\n")
else()
  read_compact("${ASSET}" text)
  string(STRIP "${text}" text)
endif()
if(NOT ASSET MATCHES "\\.html$" AND text MATCHES "</script|</style|<!--|]]>")
  message(FATAL_ERROR "${ASSET}: ${CMAKE_MATCH_0} would end the element that holds it")
endif()

# An array, as compilers need only take string literals of 4,095 bytes.
string(HEX "${text}" bytes)
string(REPEAT "." 40 row)
string(REGEX REPLACE "(${row})" "\\1\n" bytes "${bytes}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
include(${CMAKE_CURRENT_LIST_DIR}/digest.cmake)
sha256_base64("${text}" digest)
file(WRITE "${OUTPUT}" "#include <libflame/base.h>\n"
  "static const unsigned char bytes[] = {\n${bytes}0};\n"
  "const flame_str ${SYMBOL} = {(const char *)bytes, sizeof bytes - 1};\n"
  "const flame_str ${SYMBOL}_sha256 = {\"${digest}\", 44};\n")
