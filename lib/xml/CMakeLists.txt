find_package(LibXml2)
flame_require("${LibXml2_FOUND}" libxml2 libxml2-dev FLAME_WITH_XML)

flame_add_optional_library(xml NEEDS libxml2 PACKAGES LibXml2 LIBRARIES LibXml2::LibXml2 m
                           DECLARED_IN declared.c prolog.c)
