/* The calls by which a runtime opens and writes its symbol file. Each does what it always does, and
 * then tells `watch.c`. For any other file that is a few comparisons, which Callgrind counts. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "watch.h"

/* A JVM prints the JAVA_TOOL_OPTIONS that it finds, and of those only the user's are the program's
   output. Returns whether that line has been dealt with. */
static int print_own_java_options(const char* format, va_list arguments) {
  const char* added = strcmp(format, "Picked up %s: %s\n") == 0 ? getenv("JITFIX_JAVA") : NULL;
  if (!added) return 0;
  va_list rest;
  va_copy(rest, arguments);
  const char* variable = va_arg(rest, const char*);
  const char* options = va_arg(rest, const char*);
  va_end(rest);
  const char* ours = strstr(options, added);
  if (!ours) return 0;
  const char* after = ours + strlen(added);
  const int before = (int)(ours - options) - (ours > options && !*after);
  if (*after) ++after;
  if (before > 0 || *after) {
    dprintf(STDERR_FILENO, "Picked up %s: %.*s%s\n", variable, before, options, after);
  }
  return 1;
}

/* Ruby prints this line into the program's output when it is asked for a map. */
static int is_rubys_notice(int file, const void* data, size_t size) {
  static const char notice[] = "YJIT perf map: /tmp/perf-";
  return file <= STDERR_FILENO && size > sizeof notice && size < sizeof notice + 16 &&
         memcmp(data, notice, sizeof notice - 1) == 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
 */

#define WRAP_OPEN(name, parameters, ...)                          \
  DECLARE_REAL(name)                                              \
  WRAPPER int name parameters {                                   \
    DECLARE_OPEN_MODE(flags);                                     \
    if (!(flags & O_CREAT)) return REAL(name)(__VA_ARGS__, mode); \
    char moved[kPathBytes];                                       \
    path = path_to_open(path, moved);                             \
    const int descriptor = REAL(name)(__VA_ARGS__, mode);         \
    after_open(path, descriptor);                                 \
    return descriptor;                                            \
  }

#define WRAP_FOPEN(name)                                      \
  DECLARE_REAL(name)                                          \
  WRAPPER FILE* name(const char* path, const char* mode) {    \
    if (!path || *mode == 'r') return REAL(name)(path, mode); \
    char moved[kPathBytes];                                   \
    path = path_to_open(path, moved);                         \
    FILE* stream = REAL(name)(path, mode);                    \
    if (stream) after_open(path, stream->_fileno);            \
    return stream;                                            \
  }

#define WRAP_WRITE(type, name, parameters, arguments, descriptor, ...) \
  DECLARE_REAL(name)                                                   \
  WRAPPER type name parameters {                                       \
    if (!is_watched(descriptor)) return REAL(name) arguments;          \
    const type result = REAL(name) arguments;                          \
    after_write(descriptor, __VA_ARGS__);                              \
    return result;                                                     \
  }

#define WRAP_PRINT(name, parameters, arguments)                          \
  DECLARE_REAL(name)                                                     \
  WRAPPER int name parameters {                                          \
    if (to == stderr && print_own_java_options(format, rest)) return 0;  \
    if (!is_watched(to->_fileno)) return REAL(name) arguments;           \
    const int result = REAL(name) arguments;                             \
    after_write(to->_fileno, to, NULL, result > 0 ? (size_t)result : 0); \
    return result;                                                       \
  }

#define WRAP_VARIADIC_PRINT(name, parameters, call) \
  WRAPPER int name parameters {                     \
    va_list rest;                                   \
    va_start(rest, format);                         \
    const int result = call;                        \
    va_end(rest);                                   \
    return result;                                  \
  }

DECLARE_REAL(write)
WRAPPER ssize_t write(int file, const void* data, size_t size) {
  if (is_rubys_notice(file, data, size)) return (ssize_t)size;
  if (!is_watched(file)) return REAL(write)(file, data, size);
  const ssize_t result = REAL(write)(file, data, size);
  after_write(file, NULL, data, size);
  return result;
}

int __vfprintf_chk(FILE* to, int flag, const char* format, va_list rest);

/* clang-format off */
WRAP_OPEN(open, (const char* path, int flags, ...), path, flags)
WRAP_OPEN(open64, (const char* path, int flags, ...), path, flags)
WRAP_OPEN(openat, (int folder, const char* path, int flags, ...), folder, path, flags)
WRAP_FOPEN(fopen)
WRAP_FOPEN(fopen64)
WRAP_WRITE(ssize_t, writev, (int file, const struct iovec* parts, int count), (file, parts, count), file, NULL, NULL, result > 0 ? (size_t)result : 0)
WRAP_WRITE(size_t, fwrite, (const void* data, size_t size, size_t count, FILE* to), (data, size, count, to), to->_fileno, to, data, size * result)
WRAP_WRITE(int, fputs, (const char* text, FILE* to), (text, to), to->_fileno, to, NULL, strlen(text))
WRAP_WRITE(int, fputc, (int byte, FILE* to), (byte, to), to->_fileno, to, NULL, 1)
WRAP_WRITE(int, putc, (int byte, FILE* to), (byte, to), to->_fileno, to, NULL, 1)
WRAP_PRINT(vfprintf, (FILE* to, const char* format, va_list rest), (to, format, rest))
WRAP_PRINT(__vfprintf_chk, (FILE* to, int flag, const char* format, va_list rest), (to, flag, format, rest))
WRAP_VARIADIC_PRINT(fprintf, (FILE* to, const char* format, ...), vfprintf(to, format, rest))
WRAP_VARIADIC_PRINT(__fprintf_chk, (FILE* to, int flag, const char* format, ...), __vfprintf_chk(to, flag, format, rest))
/* clang-format on */

/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
 */
