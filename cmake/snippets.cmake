# Keeps the code in README.md and docs/*.md equal to code that CI compiles.
#   cmake -P cmake/snippets.cmake              reports the blocks that differ
#   cmake -DWRITE=ON -P cmake/snippets.cmake   rewrites them
#
# The line above each C++ or CMake block is `<!-- snippet: <path from the root> <name> -->`. The block holds the
# lines of that file between `// [<name>]` and `// [/<name>]` (`#` in CMake), less their common indentation and
# the markers of any snippet nested in them.
#
# Code is full of semicolons and brackets, so it is handled as strings here, never as lists.
cmake_minimum_required(VERSION 3.25)

cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)

# Splits `text` at its first `separator` into `before` and `after`; `found` says whether there was one.
function(split text separator)
  string(FIND "${text}" "${separator}" position)
  set(found FALSE)
  if(position GREATER_EQUAL 0)
    set(found TRUE)
    string(SUBSTRING "${text}" 0 ${position} before)
    string(LENGTH "${before}${separator}" end)
    string(SUBSTRING "${text}" ${end} -1 after)
  endif()
  return(PROPAGATE found before after)
endfunction()

# Sets `snippet` to the named part of `path`, with a newline before each line, or `problem` to why it cannot.
function(read_snippet path name)
  set(problem "")
  if(NOT EXISTS "${root}/${path}")
    set(problem "${path} does not exist")
    return(PROPAGATE problem)
  endif()
  set(comment "//")
  if(path MATCHES "(CMakeLists\\.txt|\\.cmake|\\.py)$")
    set(comment "#")
  endif()

  file(READ "${root}/${path}" text)
  split("${text}" "${comment} [${name}]\n")
  if(found)
    split("\n${after}" "${comment} [/${name}]")
  endif()
  if(NOT found)
    set(problem "${path} has no lines between `${comment} [${name}]` and `${comment} [/${name}]`")
    return(PROPAGATE problem)
  endif()

  string(REGEX REPLACE "[\n ]+$" "" snippet "${before}")
  string(REGEX REPLACE "\n *${comment} \\[/?[A-Za-z0-9_-]+\\]" "" snippet "${snippet}")
  while(snippet MATCHES "\n " AND NOT snippet MATCHES "\n[^ \n]")
    string(REPLACE "\n " "\n" snippet "${snippet}")
  endwhile()
  return(PROPAGATE problem snippet)
endfunction()

function(check_document document)
  file(READ "${root}/${document}" original)
  set(rest "\n${original}")
  set(done "")
  while(rest MATCHES "\n( *)```([^\n]*)")
    set(indent "${CMAKE_MATCH_1}")
    string(STRIP "${CMAKE_MATCH_2}" language)
    string(TOLOWER "${language}" language)
    set(opening "${CMAKE_MATCH_0}")
    set(closing "\n${indent}```")
    split("${rest}" "${opening}")
    set(prose "${before}")
    string(APPEND done "${prose}${opening}")
    string(REGEX REPLACE "[^\n]+" "" newlines "${done}")
    string(LENGTH "${newlines}" line)

    split("${after}" "${closing}")
    if(NOT found)
      message(SEND_ERROR "${document}:${line}: this block is never closed")
      return()
    endif()
    set(block "${before}")
    set(rest "${after}")

    if(prose MATCHES "<!-- snippet: ([^ \n]+) ([^ \n]+) -->[ \n]*$")
      set(path "${CMAKE_MATCH_1}")
      read_snippet("${path}" "${CMAKE_MATCH_2}")
      string(REGEX REPLACE "\n([^\n])" "\n${indent}\\1" snippet "${snippet}")
      if(problem)
        message(SEND_ERROR "${document}:${line}: ${problem}")
      elseif(WRITE)
        set(block "${snippet}")
      elseif(NOT block STREQUAL snippet)
        message(SEND_ERROR "${document}:${line}: differs from ${path}; run `cmake -DWRITE=ON -P cmake/snippets.cmake`")
      endif()
    elseif(language MATCHES "^(c|cc|cpp|cxx|c\\+\\+|cu|cuda|cmake)( |$)")
      message(SEND_ERROR "${document}:${line}: this block needs `<!-- snippet: <path> <name> -->` above it")
    endif()
    string(APPEND done "${block}${closing}")
  endwhile()

  string(SUBSTRING "${done}${rest}" 1 -1 updated)
  if(NOT updated STREQUAL original)
    file(WRITE "${root}/${document}" "${updated}")
    message(STATUS "Rewrote ${document}")
  endif()
endfunction()

file(GLOB documents RELATIVE "${root}" "${root}/README.md" "${root}/docs/*.md")
foreach(document IN LISTS documents)
  check_document("${document}")
endforeach()
