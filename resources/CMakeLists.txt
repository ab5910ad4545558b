# Always with line numbers, since showing them is part of the examples.
foreach(name diffusion missing_flush sync_after_each leak create_kernel zeroing)
    add_executable(gapline-example-${name} examples/${name}.cpp)
    target_compile_options(gapline-example-${name} PRIVATE -g -O1 -Wno-ignored-attributes)
    target_include_directories(gapline-example-${name} PRIVATE ${PROJECT_SOURCE_DIR}/collector/include ${OPENCL_INCLUDE_DIR})
    target_link_libraries(gapline-example-${name} PRIVATE own-runtime ${OPENCL_LIBRARY} ${CMAKE_DL_LIBS})
    set_target_properties(gapline-example-${name} PROPERTIES
        OUTPUT_NAME ${name}
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gapline/examples)
    install(TARGETS gapline-example-${name} RUNTIME DESTINATION lib/gapline/examples)
    list(APPEND examples gapline-example-${name})
endforeach()

# The window finds the sources and the saved traces beside itself, in the build tree too.
file(GLOB shared CONFIGURE_DEPENDS examples/*.cpp examples/*.h examples/*.gapline)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/gapline/examples)
foreach(file ${shared})
    configure_file(${file} ${PROJECT_BINARY_DIR}/share/gapline/examples/ COPYONLY)
endforeach()
install(FILES ${shared} DESTINATION share/gapline/examples)
add_custom_target(gapline-examples DEPENDS ${examples})

# Under /usr, this is where Debian's Python looks, whatever its version.
install(FILES python/gapline.py DESTINATION lib/python3/dist-packages)

install(FILES gapline.1 DESTINATION share/man/man1)
install(FILES completion.sh DESTINATION share/bash-completion/completions RENAME gapline)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/gapline)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/gapline)
if(GAPLINE_GUI)
    install(FILES gapline.1 DESTINATION share/man/man1 RENAME gapline-gui.1 COMPONENT gui)
    install(FILES gapline.desktop DESTINATION share/applications COMPONENT gui)
    install(FILES gapline.xml DESTINATION share/mime/packages COMPONENT gui)
    install(FILES gapline.svg DESTINATION share/icons/hicolor/scalable/apps COMPONENT gui)
endif()
