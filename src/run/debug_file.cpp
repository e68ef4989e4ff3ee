#include "run/debug_file.h"

#include "image/image_builder.h"
#include "run/tasks.h"

namespace jitfix {

void write_debug_file(const RunContext& context, Outcome& outcome) {
  const Request& request = context.request;
  Diagnostics& diagnostics = outcome.diagnostics;
  const fs::path& path = outcome.task.output;
  outcome.format = "elf";
  const SharedSymbols symbols = context.symbols.get(request.symbols, false);
  outcome.symbol_files = symbols->files;
  diagnostics.append(symbols->diagnostics);
  refuse_to_replace(*symbols->files, path);

  const SymbolMap& map = *symbols->map;
  const Recording unknown;
  Resolver resolver(map, request.rules, request.reuse, {map, unknown, diagnostics},
                    {unknown, map, ""});
  const image::Image file = image::ImageBuilder().build_debug_file(resolver, outcome.coverage);
  if (const auto& conflict = resolver.conflict()) throw Error("{}", *conflict);
  if (file.left_out > 0) {
    diagnostics.note("left out {}, which the runtime's executable names itself",
                     counted(file.left_out, "builtin"));
  }
  if (outcome.coverage.shared() > 0) {
    diagnostics.note(
        "where addresses were reused, a name lists all functions; for the newest alone, as in a "
        "core file, pass --reuse last");
  }
  Destination destination(
      context.staging, path,
      {request.dry_run, false, &request.inputs, {symbols->files->list.front().path}});
  destination.open({}).write(file.bytes);
  check_strictness(request, outcome);
  destination.publish();
  outcome.failed_gates = failed_gates(outcome.coverage, request);
  if (!destination.is_stream()) {
    outcome.viewer =
        fmt::format("gdb -ex {} PROGRAM CORE", shell_word("add-symbol-file " + path.string()));
  }
}

}  // namespace jitfix
