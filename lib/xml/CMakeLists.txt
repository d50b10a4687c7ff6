find_package(LibXml2)
flame_require("${LibXml2_FOUND}" libxml2 libxml2-dev FLAME_WITH_XML)

# The library's own headers are not on the path: the companion stands on the public API alone.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(flame_xml_objects OBJECT ${sources})
target_include_directories(flame_xml_objects PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(flame_xml_objects PRIVATE -ffp-contract=off)
target_link_libraries(flame_xml_objects PRIVATE LibXml2::LibXml2)

add_library(flame_xml_shared SHARED $<TARGET_OBJECTS:flame_xml_objects>)
add_library(flame_xml_static STATIC $<TARGET_OBJECTS:flame_xml_objects>)
add_library(libflame::xml ALIAS flame_xml_shared)
add_library(libflame::xml_static ALIAS flame_xml_static)
target_link_libraries(flame_xml_shared PUBLIC flame_shared PRIVATE LibXml2::LibXml2 m)
target_link_libraries(flame_xml_static PUBLIC flame_static PRIVATE LibXml2::LibXml2 m)

set(symbol_map ${PROJECT_SOURCE_DIR}/pkgconfig/libflame-xml.map)
target_link_options(flame_xml_shared PRIVATE LINKER:--version-script=${symbol_map})
# The companion finds the core beside it, wherever the two are put.
set_target_properties(flame_xml_shared PROPERTIES OUTPUT_NAME flamegraph-xml EXPORT_NAME xml
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      LINK_DEPENDS ${symbol_map} BUILD_RPATH_USE_ORIGIN ON INSTALL_RPATH $ORIGIN)
set_target_properties(flame_xml_static PROPERTIES OUTPUT_NAME flamegraph-xml EXPORT_NAME xml_static)
