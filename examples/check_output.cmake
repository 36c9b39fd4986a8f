# Runs COMMAND. Fails unless it succeeds, reports nothing, and prints exactly what the file EXPECTED holds.
execute_process(COMMAND ${COMMAND} RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE errors)
file(READ "${EXPECTED}" expected)
string(REPLACE "\r" "" output "${output}")
string(REPLACE "\r" "" expected "${expected}")
if(NOT status EQUAL 0 OR errors MATCHES "ebb: " OR NOT output STREQUAL expected)
    message(FATAL_ERROR "exit status: ${status}\n${errors}printed:\n${output}expected:\n${expected}")
endif()
