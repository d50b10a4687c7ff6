flame_add_program(flame_manual main.c completions.c man_page.c names.c reference.c)

set(folder ${PROJECT_BINARY_DIR}/share)
file(MAKE_DIRECTORY ${folder})
set(documents "")

# `place` is the folder to install it in, if any.
function(flame_add_document kind name place)
  add_custom_command(OUTPUT ${folder}/${name} COMMAND flame_manual ${kind} ${folder}/${name}
                     DEPENDS flame_manual VERBATIM)
  set(documents ${documents} ${folder}/${name} PARENT_SCOPE)
  if(FLAME_INSTALL AND place)
    install(FILES ${folder}/${name} DESTINATION ${place})
  endif()
endfunction()

flame_add_document(man flame.1 ${CMAKE_INSTALL_MANDIR}/man1)
flame_add_document(bash flame ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
flame_add_document(zsh _flame ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
flame_add_document(fish flame.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
flame_add_document(markdown options.md "")
flame_add_document(names names.txt "")
add_custom_target(flame_documents ALL DEPENDS ${documents})
