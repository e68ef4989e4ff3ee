/* interrupt HOW SIGNAL COMMAND...
 * Runs the command on a terminal, and signals it once it has printed "ready". HOW is `process`,
 * `group`, or `key` for a Ctrl-C. Prints the command's output, and ends with its status. */
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char** words) {
  if (count < 4) return 2;
  const int errors = dup(STDERR_FILENO);
  int terminal = -1;
  const pid_t child = forkpty(&terminal, NULL, NULL, NULL);
  if (child == 0) {
    dup2(errors, STDERR_FILENO);
    signal(SIGINT, SIG_DFL);
    signal(SIGHUP, SIG_DFL);
    return execvp(words[3], words + 3);
  }
  FILE* output = fdopen(terminal, "r");
  for (char line[256]; fgets(line, sizeof line, output); fputs(line, stdout)) {
    if (!strstr(line, "ready")) continue;
    if (strcmp(words[1], "key") != 0) {
      kill(strcmp(words[1], "group") == 0 ? -child : child, atoi(words[2]));
    } else if (write(terminal, "\x03", 1) != 1) {
      return 2;
    }
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
