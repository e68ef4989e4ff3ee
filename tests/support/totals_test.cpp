// No input can make these checks fire, so each is handed a result that has lost some cost.

#include "callgrind/write/chunk_output.h"
#include "callgrind/write/flat_profile.h"
#include "oprofile/session/rekeyer.h"
#include "support/sandbox.h"

namespace jitfix::test {
namespace {

auto changes_a_total() { return testing::ThrowsMessage<Error>(HasSubstr("would change a total")); }

using Totals = Sandbox;

TEST_F(Totals, CallgrindReadsARewrittenBlockBack) {
  const auto audit = [](std::string_view text) {
    const callgrind::Sums costs = {7, 2};
    callgrind::ChunkOutput output;
    output.buffer().append(text);
    output.expect(0, costs, {.events = {"Ir", "Dr"}});
    output.audit();
  };
  EXPECT_NO_THROW(audit("fn=f\n1 3 2\ncalls=1 1\n1 100\n2 4\n"));
  EXPECT_THAT([&] { audit("fn=f\n1 3 2\ncalls=1 1\n2 4\n"); }, changes_a_total());
  EXPECT_THAT([&] { audit("fn=f\n1 7 1\n"); }, changes_a_total());
}

TEST_F(Totals, CachegrindAddsUpTheLinesThatItWrites) {
  Output output(File::scratch(), {});
  const auto write_as = [&](Wide total) {
    callgrind::ChunkOutput text;
    callgrind::add_cachegrind_lines(text, {{{"a.c", "f"}, {{1, {3}}, {2, {4}}}}});
    write_checked(output, text, {total});
  };
  EXPECT_NO_THROW(write_as(7));
  EXPECT_THAT([&] { write_as(8); }, changes_a_total());
}

TEST_F(Totals, OProfileReadsItsSampleFilesBack) {
  output_of("tar -xzf " + quote(testdata("oprofile/mmap/session.tar.gz")));
  const oprofile::SessionTree tree(path_of("oprofile_data"));
  const oprofile::Table table(tree, tree.samples.front());
  const auto write_with_extra = [&](std::uint64_t samples) {
    std::set<fs::path> replaced;
    oprofile::Rekeyer rekeyer(tree, "{root}/stub", replaced);
    for (const oprofile::Sample& sample : table.file.samples) rekeyer.add(table, sample, {}, {});
    rekeyer.add(table, {0, samples}, {}, {});
    oprofile::TreeWriter writer(path_of("out"));
    rekeyer.write(writer);
  };
  EXPECT_NO_THROW(write_with_extra(0));
  EXPECT_THAT([&] { write_with_extra(1); }, changes_a_total());
}

}  // namespace
}  // namespace jitfix::test
