# The pages are Markdown, so that a web view of the repository shows them too.
find_program(LOWDOWN lowdown)
if(NOT LOWDOWN)
  message(WARNING "Without lowdown, the manual is installed only as Markdown.")
endif()
string(TIMESTAMP today %Y-%m-%d UTC)

install(FILES before-after.svg DESTINATION ${CMAKE_INSTALL_DOCDIR}/man)
foreach(page jitfix.1 jitfix-profiles.5 jitfix-symbols.5 jitfix-runtimes.7)
  install(FILES ${page}.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/man)
  if(LOWDOWN)
    string(REGEX MATCH "^(.*)\\.(.)$" ignored ${page})
    string(TOUPPER ${CMAKE_MATCH_1} title)
    set(section ${CMAKE_MATCH_2})
    add_custom_command(OUTPUT ${page} DEPENDS ${page}.md for-terminals.sed VERBATIM
      COMMAND ${LOWDOWN} -s -Tman --out-no-smarty --nroff-no-numbered --nroff-nolinks
              -M title=${title} -M section=${section} -M "source=jitfix ${PROJECT_VERSION}"
              -M date=${today} -o ${page} ${CMAKE_CURRENT_SOURCE_DIR}/${page}.md
      COMMAND sed -Ezi -f ${CMAKE_CURRENT_SOURCE_DIR}/for-terminals.sed ${page})
    add_custom_target(man-${page} ALL DEPENDS ${page})
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${page}
            DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
  endif()
endforeach()
