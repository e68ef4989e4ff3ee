/* Adjusts the variables that carry jitfix's switches, just before Node or Java reads them. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common.h"

/* Launchers often set such a variable, and drop what it held. `copy` has jitfix's part of it. */
static void restore(const char* variable, const char* copy) {
  const char* ours = getenv(copy);
  const char* own = getenv(variable);
  char* both = NULL;
  if (!ours || (own && strstr(own, ours)) ||
      asprintf(&both, "%s%s%s", ours, own && *own ? " " : "", own ? own : "") < 0) {
    return;
  }
  setenv(variable, both, 1);
  free(both);
}

/* Under its permission model, Node would refuse to read jitfix's script, and stop. */
static void drop_node_script(void) {
  char* options = getenv("NODE_OPTIONS");
  char* name = options ? strstr(options, "/jitfix-node.cjs") : NULL;
  if (!name) return;
  char* word = name;
  while (word > options && word[-1] != ' ') --word;
  memset(word, ' ', (size_t)(name - word) + strcspn(name, " "));
}

static int restricts_node(const char* text) {
  return text && (strstr(text, "--permission") || strstr(text, "--experimental-permission"));
}

__attribute__((constructor)) static void adjust_options(int count, char** words) {
  const struct OwnWork work = begin_own_work();
  const char* program = program_invocation_short_name;
  if (strcmp(program, "java") == 0) restore("JAVA_TOOL_OPTIONS", "JITFIX_JAVA");
  if (strcmp(program, "node") == 0) restore("NODE_OPTIONS", "JITFIX_NODE");
  int is_restricted = restricts_node(getenv("NODE_OPTIONS"));
  for (int index = 1; index < count; ++index) is_restricted |= restricts_node(words[index]);
  if (is_restricted) drop_node_script();
  end_own_work(work);
}
