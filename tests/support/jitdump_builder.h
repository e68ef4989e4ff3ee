#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "support/sandbox.h"

namespace jitfix::test {

/// Writes a jitdump as its specification describes it.
class JitdumpBuilder {
 public:
  struct Header {
    bool big_endian = false;
    std::uint32_t version = 1;
    std::uint64_t flags = 0;
    std::uint32_t process = 7;
  };
  using Row = std::tuple<std::uint64_t, std::uint32_t, std::string>;

  JitdumpBuilder() : JitdumpBuilder(Header{}) {}
  explicit JitdumpBuilder(const Header& header) : header_(header) {
    bytes = numbers({0x4A695444, header.version, 40, 62, 0, header.process}, {0, header.flags});
  }

  JitdumpBuilder& load(std::uint64_t time, std::uint64_t start, std::uint64_t size,
                       const std::string& name) {
    return record(0, time,
                  numbers({header_.process, 0}, {0, start, size, 0}) + name + '\0' +
                      std::string(size, '\x90'));
  }

  JitdumpBuilder& move(std::uint64_t time, std::uint64_t from, std::uint64_t to,
                       std::uint64_t size) {
    return record(1, time, numbers({header_.process, 0}, {0, from, to, size, 0}));
  }

  JitdumpBuilder& lines(std::uint64_t start, const std::vector<Row>& rows) {
    std::string body = numbers({}, {start, rows.size()});
    for (const auto& [address, line, file] : rows) {
      body += numbers({}, {address}) + numbers({line, 0}, {}) + file + '\0';
    }
    return record(2, 1, body);
  }

  JitdumpBuilder& record(std::uint32_t kind, std::uint64_t time, const std::string& body) {
    bytes += numbers({kind, 16 + body.size()}, {time}) + body;
    return *this;
  }

  std::string bytes;

 private:
  std::string numbers(const std::vector<std::uint64_t>& short_ones,
                      const std::vector<std::uint64_t>& long_ones) const {
    std::string out;
    for (const std::uint64_t value : short_ones) put(out, value, 4, header_.big_endian);
    for (const std::uint64_t value : long_ones) put(out, value, 8, header_.big_endian);
    return out;
  }

  Header header_;
};

}  // namespace jitfix::test
