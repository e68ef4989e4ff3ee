install(FILES jitfix.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES jitfix-profiles.5 jitfix-symbols.5 DESTINATION ${CMAKE_INSTALL_MANDIR}/man5)
install(FILES jitfix-runtimes.7 DESTINATION ${CMAKE_INSTALL_MANDIR}/man7)
