# Succeeds only if SOURCE, with CASE defined, fails to compile with the message that the case's own line expects.
#   cmake -DSOURCE=<file> -DCASE=<macro> -P expect_error.cmake -- <compiler> <flags>...
cmake_minimum_required(VERSION 3.25)

file(READ "${SOURCE}" text)
if(NOT text MATCHES "defined\\(${CASE}\\) *// expect: ([^\n]+)")
  message(FATAL_ERROR "${SOURCE}: ${CASE} has no `// expect: <message>` on its line")
endif()
set(expected "${CMAKE_MATCH_1}")

foreach(i RANGE ${CMAKE_ARGC})
  list(APPEND arguments "${CMAKE_ARGV${i}}")
endforeach()
list(FIND arguments -- separator)
list(SUBLIST arguments ${separator} -1 command)
list(POP_FRONT command)

execute_process(COMMAND ${command} -D${CASE} "${SOURCE}"
                RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
message("${output}")
if(status EQUAL 0)
  message(FATAL_ERROR "${CASE} compiled, but should have failed with: ${expected}")
elseif(NOT output MATCHES "${expected}")
  message(FATAL_ERROR "${CASE} failed to compile, but not with: ${expected}")
endif()
