#include "symbolize/name_rules.h"

#include <gtest/gtest.h>

#include "support/text.h"
#include "symbolize/demangle.h"

namespace jitfix {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

TEST(NameRules, MergeTiers) {
  const NameRules rules(NameRules::Level::kMergedTiers);
  for (const auto& [name, merged] : Pairs{
           {"JS:~fib /a.js:2:13", "JS:fib /a.js:2:13"},
           {"JS:^fib /a.js:2:13", "JS:fib /a.js:2:13"},
           {"JS:*fib /a.js:2:13", "JS:fib /a.js:2:13"},
           {"LazyCompile:*fib /a.js:2", "JS:fib /a.js:2"},
           {"JS:fib-0-liftoff", "JS:fib-0"},
           {"JS:fib-0-turbofan", "JS:fib-0"},
           {"Ion: fib (x.js:2:13)", "fib (x.js:2:13)"},
           {"Baseline: fib (x.js:2:13)", "fib (x.js:2:13)"},
           {"JSC-Baseline: fib#Dg5oRV", "JSC: fib#Dg5oRV"},
           {"JSC-FTL: fib#Dg5oRV", "JSC: fib#Dg5oRV"},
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

TEST(NameRules, StableNames) {
  const NameRules rules(NameRules::Level::kStable);
  StableFiles files;
  for (const char* file : {"/co/a/util.js", "/co/b/util.js", "/co/a.js", "/co/node_modules/m/a.js",
                           "/co/index.js", "/co/lib/index.js", "/co/a/node_modules/p/i.js",
                           "/co/b/node_modules/p/i.js", "/users /co/a.js"}) {
    files.add(file);
  }
  for (const auto& [name, stable] : Pairs{
           {"JS:*fib /co/a.js:2:13", "JS:fib a.js"},
           {"JS:^get size file:///co/a.js:2:13", "JS:get size a.js"},
           {"JS:*mix /co/a/util.js:1:1", "JS:mix a/util.js"},
           {"JS:*mix /co/b/util.js:1:1", "JS:mix b/util.js"},
           {"JS:*mix /co/node_modules/m/a.js:1:1", "JS:mix node_modules/m/a.js"},
           {"JS:*mix /co/index.js:1:1", "JS:mix index.js"},
           {"JS:*mix /co/lib/index.js:1:1", "JS:mix lib/index.js"},
           {"JS:*mix /co/a/node_modules/p/i.js:1:1", "JS:mix a/node_modules/p/i.js"},
           {"JS:*GET /users /co/a.js:3:4", "JS:GET /users a.js"},
           {"Ion: fib (file:///co/a.js:2:13)", "fib (a.js)"},
           {"TRACE_9::script:13", "(anonymous) script"},
           {"TRACE-7${closure:/co/x.php:12}$5", "{closure:x.php}"},
           {"RegExp:a.0xdeadbeef1", "RegExp:a.0xdeadbeef1"},
           {"JS:~ /co/a.js:7:3", "JS:(anonymous) a.js"},
           {"JS:^load node:internal/modules/cjs/loader:9:2",
            "JS:load node:internal/modules/cjs/loader"},
           {"JS:*evaluated :3:21", "JS:evaluated"},
           {"JS:fib-7-turbofan", "JS:fib"},
           {"Ion: fib (/co/a.js:2:13)", "fib (a.js)"},
           {"Baseline: /co/a.js:2:13", "(anonymous) a.js"},
           {"TRACE_7::/co/x.lua:13", "(anonymous) x.lua"},
           {"TRACE-1$/co/x.php$3", "x.php"},
           {"[JIT] block in run@/co/x.rb:25", "[JIT] block in run@x.rb"},
           {"py::App.run:/co/x.py", "py::App.run:x.py"},
           {"Loop 3 (fib;/co/x.py:1-3~#12 FOR_ITER)", "fib x.py"},
           {"julia_sum_2d_27", "julia_sum_2d"},
           {"julia_layer_2_27", "julia_layer_2"},
           {"__main__::mix[abi:v2][abi:c8tJTC_2f](long long)", "__main__::mix(long long)"},
           {"cfunc._ZN8__main__3mixB2v2B9c8tJTC_2fEx", "cfunc._ZN8__main__3mix"},
           {"void App$$Lambda$14/0x0000000800c03000.run()", "void App$$Lambda.run()"},
           {"void App$$Lambda$1/1044036744.run()", "void App$$Lambda.run()"},
           {"text[abi:cxx11]()", "text[abi:cxx11]()"},
           {"RegExp:a.b:1", "RegExp:a.b:1"},
           {"stub_12", "stub_12"},
       }) {
    EXPECT_EQ(rules.apply(name, files), stable);
  }
  EXPECT_EQ(rules.apply("TRACE_7::x.lua:13", files, {"hot", "x.lua"}), "hot x.lua");
  EXPECT_EQ(rules.apply("julia_hot_7", files, {"", "/co/x.jl"}), "julia_hot x.jl");
  EXPECT_EQ(rules.location_in("[JIT] run@/co/x.rb:25"), (SourceLine{"/co/x.rb", 25}));
}

TEST(NameRules, RenamesInOrderAndNeverToNothing) {
  const NameRules rules(NameRules::Level::kMergedTiers,
                        {{R"(^JS:(\w+).*)", R"(\1)"}, {"b", "B"}, {"^gone$", ""}});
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

/// The expected names are c++filt's, without the hash.
TEST(Names, DemangleRustAndWasm) {
  for (const auto& [mangled, readable] :
       Pairs{{"_ZN6shapes4mesh6refine28_$u7b$$u7b$closure$u7d$$u7d$17h38d8c9e0214a5bd2E",
              "shapes::mesh::refine::{{closure}}"},
             {"_ZN6shapes3all17hd24cb66d81915fdcE.llvm.8211045523170046113", "shapes::all"},
             {"_RINvNtCs5OopQKGS3lm_6shapes4mesh7largesthEB4_", "shapes::mesh::largest::<u8>"},
             {"JS:_ZN4demo3addEii-0-liftoff", "JS:demo::add(int, int)-0-liftoff"},
             {"JS:_RNvNtCs5OopQKGS3lm_6shapes4mesh6refine-7-turbofan",
              "JS:shapes::mesh::refine-7-turbofan"},
             {"JS:*_Render /a.js:1:1", "JS:*_Render /a.js:1:1"}}) {
    EXPECT_EQ(demangled(mangled), readable);
  }
}

TEST(Names, ANameThatWouldDemangleToGigabytesStaysMangled) {
  // Each argument is a template of the one before, twice.
  std::string bomb = "_Z1f1A1BIS_S_E";
  for (const char previous : std::string_view("123456789ABCDEFGHIJKLMNOPQRSTUV")) {
    bomb += replace_all("S0_IS#_S#_E", "#", {&previous, 1});
  }
  EXPECT_EQ(demangled(bomb.substr(0, 25)), "f(A, B<A, A>, B<B<A, A>, B<A, A> >)");
  EXPECT_EQ(demangled(bomb), bomb);
  const std::string lifetimes = "_RNvC1a1bINvC1a1bFGzzzzzzzzzz_EuE";
  EXPECT_EQ(demangled(lifetimes), lifetimes);
}

TEST(Names, PrintableKeepsTextAndDefusesTheRest) {
  EXPECT_EQ(printable("größe\t日本"), "größe\t日本");
  EXPECT_EQ(printable("\x1b[2J\xff\xc2\x9b\xc0\xaf"), "\\x1b[2J\\xff\\xc2\\x9b\\xc0\\xaf");
}

}  // namespace
}  // namespace jitfix
