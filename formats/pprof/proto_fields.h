#pragma once

#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <string_view>

namespace jitfix::pprof {

// The field numbers of profile.proto that jitfix uses.
// clang-format off
namespace profile_field {
enum : std::uint32_t { kSampleType = 1, kSample = 2, kMapping = 3, kLocation = 4, kFunction = 5,
                       kString = 6, kDropFrames = 7, kPeriodType = 11, kPeriod = 12,
                       kDefaultSampleType = 14 };
}
namespace value_type_field { enum : std::uint32_t { kType = 1, kUnit = 2 }; }
namespace sample_field { enum : std::uint32_t { kLocationId = 1, kValue = 2, kLabel = 3 }; }
namespace label_field { enum : std::uint32_t { kKey = 1, kString = 2, kNumber = 3 }; }
namespace mapping_field {
enum : std::uint32_t { kId = 1, kStart = 2, kLimit = 3, kFileOffset = 4, kFile = 5, kBuildId = 6,
                       kHasFunctions = 7, kHasFiles = 8, kHasLines = 9 };
}
namespace location_field { enum : std::uint32_t { kId = 1, kMappingId = 2, kAddress = 3, kLine = 4 }; }
namespace line_field { enum : std::uint32_t { kFunctionId = 1, kLine = 2 }; }
namespace function_field {
enum : std::uint32_t { kId = 1, kName = 2, kSystemName = 3, kFile = 4, kStartLine = 5 };
}
// clang-format on

/// A field has another wire type than profile.proto gives it.
struct WrongWireType : protozero::exception {
  const char* what() const noexcept override { return "a field has the wrong type"; }
};

/// Walks the fields of a message, and can give each as the bytes that it was read from. Malformed
/// data is a protozero::exception.
class Fields {
 public:
  explicit Fields(std::string_view message) : reader_(message.data(), message.size()) {}

  bool next() {
    const char* begin = reader_.data().data();
    if (!reader_.next()) return false;
    tag_ = reader_.tag();
    type_ = reader_.wire_type();
    if (type_ == protozero::pbf_wire_type::varint) {
      number_ = reader_.get_uint64();
    } else if (type_ == protozero::pbf_wire_type::length_delimited) {
      const protozero::data_view view = reader_.get_view();
      bytes_ = {view.data(), view.size()};
    } else {
      reader_.skip();
    }
    raw_ = {begin, static_cast<std::size_t>(reader_.data().data() - begin)};
    return true;
  }

  std::uint32_t tag() const { return tag_; }
  /// The whole field, with its tag.
  std::string_view raw() const { return raw_; }

  std::uint64_t number() const {
    if (type_ != protozero::pbf_wire_type::varint) throw WrongWireType();
    return number_;
  }

  std::string_view bytes() const {
    if (type_ != protozero::pbf_wire_type::length_delimited) throw WrongWireType();
    return bytes_;
  }

  /// Visits the values of a repeated number, packed or not.
  template <typename Visitor>
  void for_each_number(Visitor visit) const {
    if (type_ == protozero::pbf_wire_type::varint) return visit(number_);
    const char* end = bytes().data() + bytes_.size();
    for (const char* at = bytes_.data(); at != end;) visit(protozero::decode_varint(&at, end));
  }

 private:
  protozero::pbf_reader reader_;
  std::uint32_t tag_ = 0;
  protozero::pbf_wire_type type_ = protozero::pbf_wire_type::unknown;
  std::uint64_t number_ = 0;
  std::string_view bytes_;
  std::string_view raw_;
};

}  // namespace jitfix::pprof
