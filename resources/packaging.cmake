# Two Debian packages: gapline, which needs no Qt, and gapline-gui.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME gapline)
set(CPACK_PACKAGE_CONTACT "The Gapline project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Timeline profiler for OpenCL programs")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_CLI_PACKAGE_NAME gapline)
set(CPACK_DEBIAN_CLI_DESCRIPTION "Records a program unmodified, and reports why its device sat idle.")
set(CPACK_DEBIAN_CLI_PACKAGE_SUGGESTS "gapline-gui, openssh-client, opencl-icd")

set(CPACK_DEBIAN_GUI_PACKAGE_NAME gapline-gui)
set(CPACK_DEBIAN_GUI_DESCRIPTION "The window: timeline, findings, tables and charts.")
# Qt loads its platform plugins at run time, so no library names them.
set(CPACK_DEBIAN_GUI_PACKAGE_DEPENDS "gapline (= ${PROJECT_VERSION}), qt6-qpa-plugins")
set(CPACK_DEBIAN_GUI_PACKAGE_RECOMMENDS "openssh-client, qt6-wayland")
include(CPack)
