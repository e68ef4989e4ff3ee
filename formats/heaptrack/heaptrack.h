#pragma once

#include "format.h"

namespace jitfix::heaptrack {

/// heaptrack's data file: lines of a letter and hexadecimal numbers. Strings, instructions and
/// traces are numbered from 1 as they come, and allocations from 0; 0 is none of the former.
///
///     v RELEASE VERSION
///     s LENGTH TEXT                          before version 3, without the length
///     i ADDRESS MODULE [FUNCTION [FILE LINE [FUNCTION FILE LINE]...]]
///                                            by string, innermost first; the address is less one
///     t INSTRUCTION CALLER                   the caller is a trace
///     a SIZE TRACE                           a kind of allocation
///     + ALLOCATION                           one was made
Format format();

}  // namespace jitfix::heaptrack
