#include "symbolize/name_rules.h"

#include <gtest/gtest.h>

#include "support/text.h"

namespace jitfix {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

TEST(NameRules, MergeTiers) {
  const NameRules rules(true);
  for (const auto& [name, merged] : Pairs{
           {"JS:~fib /a.js:2:13", "JS:fib /a.js:2:13"},
           {"JS:^fib /a.js:2:13", "JS:fib /a.js:2:13"},
           {"JS:*fib /a.js:2:13", "JS:fib /a.js:2:13"},
           {"LazyCompile:*fib /a.js:2", "JS:fib /a.js:2"},
           {"JS:fib-0-liftoff", "JS:fib-0"},
           {"JS:fib-0-turbofan", "JS:fib-0"},
           {"Ion: fib (x.js:2:13)", "fib (x.js:2:13)"},
           {"Baseline: fib (x.js:2:13)", "fib (x.js:2:13)"},
           {"x.js:3: Func07", "x.js:3"},
           {"TRACE_7::x.lua:13", "x.lua:13"},
           {"TRACE-6$sieve$5", "sieve"},
           {"int32 [A] A::F(int32)[QuickJitted]", "int32 [A] A::F(int32)"},
           {"JIT$sieve", "sieve"},
           {"JIT$$trace_exit", "JIT$$trace_exit"},
           {"RegExp:*a", "RegExp:*a"},
       }) {
    EXPECT_EQ(rules.apply(name), merged);
    EXPECT_EQ(NameRules().apply(name), name);
  }
}

TEST(NameRules, RenamesInOrderAndNeverToNothing) {
  const NameRules rules(true, {{R"(^JS:(\w+).*)", R"(\1)"}, {"b", "B"}, {"^gone$", ""}});
  EXPECT_EQ(rules.apply("JS:*bob /a.js:1:1"), "BoB");
  EXPECT_EQ(rules.apply("gone"), "gone");
  EXPECT_EQ(rules.apply("\xff b"), "\xff B");
}

TEST(NameRules, FindsLocations) {
  const NameRules rules;
  for (const auto& [name, location] : Pairs{
           {"JS:*fib /a/hot.js:2:13", "/a/hot.js:2"},
           {"JS:*get length /my dir/hot.js:9:69", "/my dir/hot.js:9"},
           {"JS:^f file:///a/m.mjs:4:1", "/a/m.mjs:4"},
           {"JS:^resolve node:path:1217:10", "node:path:1217"},
           {"LazyCompile:*f /a.js:7", "/a.js:7"},
           {"JS:*gen1 :3:21", ":0"},
           {"Ion: fib (x.js:2:13)", "x.js:2"},
           {"x.js:3: Baseline", "x.js:3"},
           {"TRACE_7::dir/x.lua:13", "dir/x.lua:13"},
           {"int Hot.fib(int)", ":0"},
       }) {
    const SourceLine found = rules.location_in(name);
    EXPECT_EQ(std::string(found.file) + ":" + std::to_string(found.line), location) << name;
  }
}

TEST(Names, Demangle) {
  EXPECT_EQ(demangled("_ZN2ns3fooIiEEvi"), "void ns::foo<int>(int)");
  EXPECT_EQ(demangled("i"), "i");
  EXPECT_EQ(demangled("_Znot"), "_Znot");
}

TEST(Names, ANameThatWouldDemangleToGigabytesStaysMangled) {
  // Each argument is a template of the one before, twice.
  std::string bomb = "_Z1f1A1BIS_S_E";
  for (const char previous : std::string_view("123456789ABCDEFGHIJKLMNOPQRSTUV")) {
    bomb += replace_all("S0_IS#_S#_E", "#", {&previous, 1});
  }
  EXPECT_EQ(demangled(bomb.substr(0, 25)), "f(A, B<A, A>, B<B<A, A>, B<A, A> >)");
  EXPECT_EQ(demangled(bomb), bomb);
}

TEST(Names, PrintableKeepsTextAndDefusesTheRest) {
  EXPECT_EQ(printable("größe\t日本"), "größe\t日本");
  EXPECT_EQ(printable("\x1b[2J\xff\xc2\x9b\xc0\xaf"), "\\x1b[2J\\xff\\xc2\\x9b\\xc0\\xaf");
}

}  // namespace
}  // namespace jitfix
