# Run by CPack on the staged files: what a system package has that an installation under a prefix has not.

if(NOT CPACK_GENERATOR MATCHES "^(DEB|RPM)$")
  return()
endif()

set(root ${CPACK_TEMPORARY_DIRECTORY})
set(share ${root}/usr/share)
execute_process(COMMAND install -d -m 755 ${root}/etc ${root}/etc/rdma-audit ${root}/etc/rdma-audit/checks.d
  COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND gzip -9nr ${share}/man COMMAND_ERROR_IS_FATAL ANY)

if(CPACK_GENERATOR STREQUAL DEB)
  # Debian's zsh does not look in /usr/share/zsh/site-functions.
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
  file(CREATE_LINK LICENSE ${share}/doc/rdma-audit/copyright SYMBOLIC)
endif()
