find_package(doctest REQUIRED)
find_program(PYTEST NAMES pytest-3 pytest REQUIRED)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests ${unit_sources})
target_link_libraries(unit-tests PRIVATE rdma-audit-core doctest::doctest)
target_compile_options(unit-tests PRIVATE -O0)
set_target_properties(unit-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_test(NAME unit COMMAND unit-tests)

foreach(suite cli lab)
  add_test(NAME ${suite} COMMAND ${PYTEST} -q -rs ${CMAKE_CURRENT_SOURCE_DIR}/${suite})
  set_tests_properties(${suite} PROPERTIES ENVIRONMENT "RDMA_AUDIT=$<TARGET_FILE:rdma-audit>" TIMEOUT 3000)
endforeach()
